"""Checks of the odometry and of the clocks, of which the odometry's is the one that counts."""

from __future__ import annotations

from collections.abc import Iterator

from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.findings import Finding, failure, ok, warning
from navmetrics_ros.doctor.witness import GAP_S, WALL_TIME_S
from navmetrics_ros.messages.poses import ODOMETRY
from navmetrics_ros.wording import count_of

_SLOW_HZ = 5.0
_OFTEN = 0.1
"""A fault in this share of the poses is systematic."""
_OTHER_CLOCK_S = 5.0
_ONE_CLOCK = "Give every node the same use_sim_time, and synchronise the computers' clocks."
_ONE_SOURCE = "Leave one publisher on the topic, or name another topic with --odom-topic."


def check_odometry(facts: Facts) -> Iterator[Finding]:
    """Present, from one source, often enough, and with stamps that advance."""
    odometry = facts.heard.odometry
    if not odometry.count:
        yield _absent(facts)
        return
    faults = [*_sources(facts), *_stamps(facts)]
    if not any(each.verdict == "failure" for each in faults):
        frame, child = odometry.frames.most_common(1)[0][0]
        rate_hz = odometry.rate_hz
        frames = f"{frame or 'no frame'}{f' -> {child}' if child else ''}"
        text = f"{_topic(facts)} at {rate_hz:.3g} Hz ({frames})."
        if rate_hz < _SLOW_HZ:
            yield warning(f"{text} At that rate p cuts corners.", "Publish it at 10 Hz or more.")
        else:
            yield ok(text)
        if odometry.longest_gap_s > GAP_S and rate_hz >= _SLOW_HZ:
            yield warning(
                f"Poses were missing for up to {odometry.longest_gap_s:.1f} s. Gaps are bridged "
                "straight, which shortens p.",
                "Check the network and the CPU load, or run on the robot's own computer.",
            )
    yield from faults


def check_clocks(facts: Facts) -> Iterator[Finding]:
    """TF and goals on the odometry's clock, which does not jump."""
    odometry = facts.heard.odometry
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


def _topic(facts: Facts) -> str:
    if facts.settings.odom_topic == "tf":
        return f"TF below {facts.settings.odom_frame}"
    return facts.absolute(facts.settings.odom_topic)


def _absent(facts: Facts) -> Finding:
    topic, settings = _topic(facts), facts.settings
    others = [name for name, kind in facts.topics if kind == ODOMETRY and name != topic]
    parents = {link.parent for link in facts.heard.frames.links if not link.is_static}
    if settings.odom_topic == "tf" and parents:
        fix = f"Give --odom-frame as one of {', '.join(sorted(parents))}."
        return failure(f"No transform moves below {settings.odom_frame}.", fix)
    others += ["tf"] if settings.odom_frame in parents else []
    choose = f"Choose its source with --odom-topic: {' or '.join(others)}." if others else ""
    if facts.graph is None:
        record = "Record the robot's nav_msgs/Odometry topic; `navmetrics record` does."
        return failure(f"The recording has no odometry on {topic}.", choose or record)
    if facts.topics_in("odom") and facts.heard.frames.has_track:
        return warning(
            f"{topic} has a publisher but is silent, while TF goes on. Some drivers, such as "
            "Nav2's loopback simulator, publish only in motion.",
            "Check again while the robot drives. If it stays silent, give --odom-topic tf.",
        )
    if facts.topics_in("odom"):
        return failure(
            f"{topic} has a publisher, but no usable pose came.",
            "Unpause the simulation or start the base driver. If it is just slow, raise --seconds.",
        )
    start = f"Start the robot, and check that it is in ROS_DOMAIN_ID {facts.graph.domain}."
    return failure(f"Nothing publishes odometry on {topic}.", choose or start)


def _sources(facts: Facts) -> Iterator[Finding]:
    odometry, topic = facts.heard.odometry, _topic(facts)
    nodes = [each.node for each in facts.graph.publishers_of(topic)] if facts.graph else []
    by_whom = f"{len(nodes)} publishers: {', '.join(nodes)}"
    shares = sorted(count / odometry.count for count in odometry.frames.values())
    if len(shares) > 1 and shares[-2] > _OFTEN:
        frames = ", ".join(f"{frame} -> {child}" for frame, child in odometry.frames)
        sign = f"mixes the frames {frames}"
    elif odometry.pose_jumps > _OFTEN * odometry.count + 1:
        sign = f"jumps in {odometry.pose_jumps} of {odometry.count} poses"
    else:
        if len(nodes) > 1:
            yield warning(f"{topic} has {by_whom}. Their poses are taken as one.", _ONE_SOURCE)
        if odometry.pose_jumps:
            yield warning(
                f"{topic} made {count_of(odometry.pose_jumps, 'jump')}, which p leaves out.",
                "Check that only one node publishes it, and that none resets it.",
            )
        return
    cause = f"It has {by_whom}." if len(nodes) > 1 else "Two nodes may be publishing it."
    yield failure(f"{topic} {sign}, so p would be wrong. {cause}", _ONE_SOURCE)


def _stamps(facts: Facts) -> Iterator[Finding]:
    odometry = facts.heard.odometry
    fix = "Stamp each message with the node's clock. With use_sim_time, /clock must be running."
    late = odometry.count - odometry.accepted
    if odometry.count == 1:
        yield failure(f"Only one pose came on {_topic(facts)}.", "Publish it at 10 Hz or more.")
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
    heard = facts.heard
    offsets_s = {
        f"The transform to {frame}": heard.clock_offsets_s.get(frame)
        for frame in heard.frames.chain
    }
    offsets_s["Nav2's action status"] = heard.status_offset_s
    for what, offset_s in offsets_s.items():
        if offset_s is not None and abs(offset_s) > _OTHER_CLOCK_S:
            apart = f"{abs(offset_s):.0f} s {'ahead of' if offset_s > 0 else 'behind'} the odometry"
            if abs(offset_s) > WALL_TIME_S:
                kinds = ("wall", "simulated")[:: 1 if offset_s > 0 else -1]
                apart = f"in {kinds[0]} time, and the odometry in {kinds[1]} time"
            yield warning(f"{what} is stamped {apart}. Its arrival times stand in.", _ONE_CLOCK)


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
