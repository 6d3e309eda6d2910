"""Measuring a span: everything about an episode that needs no search of the map."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode, Pose, episode_id
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import ASSUMED_RADIUS_M
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.goals import (
    Target,
    apart_m,
    error_m,
    find_target,
    own_plans,
)
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring import approach, incidents
from navmetrics_ros.scoring.measuring.border_scans import BorderScans, border_scans
from navmetrics_ros.scoring.measuring.diagnosis import Evidence, gather
from navmetrics_ros.scoring.measuring.motion import Motion, measure_motion
from navmetrics_ros.scoring.measuring.plans import measure_plans
from navmetrics_ros.scoring.measuring.scan_check import checked_stops
from navmetrics_ros.scoring.observations import Plan
from navmetrics_ros.scoring.tracking import polylines, rigid
from navmetrics_ros.scoring.tracking.history import SETTLE, History
from navmetrics_ros.scoring.tracking.locator import Locator

_REST_S = 2.0


@dataclass(frozen=True, eq=False)
class Trip:
    """An episode that still lacks its shortest path and the scores."""

    episode: Episode
    frame: str
    start_arrival: int
    end_arrival: int
    grid: Grid | None
    unchecked_stops: Floats | None
    """Start, poses on the way and goal, if all are known on the map: one x, y row each."""
    believed_start: Pose | None
    """With ground truth or the laser's word, where the robot took itself to start."""
    driven: Floats
    breaks: tuple[int, ...]
    first_plan: Floats
    keepout: Grid | None = None
    radius_is_assumed: bool = False
    goals: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """One x, y, height row for each goal that will do; a height that was not given is NaN."""
    heights_m: Floats | None = None
    """One for each row of `driven`."""
    in_scene: bool = False
    """Whether it is placed in the scene of the settings, and so on no grid."""
    scans: BorderScans | None = None
    evidence: Evidence | None = None

    @property
    def stops(self) -> Floats | None:
        """The stops, from where the laser puts the start. The first call matches a scan."""
        return checked_stops(self.unchecked_stops, self.scans)


def measure_trip(span: Span, conditions: Conditions, locator: Locator) -> Trip:
    """Measure a span that has ended."""
    assert span.end is not None
    history, settings = conditions.history, conditions.settings
    start, end = span.start.arrival, span.end.arrival
    motion = measure_motion(span, locator, settings)
    plans = history.plans.between(start + 1, end)
    is_prompt = span.end_reason == "succeeded" and not span.is_outrun
    late = _plan_just_after(history, end) if is_prompt else []
    plans = own_plans(plans, locator)
    target = find_target(span, plans or own_plans(late, locator), locator, history)
    if motion.best is not None:
        target = target.nearest_to(motion.best[-1].tolist())
    flags = {*span.flags, *motion.flags, *target.flags}
    if span.end_reason == "interrupted" and Flag.end_unseen in flags:
        flags.add(Flag.cut_off)
    elif Flag.cut_off in flags and _rests_at_the_goal(motion, target, settings.success_radius):
        flags.remove(Flag.cut_off)
        motion.duration_s = None
    is_unfinished = span.action == "navigate_through_poses" and span.nav2_status != "succeeded"
    if is_unfinished and Flag.cut_off not in flags:
        flags.add(Flag.route_unfinished)

    fields = _whereabouts(motion, target, locator, flags)
    fields |= _timing(span, motion, settings.timeout)
    fields |= incidents.collisions(history, start, end, locator, flags)
    fields |= incidents.takeovers(history, start, end, motion.teleports, flags)
    fields |= incidents.avoidance(history, start, end)
    fields |= incidents.recoveries(history, start, end, span)
    arrivals = motion.samples.arrivals if motion.samples else np.empty(0, np.int64)
    own = measure_plans(plans, target, locator, arrivals, motion.believed)
    is_placed = locator.frame == locator.map_frame
    in_scene = is_placed and bool(settings.scene)
    grid = span.grid if is_placed and not in_scene else None
    stops = _stops(fields.get("start"), target, in_scene or grid is not None, flags)
    episode = _bare_episode(span, conditions).changed(
        goal=target.poses[-1] if target.poses else None,
        goal_height_m=target.height_m,
        goal_source=target.source,
        path_length_m=motion.length_m,
        jumps=motion.jumps,
        plans=own.count,
        first_plan_m=polylines.length_m(own.first) if own.count else None,
        plan_deviation_m=own.deviation_m,
        flags=tuple(flag.name for flag in flags),
        **fields,
    )
    has_both = motion.true is not None and motion.believed_ends[0]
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
        span.keepout,
        radius_is_assumed=settings.robot_radius is None and conditions.radius_m is None,
        goals=target.goals,
        heights_m=None if motion.best is None else motion.best[:, 2].copy(),
        in_scene=in_scene,
        scans=border_scans(span, conditions, locator, motion),
        evidence=gather(span, conditions, locator, motion),
    )


