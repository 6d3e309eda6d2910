"""Measuring a span: everything about an episode that needs no search of the map."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from navmetrics_ros.arrays import Floats
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring import incidents, polylines, rigid
from navmetrics_ros.scoring.episode import Episode, episode_id
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.goals import Target, apart_m, find_target
from navmetrics_ros.scoring.history import SETTLE, History
from navmetrics_ros.scoring.locator import Locator
from navmetrics_ros.scoring.motion import Motion, measure_motion
from navmetrics_ros.scoring.observations import Plan, Pose
from navmetrics_ros.scoring.plans import measure_plans
from navmetrics_ros.scoring.span import Scene, Span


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
    start, end = span.start.arrival, span.end.arrival
    locator = scene.locator(start, end)
    # While TF stands in for odometry, the clock that applies the timeout stands still.
    deadline = scene.deadline_on(locator.track.between(span.start.pose, span.end.pose))
    if deadline and deadline.pose < span.end.pose and deadline.arrival < end:
        span = replace(span, end=deadline, end_reason="timeout", nav2_status=None, rest_s=0.0)
        return measure_trip(span, scene)
    motion = measure_motion(span, locator, settings)
    plans = history.plans.between(start + 1, end)
    late = _plan_just_after(history, end) if span.end_reason == "succeeded" else []
    target = find_target(span, plans or late, locator, history)
    flags = span.flags | motion.flags | target.flags

    fields = _whereabouts(motion, target, locator, flags)
    fields |= _timing(span, motion, settings.timeout)
    fields |= incidents.collisions(history, start, end, locator, flags)
    fields |= incidents.takeovers(history, start, end, motion.teleports, flags)
    fields |= incidents.avoidance(history, start, end)
    fields |= incidents.recoveries(history, start, end, span.goal_ids)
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
        plans=own.count,
        first_plan_m=polylines.length_m(own.first) if own.count else None,
        plan_deviation_m=own.deviation_m,
        flags=tuple(flag.name for flag in flags),
        **fields,
    )
    has_both = motion.true is not None and motion.believed is not None
    believed_start = rigid.to_planar(motion.believed, 0) if has_both else None
    return Trip(
        episode,
        locator.frame,
        start,
        end,
        grid,
        stops,
        believed_start,
        _driven(motion),
        motion.breaks,
        own.first,
    )


def _plan_just_after(history: History, end: int) -> list[Plan]:
    """A goal that is reached at once may have its only plan heard a moment after it."""
    later = history.statuses.between(end + 1, end + SETTLE)
    return history.plans.between(end + 1, later[0].arrival if later else end + SETTLE)[:1]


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
        "start": rigid.to_planar(poses, 0),
        "pose_source": "ground_truth" if has_truth else locator.believed_source,
        "path_length_odom_m": motion.odometry_length_m,
    }
    if not motion.complete:
        flags.add(Flag.no_pose)
        return fields
    fields["final"] = rigid.to_planar(poses, -1)
    if target.poses:
        goal = target.poses[-1]
        fields["ne_m"] = apart_m(fields["final"], goal)
        fields["closest_approach_m"] = min(
            float(polylines.distances_to_path(np.array([goal[:2]]), piece)[0])
            for piece in np.split(poses[:, :2], [row for row in motion.breaks if row])
        )
        if has_truth and (believed := rigid.to_planar(motion.believed, -1)):
            fields["ne_estimated_m"] = apart_m(believed, goal)
    return fields


def _timing(span: Span, motion: Motion, timeout_s: float) -> dict[str, Any]:
    if motion.samples is None:
        return {}
    duration_s = float(motion.samples.elapsed_s[-1] - motion.samples.elapsed_s[0])
    if span.end_reason == "timeout" and duration_s > timeout_s - 1:
        # The last pose comes a little before the limit.
        duration_s = timeout_s
    return {
        "start_time": float(motion.samples.stamps_s[0]),
        "duration_s": max(0.0, duration_s - span.rest_s) if motion.complete else None,
    }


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
