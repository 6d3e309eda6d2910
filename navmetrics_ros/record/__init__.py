"""Recording what scoring needs."""
