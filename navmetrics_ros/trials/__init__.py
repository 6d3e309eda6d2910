"""Repeatable trials: route suites and simulated worlds."""
