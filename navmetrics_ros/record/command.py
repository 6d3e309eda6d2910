"""What to record, and how to ask each distribution's `ros2 bag record` for it.

Topics are given by name. The recorder compiles a regular expression anew for every topic each time
that it polls, and selecting by type would take other robots' sensors too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from rclpy.qos import QoSProfile

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.topics import Source, named_sources, roles, usual_sources
from navmetrics_ros.ros.graph import Survey
from navmetrics_ros.ros.qos import qos_for

Selection = Mapping[str, QoSProfile | None]
"""Topics, each with its QoS, or None where the recorder is to follow the first publisher's."""

_POLL_MS = 50
_STATUS = "/_action/status"


def select(found: Survey, settings: Settings) -> Selection:
    """The sources that are published, and the names under which the others would appear."""
    # The node speaks in the namespace that it was given, wherever it then finds the robot.
    own = [each for each in named_sources(settings, settings.namespace) if each.is_own]
    selection = {
        source.topic: qos_for(source.role, []) if how == "usual_qos" else None
        for source in (*own, *_expected(found.topics, found.settings), *found.sources)
        if (how := roles()[source.role].record) != "no"
    }
    return selection | of_published(found.published)


def of_published(sources: Mapping[Source, Collection[QoSProfile]]) -> dict[str, QoSProfile | None]:
    """These sources, each with the QoS and the deep queue that the node reads it with."""
    return {
        source.topic: qos_for(source.role, offered)
        for source, offered in sources.items()
        if roles()[source.role].record != "no"
    }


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
    namespace, taken = settings.namespace, {topic for topic, _ in existing}
    # A topic that is listed late costs a rewrite of the bag.
    expected = [each for each in usual_sources(settings, namespace) if each.topic not in taken]
    if f"{namespace}/tf" not in taken:
        expected += [Source(f"/{role}", "", role) for role in ("tf", "tf_static")]
    return named_sources(settings, namespace) + expected
