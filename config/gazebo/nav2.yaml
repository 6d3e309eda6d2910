# Nav2 (Jazzy) for robot.sdf: AMCL, NavFn and Regulated Pure Pursuit. Whatever is not here has
# Nav2's default. gazebo.launch.py adds the map, the initial pose and the simulated clock.
amcl:
  ros__parameters:
    base_frame_id: base_link
    # Simulated wheels slip little.
    alpha1: 0.02
    alpha2: 0.02
    alpha3: 0.02
    alpha4: 0.02
    max_beams: 120
    sigma_hit: 0.1
    update_min_d: 0.1

bt_navigator:
  ros__parameters:
    navigators: [navigate_to_pose]
    navigate_to_pose:
      plugin: nav2_bt_navigator::NavigateToPoseNavigator
    # Generous, for a machine that also renders the lidar in software.
    default_server_timeout: 1000
    wait_for_service_timeout: 10000

planner_server:
  ros__parameters:
    expected_planner_frequency: 1.0
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner

controller_server:
  ros__parameters:
    enable_stamped_cmd_vel: false
    failure_tolerance: 0.3
    progress_checker_plugins: [progress_checker]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
    goal_checker_plugins: [goal_checker]
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      # Below the evaluator's success_radius of 0.2 m, with room for localisation error.
      xy_goal_tolerance: 0.1
    controller_plugins: [FollowPath]
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.5
      lookahead_dist: 0.4
      rotate_to_heading_angular_vel: 1.0
      max_angular_accel: 6.0
      transform_tolerance: 0.5

behavior_server:
  ros__parameters:
    enable_stamped_cmd_vel: false
    behavior_plugins: [spin, backup, wait]
    spin:
      plugin: nav2_behaviors::Spin
    backup:
      plugin: nav2_behaviors::BackUp
    wait:
      plugin: nav2_behaviors::Wait

global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: 0.22
      track_unknown_space: true
      update_frequency: 1.0
      plugins: [static_layer, obstacle_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan: {topic: /scan, data_type: LaserScan, clearing: true, max_obstacle_height: 2.0}
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7
        cost_scaling_factor: 3.0

local_costmap:
  local_costmap:
    ros__parameters:
      robot_radius: 0.22
      global_frame: odom
      rolling_window: true
      width: 3
      height: 3
      resolution: 0.05
      plugins: [obstacle_layer, inflation_layer]
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan: {topic: /scan, data_type: LaserScan, clearing: true, max_obstacle_height: 2.0}
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7
        cost_scaling_factor: 3.0
