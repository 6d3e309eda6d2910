"""Reading recordings, with no ROS installed."""
