"""What to record, and how to ask each distribution's `ros2 bag record` for it.

Topics are given by name. The recorder compiles a regular expression anew for every topic each time
that it polls, and selecting by type would take other robots' sensors too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from rclpy.qos import QoSProfile

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.poses import ODOMETRY, POSE_STAMPED
from navmetrics_ros.messages.topics import (
    OWN_ROLES,
    Source,
    resolve,
    select_sources,
    standard_sources,
)
from navmetrics_ros.ros.graph import Survey
from navmetrics_ros.ros.qos import qos_for

Selection = Mapping[str, QoSProfile | None]
"""Topics, each with its QoS, or None where the recorder is to follow the first publisher's."""

_POLL_MS = 50
_FOLLOWS_PUBLISHER = {"map", "tf_static", "amcl_pose", "estop", "contact", "mask", "filter_info"}
"""Roles for which no guess is safe: one QoS misses latched messages, the other volatile ones."""
_BOOL = "std_msgs/msg/Bool"
_USUAL = {
    **dict.fromkeys(("bumper", "bumper_states", "collision", "contact", "contacts"), _BOOL),
    "hazard_detection": "irobot_create_msgs/msg/HazardDetectionVector",
    "collision_monitor_state": "nav2_msgs/msg/CollisionMonitorState",
    "behavior_tree_log": "nav2_msgs/msg/BehaviorTreeLog",
    "goal_update": POSE_STAMPED,
    "move_base_simple/goal": POSE_STAMPED,
    "odometry/filtered": ODOMETRY,
    "global_costmap/published_footprint": "geometry_msgs/msg/PolygonStamped",
    "keepout_filter_mask": "nav_msgs/msg/OccupancyGrid",
    **dict.fromkeys(
        ("costmap_filter_info", "keepout_costmap_filter_info"), "nav2_msgs/msg/CostmapFilterInfo"
    ),
}
"""Names that are worth listing before they exist. Others cost a rewrite of the bag if late."""
_STATUS = "/_action/status"


def select(found: Survey, settings: Settings) -> Selection:
    """The sources that are published, and the names under which the others would appear."""
    published = {source: offered for source, offered in found.sources.items() if offered}
    # The node speaks in the namespace that it was given, wherever it then finds the robot.
    own = [
        s for s in standard_sources(settings, settings.namespace) if s.role in OWN_ROLES.values()
    ]
    selection: dict[str, QoSProfile | None] = {
        source.topic: None if source.role in _FOLLOWS_PUBLISHER else qos_for(source.role, [])
        for source in (*own, *_expected(found.topics, found.settings), *found.sources)
    }
    return selection | of_published(published)


def of_published(sources: Mapping[Source, Collection[QoSProfile]]) -> dict[str, QoSProfile | None]:
    """These sources, each with the QoS and the deep queue that the node reads it with."""
    return {source.topic: qos_for(source.role, offered) for source, offered in sources.items()}


def is_covered(selection: Selection, topic: str, offered: Iterable[QoSProfile]) -> bool:
    """Whether a recorder with this selection hears any of a topic's publishers."""
    if topic not in selection:
        return False
    qos = selection[topic]
    # In both policies, 1 (reliable, transient local) is more than 2 (best effort, volatile).
    return qos is None or any(
        each.reliability <= qos.reliability and each.durability <= qos.durability
        for each in offered
    )


def qos_overrides(selection: Selection) -> dict[str, dict[str, object]]:
    """The content of the recorder's QoS file. Left to itself, it queues ten messages a topic."""
    return {
        topic: {
            "history": "keep_last",
            "depth": qos.depth,
            "reliability": qos.reliability.name.lower(),
            "durability": qos.durability.name.lower(),
        }
        for topic, qos in selection.items()
        if qos is not None
    }


def command_line(
    selection: Selection, bag: Path, qos_file: Path, *, distribution: str
) -> list[str]:
    """The command for one distribution, such as "jazzy".

    It never has --include-unpublished-topics: the recorder would take the type that a subscriber
    had guessed, and an empty status or bumper channel would say that there was such a thing.
    """
    command = ["ros2", "bag", "record", "--output", str(bag), "--include-hidden-topics"]
    command += ["--qos-profile-overrides-path", str(qos_file), "--polling-interval", str(_POLL_MS)]
    topics = sorted(selection)
    if distribution in ("humble", "iron"):
        return [*command, *topics]
    # From Kilted on, an action's topics are recorded only under the action's name.
    actions = [topic.removesuffix(_STATUS) for topic in topics if topic.endswith(_STATUS)]
    if actions and distribution > "jazzy":
        command += ["--actions", *actions]
    return [*command, "--node-name", "navmetrics_recorder", "--topics", *topics]


def _expected(existing: list[tuple[str, str]], settings: Settings) -> list[Source]:
    """What scoring would read if every topic that it knows by name were there."""
    namespace, standard = settings.namespace, standard_sources(settings, settings.namespace)
    taken = {topic for topic, _ in existing}
    guesses = [
        (name, kind) for name, kind in _USUAL.items() if resolve(name, namespace) not in taken
    ]
    guesses += [(name, _BOOL) for name in settings.collision_topics]
    guesses += [(name, "geometry_msgs/msg/Twist") for name in settings.teleop_topics]
    guesses += [(settings.ground_truth_topic, ODOMETRY)]
    guesses += [(settings.scan_topic, "sensor_msgs/msg/LaserScan")]
    topics = [(resolve(name, namespace), kind) for name, kind in guesses if name]
    expected = standard + select_sources(topics, settings, namespace)
    for source in standard:
        if source.role == "status":
            action = source.topic.removesuffix(_STATUS)
            expected.append(Source(f"{action}/_action/feedback", "", "feedback"))
            expected.append(
                Source(f"{action}/_action/send_goal/_service_event", "", "introspection")
            )
        elif source.role in ("tf", "tf_static") and f"{namespace}/tf" not in taken:
            expected.append(Source(f"/{source.role}", source.type_name, source.role))
    return expected
