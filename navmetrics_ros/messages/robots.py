"""Which robots a list of topics shows. The node, `doctor`, `record` and `eval` all ask here."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.names import is_odometry_name
from navmetrics_ros.messages.poses import ODOMETRY

Topics = Collection[tuple[str, str]]
"""Absolute names, each with a type."""

_NAVIGATOR = (
    "/navigate_to_pose/_action/status",
    "/navigate_through_poses/_action/status",
    "/behavior_tree_log",
    "/move_base/status",
)
_GOALS = ("/goal_pose", "/move_base_simple/goal", "/plan")
_USUAL_ODOMETRY = ("/odom", "/odometry/filtered")


def is_sign(topic: str, type_name: str, settings: Settings) -> bool:
    """Whether a topic has any part in finding the robot."""
    endings = (*_NAVIGATOR, *_goal_endings(settings), "/tf", "/odom", f"/{settings.odom_topic}")
    return type_name == ODOMETRY or topic.endswith(endings)


def find_robots(topics: Topics, settings: Settings) -> list[str]:
    """The namespaces that could be meant: one if the choice is plain, none if nothing shows yet.

    A robot in the root namespace, "", is meant even beside others.
    """
    if settings.namespace:
        return [settings.namespace]
    names = {topic for topic, _ in topics}
    robots = namespaced_robots(topics, settings)
    goals = _goal_endings(settings)
    if names & {*_NAVIGATOR, *_USUAL_ODOMETRY, f"/{settings.odom_topic}"}:
        return [""]
    if settings.odom_topic.startswith("/"):
        robots = [each for each in robots if settings.odom_topic.startswith(f"{each}/")]
    if names & set(goals) and not _prefixes(names, (*_NAVIGATOR, *goals)) & set(robots):
        return []
    return robots


def namespaced_robots(topics: Topics, settings: Settings) -> list[str]:
    """The namespaces with a navigator, or with two of: odometry, TF, and goals or plans.

    Odometry alone shows a robot where namespaces differ only by number, as /r1 and /r2 do.
    """
    names = {topic for topic, _ in topics if "/navmetrics/" not in topic}
    odometry = [
        topic
        for topic, type_name in topics
        if topic.endswith(("/odom", f"/{settings.odom_topic}"))
        or (type_name == ODOMETRY and is_odometry_name(topic))
    ]
    with_tf, with_goals = _prefixes(names, ["/tf"]), _prefixes(names, _goal_endings(settings))
    robots = _prefixes(names, _NAVIGATOR) | (with_tf & with_goals)
    robots |= {each for each in with_tf | with_goals if _holds(each, odometry)}
    robots.discard("")
    bare = [each for each in _prefixes(odometry, _USUAL_ODOMETRY) if not _within(each, robots)]
    alike = Counter(_unnumbered(each) for each in (*bare, *robots))
    return sorted(robots | {each for each in bare if alike[_unnumbered(each)] > 1})


def own_topics(topics: Topics, settings: Settings, namespace: str) -> list[tuple[str, str]]:
    """The topics in a robot's namespace, less those of other robots and of navmetrics itself.

    A robot that shows by its navigator has TF, so it can do without a doubtful /r2/odom.
    """
    names, robots = [topic for topic, _ in topics], namespaced_robots(topics, settings)
    if namespace in _prefixes(names, _NAVIGATOR):
        robots += filter(_is_numbered, _prefixes(names, _USUAL_ODOMETRY))
    others = [
        each
        for each in robots
        if not _holds(each, [f"{namespace}/", settings.odom_topic, f"/{settings.odom_topic}"])
    ]
    return [
        (topic, type_name)
        for topic, type_name in topics
        if topic.startswith(f"{namespace}/")
        and not _within(topic, [*others, f"{namespace}/navmetrics"])
    ]


def own_sensors(own: Topics, settings: Settings, namespace: str) -> list[tuple[str, str]]:
    """Of a robot's own topics, those that do not lie beside a second `odom`, or a numbered one.

    That may be another robot, of which nothing else shows. Odometry can be checked against TF,
    but a bumper cannot.
    """
    endings = (*_USUAL_ODOMETRY, f"/{settings.odom_topic}")
    bases = _prefixes([topic for topic, _ in own], endings)
    others = [
        each
        for each in bases - {namespace}
        if namespace in bases or (_is_numbered(each) and not _holds(each, [settings.odom_topic]))
    ]
    return [(topic, type_name) for topic, type_name in own if not _within(topic, others)]


def _goal_endings(settings: Settings) -> tuple[str, ...]:
    return (*_GOALS, f"/{settings.goal_topic}")


def _prefixes(names: Iterable[str], endings: Collection[str]) -> set[str]:
    return {name.removesuffix(each) for name in names for each in endings if name.endswith(each)}


def _holds(namespace: str, names: Iterable[str]) -> bool:
    return any(name.startswith(f"{namespace}/") for name in names)


def _within(name: str, namespaces: Iterable[str]) -> bool:
    return any(f"{name}/".startswith(f"{each}/") for each in namespaces)


def _is_numbered(namespace: str) -> bool:
    return namespace[-1:].isdigit()


def _unnumbered(namespace: str) -> str:
    return re.sub(r"\d+", "0", namespace)
