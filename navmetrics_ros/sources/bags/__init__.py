"""Reading ROS recordings."""
