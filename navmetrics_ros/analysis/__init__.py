"""Comparison, gate and report over stored results."""
