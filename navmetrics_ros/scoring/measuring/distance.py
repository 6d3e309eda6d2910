"""The distance driven, p, from the best witness that the others do not contradict."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from navmetrics_ros.core.arrays import rows_where
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.borders import STILL_M, Moment, is_seen
from navmetrics_ros.scoring.tracking.contradictions import compare
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.track import Track
from navmetrics_ros.scoring.tracking.travel import measure_travel

_UNMOVED_M = 0.002
_NOISY_M = 0.005
_MOST_SHORTFALL = 0.02
_FAR = 0.2
_CORRECTION_M = 1.0
_LEAST_COMPARED = 0.5
"""A ratio that was seen over a smaller share of the drive may not hold for the rest."""
_SPEED_OVER_S = 0.5


@dataclass(frozen=True, eq=False)
class Distance:
    """A length, or the flags that say why there is none."""

    length_m: float | None
    flags: set[Flag] = field(default_factory=set)


def along(track: Track, start: Moment, end: Moment) -> Distance:
    """The length of one track, unless the robot may have gone over 2% further in its gaps."""
    if not (is_seen(track, start) and is_seen(track, end)):
        return Distance(None, {Flag.path_unseen})
    driven = track.cut(start.time_s, end.time_s)
    steps_s = driven.steps_s
    gaps = rows_where(steps_s > track.longest_usual_step_s)
    travel = measure_travel(driven.elapsed_s, driven.poses, breaks=gaps + 1)
    flags = {Flag.odometry_noisy} if travel.noise_m > _NOISY_M else set()
    if not len(gaps):
        return Distance(travel.length_m, flags)
    bridges_m = np.hypot(*(driven.poses[gaps + 1, :2] - driven.poses[gaps, :2]).T)
    # Some drivers fall silent at rest, and speak again after the robot's first step.
    next_m = np.hypot(
        *(driven.at(driven.elapsed_s[gaps + 1] + 0.1) - driven.poses[gaps + 1])[:, :2].T
    )
    # A robot that backs up and tries again also ends near where it was, but not at the very spot.
    moved = bridges_m > _UNMOVED_M + next_m + 3 * travel.noise_m
    if not moved.any():
        return Distance(travel.length_m, flags)
    # A bridge longer than the top speed allows shows that the top speed was never seen.
    doubt_m = np.abs(_top_speed(track) * steps_s[gaps] - bridges_m)[moved].sum()
    if doubt_m > _MOST_SHORTFALL * travel.length_m or np.isin(gaps + 1, travel.jumps).any():
        return Distance(None, {*flags, Flag.path_unseen})
    return Distance(travel.length_m, {*flags, Flag.odometry_gap})


def by_own_account(locator: Locator, start: Moment, end: Moment) -> Distance:
    """By odometry, checked against the localised track; by that alone if odometry is no use."""
    own, localised = locator.odometry.track(), _localised(locator)
    if own is None:
        return along(localised, start, end) if localised else Distance(None, {Flag.no_odometry})
    distance = along(own, start, end)
    if localised is None:
        undecided = Flag.odometry_disagrees in locator.odometry.faults
        return Distance(None) if undecided else distance
    both = compare(own, localised, start.time_s, end.time_s)
    if not both.differs_by(_FAR):
        return distance
    if both.one_m.sum() < STILL_M and not len(localised.cut(start.time_s, end.time_s).jumps):
        distance = along(localised, start, end)
        return Distance(distance.length_m, {*distance.flags, Flag.odometry_frozen})
    # Corrections that come in fits may as well be the localiser's fault, and small ones are.
    if not both.is_proportional and abs(both.one_m.sum() - both.other_m.sum()) < _CORRECTION_M:
        return distance
    own_m = distance.length_m
    is_scaled = both.is_proportional and both.one_m.sum() >= _LEAST_COMPARED * (own_m or 0.0)
    length_m = own_m * both.ratio if own_m is not None and is_scaled else None
    return Distance(length_m, {*distance.flags, Flag.odometry_disagrees})


def _localised(locator: Locator) -> Track | None:
    track = locator.believed_track
    if track is None or (locator.believed_source == "odom" and locator.odometry.sources):
        return None
    poses = locator.believed(track.elapsed_s)
    return None if poses is None else replace(track, poses=poses)


def _top_speed(track: Track) -> float:
    """The fastest that the robot was seen to go, over half a second without a gap or a jump."""
    ends = track.elapsed_s.searchsorted(track.elapsed_s + _SPEED_OVER_S)
    breaks = np.zeros(len(track), bool)
    breaks[track.gaps] = breaks[track.jumps] = True
    pieces, rows = breaks.cumsum(), np.flatnonzero(ends < len(track))
    rows = rows[pieces[rows] == pieces[ends[rows]]]
    moved_m = np.hypot(*(track.poses[ends[rows], :2] - track.poses[rows, :2]).T)
    return float((moved_m / (track.elapsed_s[ends[rows]] - track.elapsed_s[rows])).max(initial=0))
