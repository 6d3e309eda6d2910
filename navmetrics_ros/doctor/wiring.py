"""Checks of the topics themselves: types, sensors, QoS, packages and other robots."""

from __future__ import annotations

from collections.abc import Iterator

from navmetrics_ros.doctor.facts import Endpoint, Facts, GraphFacts
from navmetrics_ros.doctor.findings import Finding, failure, ok, warning
from navmetrics_ros.messages.robots import namespaced_robots
from navmetrics_ros.messages.topics import wrong_types

_SENT_ONCE = {"map": "the map", "tf_static": "static transforms"}


def check_input(facts: Facts) -> Iterator[Finding]:
    """What the readers refused or warned of. Their messages hold the remedy."""
    settings = facts.settings
    for refusal in facts.refusals:
        yield Finding("failure", refusal)
    for problem, is_given in wrong_types(facts.topics, settings, settings.namespace).items():
        yield Finding("failure" if is_given else "warning", problem)
    for sentence in facts.warnings:
        yield Finding("warning", sentence)
    if facts.map_file and facts.heard.grid and facts.heard.grid.id != facts.map_file.id:
        yield warning(
            f"The map on {settings.map_topic} is used, not {settings.map}.",
            "To use the file, set map_topic to ''.",
        )
    if settings.estop_topic and not facts.topics_in("estop"):
        yield failure(
            f"The emergency stop {facts.absolute(settings.estop_topic)} is absent.",
            "Correct --estop-topic, or leave it out.",
        )


def check_contact(facts: Facts) -> Iterator[Finding]:
    """Something that senses contact, and every sensor that the settings name."""
    settings, sensors, scans = facts.settings, facts.topics_in("contact"), facts.topics_in("scan")
    named = [(topic, "--collision-topics") for topic in settings.collision_topics if topic]
    named += (
        [(settings.scan_topic, "--scan-topic")]
        if settings.scan_collision_range and not scans
        else []
    )
    for topic, flag in named:
        if facts.absolute(topic) not in (*sensors, *scans):
            yield failure(
                f"{facts.absolute(topic)} is absent, or cannot be read.",
                f"{'Publish' if facts.graph else 'Record'} it, or correct {flag}.",
            )
    if sensors:
        yield ok(f"{', '.join(sensors)}.")
    elif scans:
        yield ok(f"None; collisions are estimated from {scans[0]}.")
    elif not named:
        yield warning(
            "None was found, so collisions are unknown.",
            "Name it with --collision-topics, or estimate collisions from the laser with "
            "--scan-collision-range METRES.",
        )


def check_qos(facts: Facts) -> Iterator[Finding]:
    """Pairs that cannot hear each other, and what a listener that comes late would miss."""
    if facts.graph is None or not facts.sources:
        return
    faults = dict.fromkeys([*_mismatches(facts, facts.graph), *_not_latched(facts, facts.graph)])
    yield from faults or [ok("Publishers and subscribers match on the topics that are read.")]


def check_packages(facts: Facts) -> Iterator[Finding]:
    """The message package of every topic that the node would read."""
    if facts.graph is None:
        return
    topics: dict[str, list[str]] = {}
    for source in facts.graph.unreadable:
        topics.setdefault(source.type_name.split("/")[0], []).append(source.topic)
    for package, names in topics.items():
        yield warning(
            f"{package} is not installed here, so {', '.join(names)} cannot be read.",
            f"sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}, or source the "
            "workspace that has it.",
        )
    if facts.sources and not topics:
        yield ok("Every message type that is read is installed.")


def check_robots(facts: Facts) -> Iterator[Finding]:
    """Which robot was taken, where there is a namespace or a choice."""
    ours = facts.settings.namespace
    others = [each for each in namespaced_robots(facts.topics, facts.settings) if each != ours]
    text = f"{ours or '/'} is checked."
    if not others:
        yield from [ok(text)] if ours else []
    elif len(facts.robots) > 1:
        yield failure(
            f"There are several robots: {', '.join(facts.robots)}.",
            f"Choose one, as with --namespace {facts.robots[0]}.",
        )
    else:
        text += f" Other namespaces look like robots: {', '.join(others)}."
        fix = f"To score one of them, give --namespace {others[0]}."
        yield ok(text) if facts.heard.odometry.count else warning(text, fix)


def _mismatches(facts: Facts, graph: GraphFacts) -> Iterator[Finding]:
    topics = {source.topic for source in facts.sources if source.role != "rosout"}
    for subscription in graph.subscriptions:
        for publisher in graph.publishers_of(subscription.topic):
            if subscription.topic in topics and (clash := _clash(publisher, subscription)):
                offered, wanted = clash
                yield warning(
                    f"{subscription.node} cannot hear {publisher.node} on {publisher.topic}: it "
                    f"asks for {wanted}, and is offered {offered}.",
                    f"Publish as {wanted}, or subscribe as {offered}.",
                )


def _clash(publisher: Endpoint, subscription: Endpoint) -> tuple[str, str] | None:
    """What is offered and what is asked for, if DDS will not connect the two."""
    if publisher.type_name != subscription.type_name:
        return publisher.type_name, subscription.type_name
    if subscription.is_reliable and not publisher.is_reliable:
        return "best effort", "reliable"
    if subscription.is_latched and not publisher.is_latched:
        return "volatile", "transient local"
    return None


def _not_latched(facts: Facts, graph: GraphFacts) -> Iterator[Finding]:
    for source in facts.sources:
        for publisher in graph.publishers_of(source.topic):
            if source.role in _SENT_ONCE and not publisher.is_latched:
                instead = ", or give the file with --map" if source.role == "map" else ""
                yield warning(
                    f"{publisher.node} publishes {source.topic} as volatile, so a node that starts "
                    f"later misses {_SENT_ONCE[source.role]} until the next message.",
                    f"Publish it as transient local{instead}.",
                )
