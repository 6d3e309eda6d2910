# The private planner that gives the shortest path l. It sees the static map and nothing else.
# eval.launch.py sets the radii and the map topic, and spells the Theta* plugin for Humble.
# The node changes the radii when an episode's robot has another.
planner_server:
  expected_planner_frequency: 0.1
  costmap_update_timeout: 5.0
  planner_plugins: [Shortest]
  Shortest:
    plugin: nav2_theta_star_planner::ThetaStarPlanner
    how_many_corners: 8
    w_euc_cost: 1.0
    w_traversal_cost: 0.0
    allow_unknown: false

global_costmap:
  # With both frames the same, the costmap needs no TF.
  global_frame: map
  robot_base_frame: map
  footprint_padding: 0.0
  track_unknown_space: true
  update_frequency: 2.5
  publish_frequency: 0.0
  plugins: [static_layer, inflation_layer]
  static_layer:
    plugin: nav2_costmap_2d::StaticLayer
    map_subscribe_transient_local: true
  inflation_layer:
    plugin: nav2_costmap_2d::InflationLayer
