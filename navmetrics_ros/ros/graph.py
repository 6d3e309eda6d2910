"""What is being published, by whom and how."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from rclpy.node import Node
from rclpy.qos import QoSProfile

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.robots import find_robots, is_sign
from navmetrics_ros.messages.scans import LASER_SCAN
from navmetrics_ros.messages.topics import Source, select_sources, wrong_types
from navmetrics_ros.ros.message_types import is_installed

_NAV2 = ("controller_server", "behavior_server", "velocity_smoother", "collision_monitor")
"""What these publish is no person's command, whatever the topic is called."""


@dataclass(frozen=True)
class Survey:
    """The graph at one moment."""

    topics: list[tuple[str, str]]
    sources: dict[Source, list[QoSProfile]]
    """Each source with the QoS of its publishers; none if it has only subscribers so far."""
    settings: Settings
    """With the namespace of the robot whose sources these are."""

    @property
    def published(self) -> dict[Source, list[QoSProfile]]:
        """The sources that have a publisher."""
        return {source: offered for source, offered in self.sources.items() if offered}

    def problems(self, verb: str) -> list[str]:
        """A sentence for each topic that cannot be "read" or "recorded"."""
        return list(wrong_types(self.topics, self.settings, self.settings.namespace)) + [
            f"{each.topic} is not {verb}: install {each.type_name.split('/')[0]}."
            for each in self.published
            if not is_installed(each.type_name)
        ]


def live_robots(node: Node, settings: Settings) -> list[str]:
    """As `find_robots`, by the topics that are published."""
    topics = [
        (name, type_name)
        for name, types in node.get_topic_names_and_types()
        for type_name in types
        if is_sign(name, type_name, settings) and node.count_publishers(name)
    ]
    return find_robots(topics, settings)


def needs_publisher(topic: str, types: Collection[str]) -> bool:
    """Whether a topic would stand in another's way, if it were counted for its subscribers."""
    return LASER_SCAN in types or topic.endswith(("/tf", "/tf_static"))


def survey(
    node: Node, settings: Settings, *, subscribed: Collection[str] = (), locate: bool = True
) -> Survey:
    """Look at the graph. A topic that we have `subscribed` to counts only as it is published.

    With `locate` and no namespace, the only robot is taken wherever it is.
    """
    if locate and len(robots := live_robots(node, settings)) == 1:
        settings = replace(settings, namespace=robots[0])
    topics = []
    for name, types in node.get_topic_names_and_types():
        if name in subscribed or needs_publisher(name, types):
            types = sorted({each.topic_type for each in node.get_publishers_info_by_topic(name)})
        topics += [(name, type_name) for type_name in types]
    sources = {}
    for source in select_sources(topics, settings, settings.namespace):
        publishers = node.get_publishers_info_by_topic(source.topic)
        publishers = [each for each in publishers if each.topic_type == source.type_name]
        if source.role != "teleop" or all(each.node_name not in _NAV2 for each in publishers):
            sources[source] = [each.qos_profile for each in publishers]
    return Survey(topics, sources, settings)
