"""Measuring a span: everything about an episode that needs no search of the map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from navmetrics_ros.arrays import Floats
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring import polylines, rigid, signals
from navmetrics_ros.scoring.episode import Episode, episode_id
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.goals import Target, apart_m, find_target
from navmetrics_ros.scoring.history import SETTLE, History
from navmetrics_ros.scoring.locator import Locator
from navmetrics_ros.scoring.motion import Motion, measure_motion
from navmetrics_ros.scoring.observations import Pose, Signal
from navmetrics_ros.scoring.plans import measure_plans
from navmetrics_ros.scoring.span import Scene, Span

_SETTLING_IN_S = 0.5
"""An initial pose this soon after the start was sent for the start."""


@dataclass(frozen=True, eq=False)
class Trip:
    """An episode that still lacks its shortest path and the scores."""

    episode: Episode
    frame: str
    start_arrival: int
    end_arrival: int
    grid: Grid | None
    stops: Floats | None
    """Start, poses on the way and goal, if all are known on the map: one x, y row each."""
    believed_start: Pose | None
    """With ground truth, where the robot took itself to start."""
    driven: Floats
    breaks: tuple[int, ...]
    first_plan: Floats


def measure_trip(span: Span, scene: Scene) -> Trip:
    """Measure a span that has ended."""
    assert span.end is not None
    history, settings = scene.history, scene.settings
    locator = scene.locator(span.start.arrival, span.end.arrival)
    motion = measure_motion(span, locator, settings)
    plans = history.plans.between(span.start.arrival + 1, span.end.arrival)
    target = find_target(span, plans or _plans_just_after(span, history), locator, history)
    flags = span.flags | motion.flags | target.flags

    fields = _whereabouts(motion, target, locator, flags)
    fields |= _timing(span, motion, settings.timeout)
    fields |= _collisions(span, history, locator, flags)
    fields |= _incidents(span, history, motion, flags)
    arrivals = motion.samples.arrivals if motion.samples else np.empty(0, np.int64)
    own = measure_plans(plans, target, locator, arrivals, motion.believed)
    grid = span.grid if locator.frame == locator.map_frame else None
    stops = _stops(fields.get("start"), target, grid, flags)
    trial = span.goals.get("topic")
    episode = Episode(
        episode_id=episode_id(span.identity),
        goal_id=span.goal_ids[0] if span.goal_ids else None,
        labels={**span.labels, **(trial.labels if trial else {})},
        end_reason=span.end_reason,
        nav2_status=span.nav2_status,
        timed_out=span.end_reason == "timeout",
        goal=target.poses[-1] if target.poses else None,
        goal_source=target.source,
        path_length_m=motion.length_m,
        jumps=motion.jumps,
        recoveries=_recoveries(span, history),
        plans=own.count,
        first_plan_m=polylines.length_m(own.first) if own.count else None,
        plan_deviation_m=own.deviation_m,
        flags=tuple(flag.name for flag in flags),
        **fields,
    )
    has_both = motion.true is not None and motion.believed is not None
    believed_start = _pose(motion.believed, 0) if has_both else None
    return Trip(
        episode,
        locator.frame,
        span.start.arrival,
        span.end.arrival,
        grid,
        stops,
        believed_start,
        _driven(motion),
        motion.breaks,
        own.first,
    )


def _plans_just_after(span: Span, history: History) -> list[Any]:
    """A goal that is over at once may have its only plan heard a moment outside it."""
    assert span.end is not None
    if span.end_reason != "succeeded":
        return []
    until = min(
        [span.end.arrival + SETTLE]
        + [
            s.arrival
            for s in history.statuses.between(span.end.arrival + 1, span.end.arrival + SETTLE)
        ]
    )
    return history.plans.between(span.end.arrival + 1, until)[:1]


def _pose(poses: Floats | None, row: int) -> Pose | None:
    if poses is None:
        return None
    return float(poses[row, 0]), float(poses[row, 1]), float(rigid.yaws(poses[[row]])[0])


def _whereabouts(
    motion: Motion, target: Target, locator: Locator, flags: set[Flag]
) -> dict[str, Any]:
    poses, has_truth = motion.best, motion.true is not None
    if poses is None or motion.samples is None:
        flags.add(Flag.no_pose)
        return {}
    if locator.frame != locator.map_frame:
        flags.add(Flag.no_map_frame)
    elif not has_truth and locator.is_localisation_stale(float(motion.samples.stamps_s[-1])):
        flags.add(Flag.localisation_stale)
    fields: dict[str, Any] = {
        "start": _pose(poses, 0),
        "pose_source": "ground_truth" if has_truth else locator.believed_source,
        "path_length_odom_m": motion.odometry_length_m,
    }
    if not motion.complete:
        flags.add(Flag.no_pose)
        return fields
    fields["final"] = _pose(poses, -1)
    if target.poses:
        goal = target.poses[-1]
        fields["ne_m"] = apart_m(fields["final"], goal)
        fields["closest_approach_m"] = min(
            float(polylines.distances_to_path(np.array([goal[:2]]), piece)[0])
            for piece in np.split(poses[:, :2], [row for row in motion.breaks if row])
        )
        if has_truth and (believed := _pose(motion.believed, -1)):
            fields["ne_estimated_m"] = apart_m(believed, goal)
    return fields


def _timing(span: Span, motion: Motion, timeout_s: float) -> dict[str, Any]:
    if motion.samples is None:
        return {}
    duration_s = float(motion.samples.elapsed_s[-1] - motion.samples.elapsed_s[0])
    assert span.end is not None
    if (
        span.end_reason == "timeout"
        and span.end.pose < span.end.arrival
        and duration_s > timeout_s - 1
    ):
        duration_s = timeout_s
    return {
        "start_time": float(motion.samples.stamps_s[0]),
        "duration_s": max(0.0, duration_s - span.rest_s) if motion.complete else None,
    }


def _collisions(span: Span, history: History, locator: Locator, flags: set[Flag]) -> dict[str, Any]:
    assert span.end is not None
    kind = next(
        (k for k in ("contact", "scan_contact") if history.has(k, span.end.arrival + SETTLE)), None
    )
    if kind is None:
        flags.add(Flag.no_contact_sensor)
        return {}
    if kind == "scan_contact":
        flags.add(Flag.collisions_estimated)
    touches = signals.events_begun(history, kind, span.start.arrival, span.end.arrival)
    faults = signals.readings(
        history, ("unreadable_contact",), span.start.arrival, span.end.arrival
    )
    if signals.active_during(faults, span.start.arrival):
        flags.add(Flag.contact_unreadable)
        if not touches:
            return {}
    stamps_s = np.array([locator.stamp_at(touch.arrival) for touch in touches])
    places = locator.best(stamps_s) if touches else None
    events = tuple(
        {
            "time": float(stamps_s[row]) if len(locator.track) else None,
            "x": None if places is None else float(places[row, 0]),
            "y": None if places is None else float(places[row, 1]),
            "sensor": touch.sensor,
        }
        for row, touch in enumerate(touches)
    )
    return {"collisions": len(events), "collision_events": events}


def _incidents(span: Span, history: History, motion: Motion, flags: set[Flag]) -> dict[str, Any]:
    assert span.end is not None
    start, end, elapsed_at = span.start.arrival, span.end.arrival, history.odometry.elapsed_at
    by_hand = signals.active_during(
        signals.readings(history, ("teleop", "estop"), start, end), start
    )
    relocalised = [
        signal
        for signal in signals.readings(history, ("initialpose",), start, end)
        if elapsed_at(signal.arrival) - elapsed_at(start) > _SETTLING_IN_S
    ]
    carried = [Signal(arrival, "teleop", "teleport") for arrival in motion.teleports]
    causes = {
        Flag.takeover: [signal for signal in by_hand if signal.on],
        Flag.relocalised: relocalised,
        Flag.teleport: carried,
    }
    flags.update(flag for flag, found in causes.items() if found)
    fields = {"takeovers": len(signals.onsets(history, by_hand + relocalised + carried))}
    if history.has("collision_monitor", end + SETTLE):
        fields["avoidance_events"] = len(signals.events_begun(history, "avoidance", start, end))
        fields["sensor_faults"] = len(signals.events_begun(history, "sensor_fault", start, end))
    return fields


def _recoveries(span: Span, history: History) -> int | None:
    assert span.end is not None
    counts = [
        series.between(span.start.arrival, span.end.arrival + SETTLE)[1]
        for goal_id in span.goal_ids
        if (series := history.feedback.get(goal_id))
    ]
    lasts = [int(rows[-1, 0]) for rows in counts if len(rows)]
    return sum(lasts) if lasts else None


def _stops(
    start: Pose | None, target: Target, grid: Grid | None, flags: set[Flag]
) -> Floats | None:
    if grid is None:
        flags.add(Flag.no_map)
    if not target.complete:
        flags.add(Flag.waypoints_unknown)
    if grid is None or start is None or not target.poses or not target.complete:
        return None
    return np.array([pose[:2] for pose in (start, *target.poses)])


def _driven(motion: Motion) -> Floats:
    if motion.samples is None or motion.best is None:
        return np.empty((0, 3))
    elapsed_s = motion.samples.elapsed_s
    return np.column_stack((elapsed_s - elapsed_s[0], motion.best[:, :2]))
