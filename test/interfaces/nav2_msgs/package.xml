<?xml version="1.0"?>
<package format="3">
  <name>nav2_msgs</name>
  <version>0.0.0</version>
  <description>For tests only: the fields of the nav2_msgs types that navmetrics_ros reads.</description>
  <maintainer email="maintainers@users.noreply.navmetricsros.example">Navmetricsros maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_core_generators</buildtool_depend>
  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <depend>nav_msgs</depend>
  <depend>service_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
