# TurtleBot 4, Standard or Lite. The facts are from turtlebot/turtlebot4 (branch humble, commit
# d688175), turtlebot/turtlebot4_robot and iRobotEducation/create3_docs.
# These settings have not been tried on a TurtleBot 4.
#   ros2 launch navmetrics_ros eval.launch.py params_file:=THIS_FILE
/**:
  ros__parameters:
    # As in turtlebot4_navigation/config/nav2.yaml.
    robot_radius: 0.175
    # The Create 3 base's limit. With its safety_override set to full: 0.46.
    max_speed: 0.306
    # Its Nav2 parameters stop the robot up to 0.25 m from the goal. Lower the goal checker's
    # xy_goal_tolerance to 0.1, or healthy runs will fail.
    success_radius: 0.2
    odom_topic: odom

    # Only bumps count. The evaluator's machine needs irobot_create_msgs.
    # A stock robot does not pass this topic on from its base, and collisions are then null.
    # Uncomment hazard_detection under robot_publishers in create3_republisher's
    # bringup/params.yaml on the Raspberry Pi, and restart the robot.
    collision_topics: [hazard_detection]

    # The controller writes to cmd_vel, as Nav2 does, and so cannot be told apart. Send it to this
    # topic and on through twist_mux, or call the service /navmetrics/mark_takeover.
    teleop_topics: [cmd_vel_teleop]
    # There is no Bool e-stop topic: the controller's B button calls the service e_stop.
    estop_topic: ""
