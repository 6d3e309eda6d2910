"""Whether a robot or a recording can be scored: facts are gathered, then judged."""
