"""What is being published, by whom and how."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from rclpy.node import Node
from rclpy.qos import QoSProfile

from navmetrics_ros.messages.topics import Source, select_sources
from navmetrics_ros.settings import Settings


@dataclass(frozen=True)
class Survey:
    """The graph at one moment."""

    topics: list[tuple[str, str]]
    sources: dict[Source, list[QoSProfile]]
    """Each source with the QoS of its publishers; none if it has only subscribers so far."""


def survey(node: Node, settings: Settings, *, subscribed: Collection[str] = ()) -> Survey:
    """Look at the graph. A topic that we have `subscribed` to counts only as it is published."""
    topics = []
    for name, types in node.get_topic_names_and_types():
        if name in subscribed or name.endswith(("/tf", "/tf_static")):
            types = sorted({each.topic_type for each in node.get_publishers_info_by_topic(name)})
        topics += [(name, type_name) for type_name in types]
    sources = {
        source: [
            each.qos_profile
            for each in node.get_publishers_info_by_topic(source.topic)
            if each.topic_type == source.type_name
        ]
        for source in select_sources(topics, settings, settings.namespace)
    }
    return Survey(topics, sources)
