# TurtleBot 3 Burger. The facts are from ROBOTIS-GIT/turtlebot3 (branch jazzy, commit 1f67e8d).
# These settings have not been tried on a TurtleBot 3.
#   ros2 launch navmetrics_ros eval.launch.py params_file:=THIS_FILE
/**:
  ros__parameters:
    # As in turtlebot3_navigation2/param. Waffle and Waffle Pi: 0.15, but 0.22 on Humble.
    robot_radius: 0.1
    # As in turtlebot3_teleop. Waffle and Waffle Pi: 0.26.
    max_speed: 0.22
    # Its Nav2 parameters stop the robot up to 0.25 m from the goal. Lower the goal checker's
    # xy_goal_tolerance to 0.1, or healthy runs will fail.
    success_radius: 0.2
    odom_topic: odom

    # The stock robot has no bumper, so collisions are null. Count them by eye with `navmetrics
    # annotate`, or estimate them from the laser with a range that yours can still measure:
    # scan_collision_range: 0.17

    # teleop_keyboard writes to cmd_vel, as Nav2 does, and so cannot be told apart. Send it to this
    # topic and on through twist_mux, or call the service /navmetrics/mark_takeover.
    teleop_topics: [cmd_vel_teleop]
    # There is no e-stop topic: the motors are switched by the service motor_power.
    estop_topic: ""
