"""Checks of the odometry and of the clocks, of which the odometry's is the one that counts."""

from __future__ import annotations

from collections.abc import Iterator

from navmetrics_ros.core.episode import WALL_TIME_S
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import DEFAULTS
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.findings import Finding, failure, ok, warning
from navmetrics_ros.doctor.streams import GAP_S
from navmetrics_ros.messages.poses import ODOMETRY

_SLOW_HZ = 5.0
_OFTEN = 0.1
"""A fault in this share of the poses is systematic."""
_OTHER_CLOCK_S = 5.0
_FASTER = "Publish it at 10 Hz or more."
_ONE_CLOCK = "Give every node the same use_sim_time, and synchronise the computers' clocks."
_ONE_SOURCE = "Leave one publisher on the topic, or name another topic with --odom-topic."


def check_odometry(facts: Facts) -> Iterator[Finding]:
    """Present, from one source, often enough, and with stamps that advance."""
    odometry = facts.heard.odometry
    if not odometry.count or _misses_named(facts):
        yield _absent(facts)
        return
    faults = [*_sources(facts), *_stamps(facts)]
    if not any(each.verdict == "failure" for each in faults):
        frame, child = odometry.frames.most_common(1)[0][0]
        rate_hz = odometry.rate_hz
        frames = f"{frame or 'no frame'}{f' -> {child}' if child else ''}"
        text = f"{odometry.name}{f' at {rate_hz:.3g} Hz' if rate_hz else ''} ({frames})."
        heard = dict.fromkeys(each.name for each in facts.heard.heard_odometry)
        if others := [name for name in heard if name != odometry.name]:
            text += f" Also heard: {', '.join(others)}."
        text += f" The robot's frame is {facts.heard.frames.base_frame}."
        if 0 < rate_hz < _SLOW_HZ:
            yield warning(f"{text} At that rate the distance driven cuts corners.", _FASTER)
        else:
            yield ok(text)
        if odometry.longest_gap_s > GAP_S and rate_hz >= _SLOW_HZ:
            yield warning(
                f"Poses were missing for up to {odometry.longest_gap_s:.1f} s. Where no other "
                "source fills such a gap, the distance driven can be unknown.",
                "Check the network and the CPU load, or run on the robot's own computer.",
            )
    yield from faults


def check_clocks(facts: Facts) -> Iterator[Finding]:
    """TF and goals on the odometry's clock, which does not jump."""
    odometry = facts.heard.odometry
    if not odometry.elapsed_s and facts.heard.heard_odometry:
        odometry = facts.heard.heard_odometry[0]
    if not odometry.elapsed_s or odometry.zero_stamps > 1:
        return
    faults = [*_other_clocks(facts), *_jumps(facts)]
    speed = odometry.elapsed_s / odometry.heard_s if odometry.heard_s else 1.0
    is_date = odometry.last_stamp_s > WALL_TIME_S
    is_now = abs(odometry.last_stamp_s - odometry.last_arrival / 1e9) < _OTHER_CLOCK_S
    if facts.graph and facts.graph.publishers_of("/clock") and is_date and is_now:
        yield warning(
            "/clock is published, but odometry is stamped with wall time. Durations and the "
            "timeout follow the odometry.",
            "In a simulation, set use_sim_time on the node that publishes odometry.",
        )
    elif not faults:
        kind = "wall time" if is_date else "simulated time (or time since start-up)"
        pace = f", at {speed:.2g} times real time" if facts.graph and abs(speed - 1) > 0.1 else ""
        yield ok(f"Odometry is on {kind}{pace}, and no stamp disagrees with it.")
    yield from faults


def _misses_named(facts: Facts) -> bool:
    """Whether the one source that the settings name gave nothing."""
    name = facts.settings.odom_topic
    heard = {each.name for each in facts.heard.heard_odometry}
    return (
        name != DEFAULTS.odom_topic
        and ("TF" if name == "tf" else facts.absolute(name)) not in heard
    )


def _absent(facts: Facts) -> Finding:
    settings = facts.settings
    topic = "TF" if settings.odom_topic == "tf" else facts.absolute(settings.odom_topic)
    if settings.odom_topic == DEFAULTS.odom_topic:
        if facts.heard.frames.truth_is_placed:
            return warning("There is none, so ground truth serves alone.", "Publish it, or TF.")
        topic = ", ".join(facts.topics_in("odom")) or f"{topic} or TF"
    others = [name for name, kind in facts.topics if kind == ODOMETRY]
    others = [name for name in others if name not in facts.topics_in("odom")]
    choose = f"Choose its source with --odom-topic: {' or '.join(others)}." if others else ""
    if facts.heard.odometry.count:
        choose = f"Leave out --odom-topic. {choose}".rstrip()
    elif moving := {link.child for link in facts.heard.frames.links if not link.is_static}:
        choose = choose or f"Name the robot's frame with --base-frame: {', '.join(sorted(moving))}."
    if facts.graph is None:
        record = "Record the robot's nav_msgs/Odometry topic; `navmetrics record` does."
        return failure(f"The recording has no odometry on {topic}.", choose or record)
    if facts.topics_in("odom"):
        return failure(
            f"{topic} has a publisher, but no usable pose came.",
            "Unpause the simulation or start the base driver. If it is just slow, raise --seconds.",
        )
    start = f"Start the robot, and check that it is in ROS_DOMAIN_ID {facts.graph.domain}."
    return failure(f"Nothing publishes odometry on {topic}.", choose or start)


