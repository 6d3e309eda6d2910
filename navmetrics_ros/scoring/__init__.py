"""The evaluator: observations in, scored episodes out. No ROS, no I/O, no clock."""
