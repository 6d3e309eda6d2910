"""Occupancy grids, map files and exact shortest paths."""
