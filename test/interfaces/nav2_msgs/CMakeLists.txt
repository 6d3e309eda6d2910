cmake_minimum_required(VERSION 3.20)
project(nav2_msgs C CXX)
include(../python_only.cmake)

generate_for_python(
  action/ComputePathToPose.action
  action/NavigateThroughPoses.action
  action/NavigateToPose.action
  msg/CollisionMonitorState.msg
  DEPENDENCIES action_msgs builtin_interfaces geometry_msgs nav_msgs service_msgs
)
