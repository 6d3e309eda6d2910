"""Checks of where the robot is: the TF chain, the map and ground truth."""

from __future__ import annotations

from collections.abc import Iterator

from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.findings import Finding, failure, ok, warning
from navmetrics_ros.messages.poses import ODOMETRY, POSE_STAMPED

_FAR_M = 1.0
_LOCALISE = "Start AMCL or SLAM, and give AMCL its initial pose."


def check_tf(facts: Facts) -> Iterator[Finding]:
    """A chain of frames from the map to the robot."""
    frames, episodes = facts.heard.frames, facts.heard.episodes
    if not frames.reaches_map:
        yield _broken_chain(facts)
        return
    chain = " -> ".join(reversed(frames.chain))
    if frames.map_frame not in frames.chain:
        chain += f", and {frames.map_frame} on another branch"
    if text := facts.contradiction(Flag.localisation_two_publishers):
        is_placed = frames.has_estimate or frames.truth_is_placed
        yield (warning if is_placed else failure)(
            f"{chain}. {text}",
            f"Let one node publish {frames.map_frame} -> {frames.odom_frame}: stop the second "
            "localiser, or the static transform that stands in for one.",
        )
    elif _is_unheard(facts.settings.base_frame, facts):
        yield failure(
            f"Nothing publishes the frame {frames.base_frame}, so the robot has no pose.",
            "Correct --base-frame, or start robot_state_publisher and record tf_static.",
        )
    elif frames.pose_source == "amcl_pose":
        yield warning(
            f"{chain}, but by {facts.absolute(facts.settings.amcl_topic)}, not by TF. That pose "
            "lags by up to 0.25 m.",
            "Let AMCL broadcast its transform (tf_broadcast), and record tf and tf_static.",
        )
    elif frames.is_stale:
        yield warning(
            f"{chain}, but the transform to {frames.odom_frame} stopped over 5 s before the "
            f"odometry.{_tf2_says(facts)}",
            "Check that the localiser is running and gets scans.",
        )
    elif facts.tf2_objection and frames.pose_source == "tf":
        yield warning(
            f"{chain} serves for scoring, but not for Nav2 or RViz.{_tf2_says(facts)}",
            "Publish every link on TF, all on one clock.",
        )
    else:
        yield ok(chain + (", and tf2_ros agrees." if facts.tf2_objection == "" else "."))
    if lost := sum(Flag.no_map_frame.name in each.flags for each in episodes):
        yield warning(
            f"{count_of(lost, 'episode')} ended before the chain was complete.",
            "Localise the robot before its first goal.",
        )


def check_map(facts: Facts) -> Iterator[Finding]:
    """A map, with the robot on it."""
    grid, topic = facts.heard.grid or facts.map_file, facts.settings.map_topic
    if facts.settings.scene:
        yield ok(f"The scene {facts.settings.scene} gives the shortest path.")
        return
    if grid is None:
        where = f" on {facts.absolute(topic)}" if topic else ""
        other = "start map_server" if facts.graph else "record with `navmetrics record`"
        yield warning(
            f"There is no map{where}, so the shortest path and SPL are unknown.",
            f"Give its file with --map, name its topic with --map-topic, or {other}.",
        )
        return
    rows, columns = grid.cells.shape
    origin = facts.absolute(topic) if facts.heard.grid else facts.settings.map
    yield ok(f"{origin}: {columns} x {rows} cells of {grid.cell_m:g} m.")
    left, right, bottom, top = grid.extent
    if (at := facts.heard.frames.position) and not (
        left <= at[0] <= right and bottom <= at[1] <= top
    ):
        yield warning(
            f"The robot, at ({at[0]:.2f}, {at[1]:.2f}), is off the map.",
            "Use the map that the robot is localised on, and check its initial pose.",
        )


