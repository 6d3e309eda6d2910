"""The distance driven, p, from the best witness that the others do not contradict."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from navmetrics_ros.core.arrays import as_complex, rows_where
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.borders import STILL_M, Moment, is_seen
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.contradictions import compare
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.track import GAP_S, Track
from navmetrics_ros.scoring.tracking.travel import measure_travel

_UNMOVED_M = 0.002
_NOISY_M = 0.005
_MOST_SHORTFALL = 0.02
_FAR = 0.2
_CORRECTION_M = 1.0
_MOST_BRIDGED = 0.5
"""With more of a drive unseen, the rest shows neither its top speed nor odometry's scale."""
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
    if (
        doubt_m > _MOST_SHORTFALL * travel.length_m
        or bridges_m[moved].sum() > _MOST_BRIDGED * travel.length_m
        or np.isin(gaps + 1, travel.jumps).any()
    ):
        return Distance(None, {*flags, Flag.path_unseen})
    return Distance(travel.length_m, {*flags, Flag.odometry_gap})


def by_truth(truth: Track, own: Track | None, start: Moment, end: Moment) -> Distance:
    """Odometry measures the gaps of ground truth, if it meets the truth again after each."""
    alone, driven = along(truth, start, end), truth.cut(start.time_s, end.time_s)
    if own is None or not len(rows := rows_where(driven.steps_s > GAP_S)):
        return alone
    firsts_s, lasts_s = driven.elapsed_s[rows], driven.elapsed_s[rows + 1]
    moves = rigid.compose(rigid.invert(own.at(firsts_s)), own.at(lasts_s))
    carried = as_complex(rigid.compose(driven.poses[rows], moves))
    bridged = measure_travel(driven.elapsed_s, driven.poses, breaks=rows + 1)
    if np.abs(carried - driven.points[rows + 1]).sum() > _MOST_SHORTFALL * bridged.length_m:
        has_gap = driven.longest_step_s > truth.longest_usual_step_s
        return Distance(None, {Flag.path_unseen}) if has_gap else alone
    length_m, flags = bridged.length_m, set[Flag]()
    for first_s, last_s, move in zip(firsts_s, lasts_s, as_complex(moves), strict=True):
        gap = along(own, Moment.exactly(first_s), Moment.exactly(last_s))
        if gap.length_m is None:
            return alone
        length_m += max(gap.length_m - float(abs(move)), 0.0)
        flags |= gap.flags - {Flag.odometry_noisy}
    return Distance(length_m, flags | (alone.flags & {Flag.odometry_noisy}))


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
    is_known = both.is_proportional and distance.length_m is not None
    length_m = (distance.length_m or 0.0) * both.ratio if is_known else None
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
