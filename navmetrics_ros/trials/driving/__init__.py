"""Driving a suite of routes. Nothing else moves a robot."""
