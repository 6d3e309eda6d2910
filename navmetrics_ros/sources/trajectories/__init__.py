"""Trajectory files, and the files that give their goals."""
