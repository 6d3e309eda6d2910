# A starting point. Copy it, and give the copy to either of
#   ros2 launch navmetrics_ros eval.launch.py params_file:=FILE
#   navmetrics eval BAG --out DIR --config FILE
# docs/settings.md lists every setting.
/**:
  ros__parameters:
    # Keep Nav2's xy_goal_tolerance (stock: 0.25) below this, or healthy runs will fail.
    success_radius: 0.2
    timeout: 600.0
    # Both are read from Nav2 unless given.
    # robot_radius: 0.22
    # max_speed: 0.5
    odom_topic: odom
    # ground_truth_topic: ground_truth
    # collision_topics: [bumper]
    # labels: [planner=navfn, site=lab]
