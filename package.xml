<?xml version="1.0"?>
<package format="3">
  <name>navmetrics_ros</name>
  <version>0.1.0</version>
  <description>Scores robot navigation (NE, SR, SPL, IR, collisions), live and from bags.</description>
  <maintainer email="maintainers@users.noreply.navmetricsros.example">Navmetricsros maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The node -->
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav2_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- The launch file: the reference planner, recording and replay -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav2_costmap_2d</exec_depend>
  <exec_depend>nav2_lifecycle_manager</exec_depend>
  <exec_depend>nav2_planner</exec_depend>
  <exec_depend>nav2_theta_star_planner</exec_depend>
  <exec_depend>ros2bag</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>ros2run</exec_depend>
  <exec_depend>rosbag2_py</exec_depend>
  <exec_depend>rosbag2_storage_default_plugins</exec_depend>
  <exec_depend>rosbag2_storage_mcap</exec_depend>

  <!-- rosdep has no keys for what compressed bags need, the samples among them:
       `sudo apt install python3-zstandard python3-lz4`. ROS 1 bags, and some message types in
       bags, need rosbags from pip, and `clip` needs mcap. Each error gives its command. -->
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>git</test_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>launch_testing_ros</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pip</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-wheel</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
