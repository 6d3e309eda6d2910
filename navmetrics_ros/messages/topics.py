"""Which topics matter, and as what."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from navmetrics_ros.messages import contacts
from navmetrics_ros.messages.names import is_contact_name, is_odometry_name
from navmetrics_ros.messages.own import COMMAND_TOPIC, REFERENCE_TOPIC, TRIAL_GOAL_TOPIC
from navmetrics_ros.messages.poses import ODOMETRY, POSE_STAMPED, POSE_WITH_COVARIANCE
from navmetrics_ros.messages.robots import Topics, find_robots, own_sensors, own_topics
from navmetrics_ros.messages.signals import TWIST_STAMPED
from navmetrics_ros.scoring.observations import Available
from navmetrics_ros.settings import DEFAULTS, Settings

Role = Literal[
    "odom",
    "ground_truth",
    "amcl_pose",
    "tf",
    "tf_static",
    "map",
    "plan",
    "goal",
    "status",
    "feedback",
    "introspection",
    "rosout",
    "contact",
    "scan",
    "laser",
    "collision_monitor",
    "teleop",
    "estop",
    "initialpose",
    "trial_goal",
    "command",
    "reference",
]

_ACTIONS = {"navigate_to_pose": "NavigateToPose", "navigate_through_poses": "NavigateThroughPoses"}
_POSE_TYPES = (ODOMETRY, POSE_STAMPED, POSE_WITH_COVARIANCE)
_TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_STRING = ("std_msgs/msg/String",)
_TYPES: dict[Role, tuple[str, ...]] = {
    "odom": _POSE_TYPES,
    "ground_truth": _POSE_TYPES,
    "amcl_pose": (POSE_WITH_COVARIANCE, POSE_STAMPED, ODOMETRY),
    "tf": _TF_TYPES,
    "tf_static": _TF_TYPES,
    "map": ("nav_msgs/msg/OccupancyGrid",),
    "plan": ("nav_msgs/msg/Path",),
    "goal": (POSE_STAMPED, "geometry_msgs/msg/PointStamped"),
    "status": ("action_msgs/msg/GoalStatusArray",),
    "feedback": tuple(f"nav2_msgs/action/{name}_FeedbackMessage" for name in _ACTIONS.values()),
    "introspection": tuple(f"nav2_msgs/action/{name}_SendGoal_Event" for name in _ACTIONS.values()),
    "rosout": ("rcl_interfaces/msg/Log",),
    "contact": (*contacts.BY_NAME, *contacts.BY_TYPE),
    "scan": ("sensor_msgs/msg/LaserScan",),
    "laser": ("sensor_msgs/msg/LaserScan",),
    "collision_monitor": ("nav2_msgs/msg/CollisionMonitorState",),
    "teleop": ("geometry_msgs/msg/Twist", TWIST_STAMPED),
    "estop": ("std_msgs/msg/Bool",),
    "initialpose": (POSE_WITH_COVARIANCE,),
    "trial_goal": _STRING,
    "command": _STRING,
    "reference": _STRING,
}
"""The types that each role can read, the conventional one first."""

_FOUND_ONLY = {"ground_truth", "contact", "teleop", "scan", "laser", "feedback", "introspection"}
"""Roles that are taken only from a topic that already exists."""

POSE_ROLES = ("odom", "tf", "ground_truth", "amcl_pose")
"""Any one of these says where the robot is."""
OWN_ROLES: dict[str, Role] = {
    TRIAL_GOAL_TOPIC: "trial_goal",
    COMMAND_TOPIC: "command",
    REFERENCE_TOPIC: "reference",
}

_AVAILABLE: dict[Role, Any] = {
    "status": "status",
    "contact": "contact",
    "scan": "scan_contact",
    "collision_monitor": "collision_monitor",
    "reference": "reference",
}


@dataclass(frozen=True)
class Source:
    """A topic to read, and what it is read as. One topic may serve in several roles."""

    topic: str
    type_name: str
    role: Role


def resolve(name: str, namespace: str) -> str:
    """The absolute name of a topic. `namespace` is empty or like /r1."""
    return name if name.startswith("/") else f"{namespace}/{name}"


def select_sources(
    topics: Iterable[tuple[str, str]], settings: Settings, namespace: str
) -> list[Source]:
    """Of the (topic, type) pairs that exist, those that tell about our robot."""
    existing = sorted(set(topics))
    names = {topic for topic, _ in existing}
    wanted = _wanted(settings, namespace)
    if f"{namespace}/tf" not in names:
        wanted.append(("/tf", "tf"))
        if f"{namespace}/tf_static" not in names:
            wanted.append(("/tf_static", "tf_static"))
    wanted.append((f"{namespace}/rosout", "rosout"))
    if find_robots(existing, replace(settings, namespace="")) == [namespace]:
        # A node in the root namespace scores the only robot, but speaks where it was started.
        wanted += [(f"/{name}", role) for name, role in OWN_ROLES.items()]
    wanted += _discovered(existing, settings, namespace)
    return [
        Source(topic, type_name, role)
        for name, role in dict.fromkeys(wanted)
        for topic, type_name in existing
        if topic == name and type_name in _TYPES[role]
    ]


def standard_sources(settings: Settings, namespace: str) -> list[Source]:
    """The sources whose type is fixed or conventional, so that one may subscribe to them early."""
    wanted = _wanted(settings, namespace)
    return [
        Source(topic, _TYPES[role][0], role) for topic, role in wanted if role not in _FOUND_ONLY
    ]


def wrong_types(
    topics: Iterable[tuple[str, str]],
    settings: Settings,
    namespace: str,
    *,
    only_given: bool = False,
) -> list[str]:
    """A message for each topic that a setting names, but whose type cannot be used.

    With `only_given`, settings that were left at their default are passed over.
    """
    existing = sorted(set(topics))
    messages = []
    for setting, topic, role in _configured(settings, namespace):
        if only_given and getattr(settings, setting) == getattr(DEFAULTS, setting):
            continue
        found = [type_name for name, type_name in existing if name == topic]
        if found and not set(found) & set(_TYPES[role]):
            messages.append(
                f"{topic} is not read, because its type is {' and '.join(found)}. Set {setting} "
                f"to a topic of one of these types: {', '.join(_TYPES[role])}."
            )
    return messages


def availability(source: Source, arrival: int) -> Available | None:
    """What the existence of this source says, if its silence has a meaning."""
    what = _AVAILABLE.get(source.role)
    return Available(arrival, what) if what else None


def _configured(settings: Settings, namespace: str) -> Iterator[tuple[str, str, Role]]:
    """Each topic that a setting names: the setting, the absolute name and the role."""
    roles: dict[str, Role] = {
        "odom_topic": "odom",
        "ground_truth_topic": "ground_truth",
        "amcl_topic": "amcl_pose",
        "map_topic": "map",
        "plan_topic": "plan",
        "goal_topic": "goal",
        "collision_topics": "contact",
        "scan_topic": "scan",
        "teleop_topics": "teleop",
        "estop_topic": "estop",
    }
    if settings.odom_topic == "tf":
        del roles["odom_topic"]
    if not settings.scan_collision_range > 0:
        del roles["scan_topic"]
    for setting, role in roles.items():
        value = getattr(settings, setting)
        for name in filter(None, dict.fromkeys([value] if isinstance(value, str) else value)):
            yield setting, resolve(name, namespace), role


def _wanted(settings: Settings, namespace: str) -> list[tuple[str, Role]]:
    """The topics that are known by name."""
    fixed: list[tuple[str, Role]] = [
        ("tf", "tf"),
        ("tf_static", "tf_static"),
        ("/rosout", "rosout"),
        ("initialpose", "initialpose"),
        *OWN_ROLES.items(),
    ]
    if settings.scan_check == "on" and settings.scan_topic:
        fixed.append((settings.scan_topic, "laser"))
    for action in _ACTIONS:
        fixed.append((f"{action}/_action/status", "status"))
        fixed.append((f"{action}/_action/feedback", "feedback"))
        fixed.append((f"{action}/_action/send_goal/_service_event", "introspection"))
    configured = [(topic, role) for _, topic, role in _configured(settings, namespace)]
    return configured + [(resolve(name, namespace), role) for name, role in fixed]


def _discovered(existing: Topics, settings: Settings, namespace: str) -> Iterator[tuple[str, Role]]:
    """Our robot's topics that are known by their type, or by what their name is like."""
    own = own_topics(existing, settings, namespace)
    named = {topic for _, topic, _ in _configured(settings, namespace)}
    if settings.odom_topic == DEFAULTS.odom_topic:
        for topic, type_name in own:
            name = topic.removeprefix(namespace)
            if type_name == ODOMETRY and topic not in named and is_odometry_name(name):
                yield topic, "odom"
    for topic, type_name in own_sensors(own, settings, namespace):
        if type_name in _TYPES["collision_monitor"]:
            yield topic, "collision_monitor"
        elif any(settings.collision_topics) or topic in named:
            continue
        elif type_name in contacts.BY_TYPE or (
            type_name in contacts.BY_NAME and is_contact_name(topic.removeprefix(namespace))
        ):
            yield topic, "contact"
