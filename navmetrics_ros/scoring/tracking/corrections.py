"""Whether a dropout may have hidden a correction of the localiser."""

from __future__ import annotations

import math

import numpy as np

from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.track import Track

_LAG_S = 0.5
"""A localiser may answer this long after the motion that it corrects."""
_REST_M, _REST_RAD = 0.01, 0.02
_CONSTANT = 1e-6


def missed_correction_m(corrections: Track, own: Track, first_s: float, last_s: float) -> float:
    """How far the localiser moved the robot across a dropout that reaches into these times.

    It is infinite if the localiser was at work as the dropout began, and is not heard again.
    """
    times_s = corrections.elapsed_s
    first, last = times_s.searchsorted((first_s, last_s), "right").tolist()
    rows = [max(first - 1, 0), min(last, len(times_s) - 1)]
    since_s, until_s = times_s[rows].tolist()
    if last == len(times_s) and _fall_silent_together(corrections, own, last_s):
        has_corrected = np.ptp(corrections.poses, axis=0).max() > _CONSTANT
        if has_corrected and not _rests(own, until_s - _LAG_S, last_s):
            return math.inf
    is_heard = own.elapsed_s[0] <= since_s and until_s <= own.elapsed_s[-1] and not len(own.gaps)
    if is_heard or own.cut(since_s, until_s).longest_step_s <= own.longest_usual_step_s:
        return 0.0
    before, after = rigid.compose(corrections.poses[rows], own.at(np.array([last_s])))
    return math.dist(before[:2], after[:2])


def _fall_silent_together(corrections: Track, own: Track, last_s: float) -> bool:
    """Whether odometry too broke off before `last_s`, as the last correction was heard."""
    heard_s = corrections.elapsed_s[-1]
    starts_s = own.elapsed_s[[*(own.gaps - 1), -1]]
    ends_s = np.append(own.elapsed_s[own.gaps], np.inf)
    is_then = (ends_s > heard_s) & (starts_s < heard_s + corrections.longest_usual_step_s)
    return bool((is_then & (starts_s + own.holds_s < last_s)).any())


def _rests(own: Track, first_s: float, last_s: float) -> bool:
    """Localisers correct only while the robot drives or turns."""
    seen_s = own.elapsed_s[max(int(own.elapsed_s.searchsorted(last_s, "right")) - 1, 0)]
    near = own.cut(min(first_s, seen_s - _LAG_S), last_s)
    headings = np.exp(1j * rigid.yaws(near.poses))
    return bool(
        np.abs(near.points - near.points[0]).max() < _REST_M
        and np.abs(headings - headings[0]).max() < _REST_RAD
    )
