"""Which robot and which topics of a recording to score."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass, replace

from navmetrics_ros.bags.recording import Recording
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.messages.topics import Source, resolve, select_sources, wrong_types
from navmetrics_ros.settings import DEFAULTS, Settings

_LOG = logging.getLogger(__name__)
_ODOMETRY = "nav_msgs/msg/Odometry"
_TRUTH_NAME = re.compile(r"truth|p3d|mocap|vicon|(^|[/_])gt($|[/_])", re.IGNORECASE)
_SIGNS_OF_A_ROBOT = ("navigate_to_pose/_action/status", "tf", "goal_pose", "plan")


@dataclass(frozen=True)
class Choice:
    """The settings with the namespace and odometry topic filled in, and the topics to read."""

    settings: Settings
    sources: list[Source]


def topics_of(recording: Recording) -> list[tuple[str, str]]:
    """Every topic with its type, empty ones too."""
    return [(channel.topic, channel.type_name) for channel in recording.channels]


def locate_robot(recording: Recording, settings: Settings) -> Settings:
    """Fill in the namespace and the odometry topic where the recording leaves one choice."""
    filled = {channel.topic for channel, count in recording.channels.items() if count != 0}
    if resolve(settings.odom_topic, settings.namespace) in filled and settings.namespace:
        return settings
    suffix = "/" + settings.odom_topic
    if not settings.namespace and not settings.odom_topic.startswith("/") and suffix not in filled:
        known = {channel.topic for channel in recording.channels}
        spaces = sorted(topic.removesuffix(suffix) for topic in filled if topic.endswith(suffix))
        robots = [s for s in spaces if any(f"{s}/{sign}" in known for sign in _SIGNS_OF_A_ROBOT)]
        if len(robots) > 1:
            raise NavmetricsError(
                f"{recording.path} holds several robots: {', '.join(robots)}. Choose one with "
                "--namespace."
            )
        settings = replace(settings, namespace=robots[0]) if robots else settings
    candidates = [
        topic
        for topic in _odometry_topics(recording)
        if topic.startswith(settings.namespace + "/")
        and not _TRUTH_NAME.search(topic)
        and topic != resolve(settings.ground_truth_topic or "_", settings.namespace)
    ]
    absent = resolve(settings.odom_topic, settings.namespace) not in filled
    if absent and settings.odom_topic == DEFAULTS.odom_topic and len(candidates) == 1:
        _LOG.info("Odometry is taken from %s.", candidates[0])
        return replace(settings, odom_topic=candidates[0])
    return settings


def choose(recording: Recording, settings: Settings) -> Choice:
    """The topics to read, or an error that says which one is missing."""
    settings = locate_robot(recording, settings)
    topics, namespace = topics_of(recording), settings.namespace
    if problems := wrong_types(topics, settings, namespace):
        raise NavmetricsError(f"{recording.path}: {problems[0]}")
    sources = select_sources(topics, settings, namespace)
    empty = {channel.topic for channel, count in recording.channels.items() if count == 0}
    filled = {source.role for source in sources if source.topic not in empty}
    if ("tf" if settings.odom_topic == "tf" else "odom") not in filled:
        raise NavmetricsError(no_odometry(recording, settings))
    if settings.ground_truth_topic and "ground_truth" not in filled:
        raise NavmetricsError(
            f"{recording.path} has no ground truth on {settings.ground_truth_topic}. Check "
            "--ground-truth-topic; its Odometry topics are "
            f"{', '.join(_odometry_topics(recording))}."
        )
    named = [*settings.collision_topics, *filter(None, [settings.estop_topic])]
    named += [settings.scan_topic] if settings.scan_collision_range else []
    for name in named:
        if resolve(name, namespace) not in dict(topics):
            raise NavmetricsError(
                f"{recording.path} has no topic {resolve(name, namespace)}. Check the name, or "
                "leave that setting out."
            )
    return Choice(settings, sources)


def no_odometry(recording: Recording, settings: Settings) -> str:
    """Says that odometry is missing, and what could serve instead."""
    others = _odometry_topics(recording)
    if any(topic.endswith("/tf") for topic, _ in topics_of(recording)):
        others.append("tf")
    remedy = "Record the robot's nav_msgs/Odometry topic; `navmetrics record` does."
    if others:
        remedy = f"Choose its source with --odom-topic: {' or '.join(others)}."
    topic = resolve(settings.odom_topic, settings.namespace)
    return f"{recording.path} has no odometry on {topic}, so nothing can be scored. {remedy}"


def _odometry_topics(recording: Recording) -> list[str]:
    return sorted(
        channel.topic
        for channel, count in recording.channels.items()
        if channel.type_name == _ODOMETRY and count != 0
    )
