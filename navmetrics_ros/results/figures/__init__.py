"""From episodes to figures: the one estimator behind summary, compare, gate and report."""
