"""Which topics matter, and as what."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from navmetrics_ros.core.settings import DEFAULTS, Settings
from navmetrics_ros.messages import contacts, move_base, names
from navmetrics_ros.messages.own import (
    COMMAND_TOPIC,
    REFERENCE_TOPIC,
    ROBOT_TOPIC,
    TRIAL_GOAL_TOPIC,
)
from navmetrics_ros.messages.poses import ODOMETRY, POSE_STAMPED, POSE_WITH_COVARIANCE
from navmetrics_ros.messages.robots import Topics, find_robots, own_sensors, own_topics
from navmetrics_ros.messages.signals import TWIST_STAMPED
from navmetrics_ros.scoring.observations import Available, Signal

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
    "robot",
    "goal_update",
    "footprint",
    "mask",
    "filter_info",
    "tree",
]

LASER_SCAN = "sensor_msgs/msg/LaserScan"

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
    "goal": (POSE_STAMPED, "geometry_msgs/msg/PointStamped", move_base.GOAL),
    "status": ("action_msgs/msg/GoalStatusArray", move_base.STATUS),
    "feedback": tuple(f"nav2_msgs/action/{name}_FeedbackMessage" for name in _ACTIONS.values()),
    "introspection": tuple(f"nav2_msgs/action/{name}_SendGoal_Event" for name in _ACTIONS.values()),
    "rosout": ("rcl_interfaces/msg/Log",),
    "contact": (*contacts.BY_NAME, *contacts.BY_TYPE),
    "scan": (LASER_SCAN,),
    "laser": (LASER_SCAN,),
    "collision_monitor": ("nav2_msgs/msg/CollisionMonitorState",),
    "teleop": ("geometry_msgs/msg/Twist", TWIST_STAMPED),
    "estop": ("std_msgs/msg/Bool",),
    "initialpose": (POSE_WITH_COVARIANCE,),
    "trial_goal": _STRING,
    "command": _STRING,
    "reference": _STRING,
    "robot": _STRING,
    "goal_update": (POSE_STAMPED,),
    "footprint": ("geometry_msgs/msg/PolygonStamped",),
    "mask": ("nav_msgs/msg/OccupancyGrid",),
    "filter_info": ("nav2_msgs/msg/CostmapFilterInfo",),
    "tree": ("nav2_msgs/msg/BehaviorTreeLog",),
}
"""The types that each role can read, the conventional one first."""

_FOUND_ONLY = {
    *("ground_truth", "contact", "teleop", "scan", "laser", "feedback", "introspection"),
    *("goal_update", "footprint", "tree"),
}
"""Roles that are taken only from a topic that already exists."""

POSE_ROLES = ("odom", "tf", "ground_truth", "amcl_pose")
"""Any one of these says where the robot is."""
OWN_ROLES: dict[str, Role] = {
    TRIAL_GOAL_TOPIC: "trial_goal",
    COMMAND_TOPIC: "command",
    REFERENCE_TOPIC: "reference",
    ROBOT_TOPIC: "robot",
}
COUNTED_ROLES = ("contact", "scan", "collision_monitor")
"""Their events are counted, so one that cannot be read must not pass for silent."""
_ANNOUNCED = {
    "contact": "Collisions are taken from",
    "teleop": "Takeovers are taken from",
    "ground_truth": "Ground truth is taken from",
    "laser": "The laser is",
}
_MOVE_BASE_PLAN = re.compile(r"/move_base\w*/\w+/plan")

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
    present = {topic for topic, _ in existing}
    wanted = _wanted(settings, namespace)
    if f"{namespace}/tf" not in present:
        wanted.append(("/tf", "tf"))
        if f"{namespace}/tf_static" not in present:
            wanted.append(("/tf_static", "tf_static"))
    wanted.append((f"{namespace}/rosout", "rosout"))
    if find_robots(existing, replace(settings, namespace="")) == [namespace]:
        # A node in the root namespace scores the only robot, but speaks where it was started.
        wanted += [(f"/{name}", role) for name, role in OWN_ROLES.items()]
    wanted += _discovered(existing, settings, namespace)
    types: dict[str, list[str]] = {}
    for topic, type_name in existing:
        types.setdefault(topic, []).append(type_name)
    return [
        Source(topic, type_name, role)
        for topic, role in dict.fromkeys(wanted)
        for type_name in types.get(topic, ())
        if reads(role, type_name)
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
        if found and not any(reads(role, each) for each in found):
            messages.append(
                f"{topic} is not read, because its type is {' and '.join(found)}. Set {setting} "
                f"to a topic of one of these types: {', '.join(_TYPES[role])}."
            )
    return messages


def announcements(sources: Iterable[Source]) -> list[str]:
    """A sentence for each source that was found by a search, or that the user should see."""
    return [f"{_ANNOUNCED[each.role]} {each.topic}." for each in sources if each.role in _ANNOUNCED]


def availability(source: Source, arrival: int) -> Available | None:
    """What the existence of this source says, if its silence has a meaning."""
    what = _AVAILABLE.get(source.role)
    return Available(arrival, what) if what else None


def unreadable(source: Source, arrival: int, *, on: bool = True) -> Signal:
    """Says that a source in a counted role cannot be read, or can be after all."""
    kind: Any = f"unreadable_{_AVAILABLE[source.role]}"
    return Signal(arrival, kind, source.topic, on, held=True)


def reads(role: Role, type_name: str) -> bool:
    """Whether a topic of this type can serve in this role."""
    return type_name in _TYPES[role] or (role == "contact" and contacts.may_be_switches(type_name))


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
        ("goal_update", "goal_update"),
        ("behavior_tree_log", "tree"),
        *OWN_ROLES.items(),
    ]
    if settings.robot_radius is None:
        fixed.append(("global_costmap/published_footprint", "footprint"))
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
    for topic, type_name in own:
        role = _navigation_role(topic.removeprefix(namespace), type_name, settings)
        if role and topic not in named:
            yield topic, role
    sensors = own_sensors(own, settings, namespace)
    for topic, type_name in sensors:
        role = _sensor_role(topic.removeprefix(namespace), type_name, settings)
        if role and topic not in named:
            yield topic, role
    lasers = [topic for topic, type_name in sensors if type_name == LASER_SCAN]
    if lasers and settings.scan_topic == DEFAULTS.scan_topic:
        usual = resolve(settings.scan_topic, namespace)
        laser = usual if usual in lasers else min(lasers, key=names.laser_rank)
        if settings.scan_check == "on":
            yield laser, "laser"
        if settings.scan_collision_range > 0:
            yield laser, "scan"


def _navigation_role(name: str, type_name: str, settings: Settings) -> Role | None:
    """`name` is the topic without the robot's namespace. A setting that is given ends a search."""
    if type_name == ODOMETRY and settings.odom_topic == DEFAULTS.odom_topic:
        return "odom" if names.is_odometry_name(name) else None
    if name == "/move_base/status":
        return "status"
    if name == "/move_base/goal":
        return "goal"
    if name == "/move_base_simple/goal" and settings.goal_topic == DEFAULTS.goal_topic:
        return "goal"
    if _MOVE_BASE_PLAN.fullmatch(name) and settings.plan_topic == DEFAULTS.plan_topic:
        return "plan"
    if name == "/move_base/global_costmap/footprint" and settings.robot_radius is None:
        return "footprint"
    if type_name in _TYPES["filter_info"]:
        return "filter_info"
    return "mask" if type_name in _TYPES["mask"] and names.is_mask_name(name) else None


def _sensor_role(name: str, type_name: str, settings: Settings) -> Role | None:
    if type_name in _TYPES["collision_monitor"]:
        return "collision_monitor"
    if type_name in _TYPES["teleop"]:
        is_searched = settings.teleop_topics == DEFAULTS.teleop_topics
        return "teleop" if is_searched and names.is_teleop_name(name) else None
    if any(settings.collision_topics):
        return None
    is_named = names.is_contact_name if type_name in contacts.BY_NAME else names.is_bumper_name
    return "contact" if type_name in contacts.BY_TYPE or is_named(name) else None
