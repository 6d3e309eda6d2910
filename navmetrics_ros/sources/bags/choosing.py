"""Which robot and which topics of a recording to score."""

from __future__ import annotations

import logging
from dataclasses import replace

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import DEFAULTS, Settings
from navmetrics_ros.messages.poses import ODOMETRY
from navmetrics_ros.messages.robots import find_robots, namespaced_robots
from navmetrics_ros.messages.scans import LASER_SCAN
from navmetrics_ros.messages.topics import Source, resolve, roles, select_sources, wrong_types
from navmetrics_ros.sources.bags.recording import Recording

_LOG = logging.getLogger(__name__)


def topics_of(recording: Recording) -> list[tuple[str, str]]:
    """Every topic with its type. Empty ones count, but an empty laser would hide another."""
    return [
        (channel.topic, channel.type_name)
        for channel, count in recording.channels.items()
        if count != 0 or channel.type_name != LASER_SCAN
    ]


def robots_in(recording: Recording, settings: Settings) -> list[str]:
    """As `find_robots`, by the topics that hold messages."""
    return find_robots(_filled(recording), settings)


def locate_robot(recording: Recording, settings: Settings) -> Settings:
    """Fill in the namespace, or raise an error if the recording leaves a choice."""
    robots = robots_in(recording, settings)
    if len(robots) > 1:
        raise NavmetricsError(
            f"{recording.path} holds several robots: {', '.join(robots)}. Choose one with "
            "--namespace."
        )
    if settings.namespace and not any(
        topic.startswith(f"{settings.namespace}/") for topic, _ in topics_of(recording)
    ):
        found = robots_in(recording, replace(settings, namespace=""))
        remedy = f"Give {' or '.join(found)} as" if any(found) else "Leave out"
        raise NavmetricsError(
            f"{recording.path} has no topic in {settings.namespace}. {remedy} --namespace."
        )
    return replace(settings, namespace=robots[0]) if robots else settings


def choose(recording: Recording, settings: Settings) -> tuple[Settings, list[Source]]:
    """The settings with the namespace, and the topics to read. Unfit settings are an error."""
    given, settings = settings, locate_robot(recording, settings)
    topics, namespace = topics_of(recording), settings.namespace
    if namespace != given.namespace:
        _LOG.info("The robot is %s.", namespace)
    for problem, is_given in wrong_types(topics, settings, namespace).items():
        if is_given:
            raise NavmetricsError(f"{recording.path}: {problem}")
        recording.warn(problem)
    sources = select_sources(topics, settings, namespace)
    with_messages = set(_filled(recording))
    filled = {each.role for each in sources if (each.topic, each.type_name) in with_messages}
    role = "tf" if settings.odom_topic == "tf" else "odom"
    if settings.odom_topic != DEFAULTS.odom_topic and role not in filled:
        raise NavmetricsError(no_odometry(recording, settings))
    if settings.ground_truth_topic and "ground_truth" not in filled:
        others = " or ".join(odometry_topics(recording))
        raise NavmetricsError(
            f"{recording.path} has no ground truth on {settings.ground_truth_topic}. Leave out "
            f"--ground-truth-topic{f', or give {others}' if others else ''}."
        )
    named = [*settings.collision_topics, *filter(None, [settings.estop_topic])]
    if settings.scan_collision_range and all(each.role != "scan" for each in sources):
        named.append(settings.scan_topic)
    for name in named:
        if resolve(name, namespace) not in dict(topics):
            raise NavmetricsError(
                f"{recording.path} has no topic {resolve(name, namespace)}. Check the name, or "
                "leave that setting out."
            )
    return settings, sources


def no_odometry(recording: Recording, settings: Settings) -> str:
    """Says that nothing tells where the robot is, and what would."""
    topic = resolve(settings.odom_topic, settings.namespace)
    start = f"{recording.path} has no odometry on {topic}"
    by_default = replace(settings, odom_topic=DEFAULTS.odom_topic)
    sources = select_sources(_filled(recording), by_default, settings.namespace)
    read = [each.topic for each in sources if each.role in ("odom", "tf")]
    if read and settings != by_default:
        return f"{start}. Leave out --odom-topic, and it is taken from {' or '.join(read)}."
    if read:
        return (
            f"{recording.path} has no odometry: no pose on {' or '.join(read)} could be read. "
            "Check the robot with `navmetrics doctor`, and record again."
        )
    remedy = "Record the robot's nav_msgs/Odometry topic or /tf; `navmetrics record` does."
    if others := odometry_topics(recording):
        remedy = f"Choose its source with --odom-topic: {' or '.join(others)}."
    elif spaces := [t.removesuffix("/tf") for t, _ in _filled(recording) if t.endswith("/tf")]:
        remedy = f"Choose the robot with --namespace: {' or '.join(spaces)}."
    remedy = other_robots(recording, settings) or remedy
    return f"{start} and no TF, so nothing can be measured. {remedy}"


def other_robots(recording: Recording, settings: Settings) -> str:
    """Advice to score another robot, if there is one."""
    robots = namespaced_robots(_filled(recording), settings)
    others = " or ".join(each for each in robots if each != settings.namespace)
    return others and f"For another robot, give --namespace {others}."


def possible_goal_topics(recording: Recording, sources: list[Source]) -> list[str]:
    """The topics that are not read, and that `goal_topic` could name."""
    read = {source.topic for source in sources}
    return [t for t, kind in _filled(recording) if roles()["goal"].reader(kind) and t not in read]


def _filled(recording: Recording) -> list[tuple[str, str]]:
    return [(each.topic, each.type_name) for each, n in recording.channels.items() if n != 0]


def odometry_topics(recording: Recording) -> list[str]:
    """Every Odometry topic that holds messages."""
    return sorted(topic for topic, type_name in _filled(recording) if type_name == ODOMETRY)
