"""Where the robot was: the history of every stream, the clock, TF and odometry."""