def _sources(facts: Facts) -> Iterator[Finding]:
    odometry = facts.heard.odometry
    crowded = [
        f"{topic} has {len(nodes)} publishers: {', '.join(nodes)}."
        for topic in facts.topics_in("odom")
        if facts.graph and len(nodes := [e.node for e in facts.graph.publishers_of(topic)]) > 1
    ]
    is_lost = not facts.heard.frames.has_odometry
    report, result = (failure, "No other source is believed.") if is_lost else (warning, "")
    if text := facts.contradiction(Flag.odometry_two_publishers):
        yield report(" ".join([text, *crowded, result]).rstrip(), _ONE_SOURCE)
    elif crowded:
        yield warning(f"{' '.join(crowded)} Their poses are taken as one.", _ONE_SOURCE)
    elif odometry.pose_jumps:
        yield warning(
            f"{odometry.name} made {count_of(odometry.pose_jumps, 'jump')}, not counted as driven.",
            "Check that only one node publishes it, and that none resets it.",
        )
    if text := facts.contradiction(Flag.odometry_frozen):
        yield report(f"{text} {result}".rstrip(), "Check that its driver fills in the pose.")
    if text := facts.contradiction(Flag.odometry_disagrees):
        yield warning(text, "Calibrate the odometry, or name the right topic with --odom-topic.")


def _stamps(facts: Facts) -> Iterator[Finding]:
    odometry = facts.heard.odometry
    fix = "Stamp each message with the node's clock. With use_sim_time, /clock must be running."
    late = odometry.count - odometry.accepted
    if not odometry.elapsed_s and facts.heard.heard_odometry[0].elapsed_s:
        yield warning(
            f"The stamps on {odometry.name} keep no time, so arrival times stand in.", fix
        )
    elif odometry.count == 1:
        yield failure(f"Only one pose came on {odometry.name}.", _FASTER)
    elif not odometry.elapsed_s:
        yield failure(
            f"The stamps stay at {odometry.last_stamp_s:.3f} s, so no time passes: no duration, "
            "rest or timeout can be measured.",
            fix,
        )
    elif odometry.zero_stamps > 1:
        yield warning(f"{odometry.zero_stamps} stamps are zero, so arrival times stand in.", fix)
    elif odometry.repeated_stamps > _OFTEN * odometry.count:
        yield warning(
            f"{odometry.repeated_stamps} of {odometry.count} stamps repeat the one before.",
            "In a simulation, publish /clock at least as often as odometry.",
        )
    elif late > _OFTEN * odometry.count and len(odometry.frames) == 1:
        yield warning(
            f"{late} of {odometry.count} poses are stamped before an earlier one, and are dropped.",
            _ONE_SOURCE,
        )


def _other_clocks(facts: Facts) -> Iterator[Finding]:
    if text := facts.contradiction(Flag.clock_skew):
        yield warning(f"{text} Its arrival times stand in.", _ONE_CLOCK)
    offset_s = facts.heard.status_offset_s
    if offset_s is not None and abs(offset_s) > _OTHER_CLOCK_S:
        apart = f"{abs(offset_s):.0f} s {'ahead of' if offset_s > 0 else 'behind'} the odometry"
        if abs(offset_s) > WALL_TIME_S:
            kinds = ("wall", "simulated")[:: 1 if offset_s > 0 else -1]
            apart = f"in {kinds[0]} time, and the odometry in {kinds[1]} time"
        text = f"Nav2's action status is stamped {apart}. Its arrival times stand in."
        yield warning(text, _ONE_CLOCK)


def _jumps(facts: Facts) -> Iterator[Finding]:
    odometry = facts.heard.odometry
    if odometry.clock_resets:
        yield warning(
            f"The clock made {count_of(odometry.clock_resets, 'jump')} back, which interrupts a "
            "running episode.",
            "Reset the simulator between goals only, and let one node publish /clock.",
        )
    if odometry.clock_leaps:
        yield warning(
            f"The clock made {count_of(odometry.clock_leaps, 'jump')} forward, which durations "
            "leave out.",
            "Let the robot set its clock before it is given a goal.",
        )
