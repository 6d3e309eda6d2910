"""Gathering the facts of a running system. It listens as the node does, and only listens."""

from __future__ import annotations

import os
import time
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.doctor.facts import Endpoint, Facts, GraphFacts
from navmetrics_ros.doctor.listener import Listener, quiet_evaluator
from navmetrics_ros.doctor.live_parameters import ControllerParameters
from navmetrics_ros.messages.topics import Source
from navmetrics_ros.ros.context import quiet_node
from navmetrics_ros.ros.intake import Intake
from navmetrics_ros.ros.message_types import is_installed

_TICK_S = 0.1
_DISCOVERY_S = 4.0
"""DDS can take three seconds to introduce two nodes, when its first announcement is lost."""
_HEARING_S = 2.0
"""Each topic that turns up is heard for at least this long."""


@quiet_evaluator()
def examine_live(settings: Settings, *, seconds: float) -> Facts:
    """Listen for at least that long, then ask the controller for its goal tolerance."""
    warnings: list[str] = []
    with quiet_node("navmetrics_doctor") as node:
        listener = Listener(settings)
        intake = Intake(node, settings, only_listens=True, warn=warnings.append)
        controller = ControllerParameters(node, settings.namespace)
        deadline_s = time.monotonic() + max(seconds, _DISCOVERY_S)
        latest_s, met = deadline_s + _DISCOVERY_S, 0
        while time.monotonic() < min(deadline_s, latest_s):
            time.sleep(_TICK_S)
            intake.discover()
            if intake.settings != settings:
                settings = intake.settings
                listener = Listener(settings)
                controller = ControllerParameters(node, settings.namespace)
            intake.drain()
            listener.feed(intake.decode(), intake.until)
            if met != (met := len(intake.published) + len(intake.counts())):
                deadline_s = max(deadline_s, time.monotonic() + _HEARING_S)
        graph = _graph(node, intake.published)
        return Facts(
            settings,
            sorted({(each.topic, each.type_name) for each in graph.publishers}),
            [source for source in intake.published if source not in graph.unreadable],
            listener.finish(),
            robots=intake.robots,
            graph=graph,
            map_file=listener.map_file,
            tolerances_m=controller.goal_tolerances(),
            refusals=listener.refusals,
            warnings=warnings,
        )


def _graph(node: Node, published: list[Source]) -> GraphFacts:
    topics = [topic for topic, _ in node.get_topic_names_and_types()]

    def endpoints(lookup: Any) -> list[Endpoint]:
        found = ((topic, info) for topic in topics for info in lookup(topic))
        return [_endpoint(*each) for each in found if each[1].node_name != node.get_name()]

    return GraphFacts(
        endpoints(node.get_publishers_info_by_topic),
        endpoints(node.get_subscriptions_info_by_topic),
        [source for source in published if not is_installed(source.type_name)],
        os.environ.get("ROS_DOMAIN_ID") or "0",
    )


def _endpoint(topic: str, info: Any) -> Endpoint:
    return Endpoint(
        f"{info.node_namespace.rstrip('/')}/{info.node_name}",
        topic,
        info.topic_type,
        info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
        info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    )