def check_ground_truth(facts: Facts) -> Iterator[Finding]:
    """If it is asked for: present, and tied to the map by TF or by a setting."""
    settings, frames = facts.settings, facts.heard.frames
    name = f"the frame {settings.ground_truth_frame}"
    if settings.ground_truth_topic:
        name = facts.absolute(settings.ground_truth_topic)
    elif not settings.ground_truth_frame:
        return
    if frames.truth_frame is None:
        yield failure(f"No ground truth came from {name}.", _other_truths(facts))
    elif not frames.truth_is_current:
        if facts.heard.odometry.count:
            episodes = facts.heard.episodes
            served = any(each.pose_source == "ground_truth" for each in episodes)
            yield (warning if served else failure)(
                f"Ground truth from {name} does not reach to the time of the last odometry.",
                "Keep it running, at 10 Hz or more and on the odometry's clock.",
            )
    elif not frames.truth_is_placed:
        yield failure(
            f"Ground truth is in the frame {frames.truth_frame!r}, which nothing ties to "
            f"{frames.map_frame}. The two are never assumed to be the same.",
            "Give its origin on the map with --ground-truth-to-map X Y YAW (0 0 0 if they "
            "coincide), or publish that transform.",
        )
    elif frames.truth_apart_m is None:
        yield ok(f"From {name}.")
    else:
        text = f"From {name}, {frames.truth_apart_m:.2f} m from the robot's own estimate."
        fix = "Check --ground-truth-to-map and the robot's localisation."
        yield warning(text, fix) if frames.truth_apart_m > _FAR_M else ok(text)


def _is_unheard(frame: str, facts: Facts) -> bool:
    heard = {link.child for link in facts.heard.frames.links}
    heard |= {child for each in facts.heard.heard_odometry for _, child in each.frames}
    return bool(frame) and not heard & {frame, ""}


def _broken_chain(facts: Facts) -> Finding:
    frames = facts.heard.frames
    root, map_frame = frames.chain[-1], frames.map_frame
    missing = f"{map_frame} -> {root}"
    if root == frames.odom_frame:
        fix = _LOCALISE if facts.graph else "Record tf and tf_static while the robot is localised."
        unread = {name for name, _ in facts.topics if name.endswith("/tf")}
        if unread := unread.difference(facts.topics_in("tf")):
            fix += f" TF on {', '.join(sorted(unread))} is not read; check --namespace."
    elif frames.odom_frame in frames.chain:
        fix = f"If {root} is the map's frame, give --map-frame {root}. Else publish that link."
    else:
        missing = f"{frames.odom_frame} -> {root}"
        fix = "Start robot_state_publisher, and record tf_static. Or correct --base-frame."
        if not facts.heard.odometry.count:
            fix = "Start the node that publishes the robot's odometry and its transform."
    text = f"The link {missing} is missing, so the robot is not placed on the map."
    text += _tf2_says(facts)
    has_errors = any(each.ne_m is not None for each in facts.heard.episodes)
    if frames.truth_is_placed:
        return warning(f"{text} Ground truth serves alone.", fix)
    if root == frames.odom_frame and (facts.settings.goal or has_errors):
        return warning(f"{text} Positions are in {root}, and SPL is unknown.", fix)
    return failure(text, fix)


def _tf2_says(facts: Facts) -> str:
    return f' tf2_ros says: "{facts.tf2_objection}"' if facts.tf2_objection else ""


def _other_truths(facts: Facts) -> str:
    if facts.settings.ground_truth_topic:
        flag = "--ground-truth-topic"
        names = {name for name, kind in facts.topics if kind in (ODOMETRY, POSE_STAMPED)}
        names -= {*facts.topics_in("odom", "goal", "ground_truth")}
    else:
        flag = "--ground-truth-frame"
        names = {link.child for link in facts.heard.frames.links if not link.is_static}
    choices = f" There is {', '.join(sorted(names))}." if names else ""
    return f"Publish it, or correct {flag}.{choices}"
