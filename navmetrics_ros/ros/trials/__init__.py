"""The ROS side of `navmetrics run`: the only code that moves a robot."""
