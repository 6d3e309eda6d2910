"""Hides an installed ROS's package from a test of how the node does without it."""

raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)
