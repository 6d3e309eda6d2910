"""From episodes to means, intervals and bounds: the one estimator."""