def bare_trip(span: Span, conditions: Conditions, *flags: Flag) -> Trip:
    """What is known of a span without measuring anything."""
    assert span.end is not None
    episode = _bare_episode(span, conditions).changed(flags=tuple(flag.name for flag in flags))
    start, end = span.start.arrival, span.end.arrival
    return Trip(
        episode,
        conditions.map_frame,
        start,
        end,
        None,
        None,
        None,
        np.empty((0, 3)),
        (),
        np.empty((0, 2)),
    )


def _bare_episode(span: Span, conditions: Conditions) -> Episode:
    settings, trial = conditions.settings, span.goals.get("topic")
    radii_m = (settings.robot_radius, conditions.radius_m, ASSUMED_RADIUS_M)
    return Episode(
        episode_id=episode_id(span.identity),
        goal_id=next(iter(span.known_ids), None),
        labels={**span.labels, **(trial.labels if trial else {})},
        end_reason=span.end_reason,
        nav2_status=span.nav2_status,
        timed_out=span.end_reason == "timeout",
        robot_radius=next(each for each in radii_m if each is not None),
        max_speed=settings.max_speed or conditions.max_speed,
    )


def _rests_at_the_goal(motion: Motion, target: Target, radius_m: float) -> bool:
    """Then only the verdict is missing, and with it the duration."""
    if motion.samples is None or motion.best is None or not target.poses:
        return False
    # There is a sample every 5 cm, so a long last step is a rest.
    is_still = motion.samples.elapsed_s[-1] - motion.samples.elapsed_s[-2] > _REST_S
    return is_still and error_m(motion.best[-1].tolist(), target) < radius_m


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
    elif not has_truth and locator.is_localisation_stale(float(motion.samples.elapsed_s[-1])):
        flags.add(Flag.localisation_stale)
    fields: dict[str, Any] = {
        "pose_source": "ground_truth" if has_truth else locator.believed_source,
        "path_length_odom_m": motion.odometry_length_m,
    }
    if flags.isdisjoint({Flag.start_unseen, Flag.start_missed}):
        fields |= {"start": rigid.to_planar(poses, 0), "start_height_m": float(poses[0, 2])}
    if not flags.isdisjoint({Flag.end_unseen, Flag.cut_off}):
        return fields
    fields |= {"final": rigid.to_planar(poses, -1), "final_height_m": float(poses[-1, 2])}
    believed = motion.believed if has_truth and motion.believed_ends[1] else None
    if believed is not None:
        fields["final_estimated"] = rigid.to_planar(believed, -1)
        fields["localisation_error_m"] = apart_m(fields["final"], fields["final_estimated"])
    if target.poses:
        fields["ne_m"] = error_m(poses[-1].tolist(), target)
        fields["closest_approach_m"] = approach.closest_m(poses[:, :3], motion.breaks, target.goals)
        if believed is not None:
            fields["ne_estimated_m"] = error_m(believed[-1].tolist(), target)
    return fields


def _timing(span: Span, motion: Motion, timeout_s: float) -> dict[str, Any]:
    if motion.samples is None:
        return {}
    duration_s = motion.duration_s
    if span.end_reason == "timeout" and (duration_s or 0) > timeout_s - 1:
        # The last pose comes a little before the limit.
        duration_s = timeout_s
    return {
        "start_time": float(motion.samples.stamps_s[0]),
        "duration_s": None if duration_s is None else max(0.0, duration_s - span.rest_s),
    }


def _stops(start: Pose | None, target: Target, has_map: bool, flags: set[Flag]) -> Floats | None:
    if not has_map:
        flags.add(Flag.no_map)
    if not target.complete:
        flags.add(Flag.waypoints_unknown)
    if not has_map or start is None or not target.poses or not target.complete:
        return None
    return np.array([pose[:2] for pose in (start, *target.poses)])


def _driven(motion: Motion) -> Floats:
    if motion.samples is None or motion.best is None:
        return np.empty((0, 3))
    elapsed_s = motion.samples.elapsed_s
    return np.column_stack((elapsed_s - elapsed_s[0], motion.best[:, :2]))
