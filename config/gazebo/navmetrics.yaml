# The evaluator's settings for robot.sdf.
/**:
  ros__parameters:
    robot_radius: 0.22
    max_speed: 0.5
    ground_truth_topic: ground_truth
    collision_topics: [contacts]
