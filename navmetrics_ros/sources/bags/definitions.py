"""The fields of the message types that are scored, for recordings that hold no definitions."""

from __future__ import annotations

from typing import Literal

Distribution = Literal["jazzy", "kilted", "lyrical"]
"""Humble's layouts are Jazzy's."""

_POSE = "geometry_msgs/PoseStamped"
_VECTORS = "geometry_msgs/Vector3[]"
_HEADER = "std_msgs/Header header"
_GOAL_ID = "unique_identifier_msgs/UUID goal_id"
_BUMPER_EVENT = "uint8 bumper, uint8 state"

_COMMON = {
    "builtin_interfaces/msg/Time": "int32 sec, uint32 nanosec",
    "builtin_interfaces/msg/Duration": "int32 sec, uint32 nanosec",
    "unique_identifier_msgs/msg/UUID": "uint8[16] uuid",
    "std_msgs/msg/Header": "builtin_interfaces/Time stamp, string frame_id",
    "std_msgs/msg/String": "string data",
    **{
        f"std_msgs/msg/{sign}Int{bits}": f"{sign.lower()}int{bits} data"
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
    "geometry_msgs/msg/Point": "float64 x, float64 y, float64 z",
    "geometry_msgs/msg/Vector3": "float64 x, float64 y, float64 z",
    "geometry_msgs/msg/Quaternion": "float64 x, float64 y, float64 z, float64 w",
    "geometry_msgs/msg/Pose": "Point position, Quaternion orientation",
    "geometry_msgs/msg/PoseStamped": f"{_HEADER}, Pose pose",
    "geometry_msgs/msg/Wrench": "Vector3 force, Vector3 torque",
    "nav_msgs/msg/Goals": f"{_HEADER}, {_POSE}[] goals",
    "action_msgs/msg/GoalInfo": f"{_GOAL_ID}, builtin_interfaces/Time stamp",
    "action_msgs/msg/GoalStatus": "GoalInfo goal_info, int8 status",
    "action_msgs/msg/GoalStatusArray": "GoalStatus[] status_list",
    "service_msgs/msg/ServiceEventInfo": (
        "uint8 event_type, builtin_interfaces/Time stamp, uint8[16] client_gid, "
        "int64 sequence_number"
    ),
    "nav2_msgs/msg/CollisionMonitorState": "uint8 action_type, string polygon_name",
    "nav2_msgs/msg/WaypointStatus": (
        f"uint8 waypoint_status, uint32 waypoint_index, {_POSE} waypoint_pose, "
        "uint16 error_code, string error_msg"
    ),
    "gazebo_msgs/msg/ContactState": (
        "string info, string collision1_name, string collision2_name, "
        "geometry_msgs/Wrench[] wrenches, geometry_msgs/Wrench total_wrench, "
        f"{_VECTORS} contact_positions, {_VECTORS} contact_normals, float64[] depths"
    ),
    "gazebo_msgs/msg/ContactsState": f"{_HEADER}, ContactState[] states",
    "ros_gz_interfaces/msg/Entity": "uint64 id, string name, uint8 type",
    "ros_gz_interfaces/msg/JointWrench": (
        f"{_HEADER}, std_msgs/String body_1_name, std_msgs/UInt32 body_1_id, "
        "std_msgs/String body_2_name, std_msgs/UInt32 body_2_id, "
        "geometry_msgs/Wrench body_1_wrench, geometry_msgs/Wrench body_2_wrench"
    ),
    "ros_gz_interfaces/msg/Contact": (
        f"Entity collision1, Entity collision2, {_VECTORS} positions, {_VECTORS} normals, "
        "float64[] depths, JointWrench[] wrenches"
    ),
    "ros_gz_interfaces/msg/Contacts": f"{_HEADER}, Contact[] contacts",
    "irobot_create_msgs/msg/HazardDetection": f"{_HEADER}, uint8 type",
    "irobot_create_msgs/msg/HazardDetectionVector": f"{_HEADER}, HazardDetection[] detections",
    "kobuki_ros_interfaces/msg/BumperEvent": _BUMPER_EVENT,
    "kobuki_msgs/msg/BumperEvent": _BUMPER_EVENT,
}


def _action(name: str, goal: str, feedback: str) -> dict[str, str]:
    """The types that ROS derives from an action, as far as they appear on topics."""
    parts = {
        "Goal": f"{goal}, string behavior_tree",
        "Feedback": feedback,
        "FeedbackMessage": f"{_GOAL_ID}, {name}_Feedback feedback",
        "SendGoal_Request": f"{_GOAL_ID}, {name}_Goal goal",
        "SendGoal_Response": "bool accepted, builtin_interfaces/Time stamp",
        "SendGoal_Event": (
            f"service_msgs/ServiceEventInfo info, {name}_SendGoal_Request[<=1] request, "
            f"{name}_SendGoal_Response[<=1] response"
        ),
    }
    return {f"nav2_msgs/action/{name}_{part}": fields for part, fields in parts.items()}


def definitions(distribution: Distribution) -> dict[str, str]:
    """The .msg text of each type, by its name."""
    feedback = (
        f"{_POSE} current_pose, builtin_interfaces/Duration navigation_time, "
        "builtin_interfaces/Duration estimated_time_remaining, int16 number_of_recoveries, "
        "float32 distance_remaining"
    )
    if distribution == "lyrical":
        feedback += ", float32 position_tracking_error, float32 heading_tracking_error"
    poses, through = f"{_POSE}[] poses", f"{feedback}, int16 number_of_poses_remaining"
    if distribution != "jazzy":
        poses = "nav_msgs/Goals poses"
        through += ", nav2_msgs/WaypointStatus[] waypoint_statuses"
    fields = {
        **_COMMON,
        **_action("NavigateToPose", f"{_POSE} pose", feedback),
        **_action("NavigateThroughPoses", poses, through),
    }
    return {name: text.replace(", ", "\n") for name, text in fields.items()}
