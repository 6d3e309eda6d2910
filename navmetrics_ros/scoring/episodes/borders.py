"""The ends of an episode: when they were, and whether anybody saw where the robot was then."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import rows_where, steps
from navmetrics_ros.scoring.tracking.history import SETTLE, History
from navmetrics_ros.scoring.tracking.series import SECOND
from navmetrics_ros.scoring.tracking.track import GAP_S, Track

STILL_M = 0.025
"""A robot that is this near to where it was before a gap did not move during it."""
USABLE_STAMP_S = 0.6
FRESH = SECOND // 10
"""A pose that is no older than this is the pose at a border."""

_BACKLOG = 3 * SECOND // 2
"""What arrives this soon after a gap may have been held up with the poses."""
_OUTAGE_S = 1.0


@dataclass(frozen=True)
class Border:
    """One end of an episode."""

    arrival: int
    """Events are assigned by this."""
    pose: int
    """Poses are assigned by this: the arrival of the pose on the border, where there is one."""
    stamp_s: float = 0.0
    """The sender's own account of when it was, on a clock that may not be ours."""
    after: int | None = None
    """If the news is known to have come late: an arrival before which it cannot have happened."""


@dataclass(frozen=True)
class Moment:
    """An elapsed time, or the range in which it lies with the best guess."""

    time_s: float
    earliest_s: float
    latest_s: float

    @classmethod
    def exactly(cls, time_s: float) -> Moment:
        """A time that is known."""
        return cls(time_s, time_s, time_s)

    @property
    def is_exact(self) -> bool:
        """Whether a duration may be taken from it."""
        return self.latest_s - self.earliest_s <= GAP_S


def start_border(history: History, arrival: int, stamp_s: float = 0.0) -> Border:
    """At the pose that bears the event's stamp, if there is one, else at its arrival."""
    since = history.look_back(arrival)
    for reset in history.resets.between(since, arrival):
        since = reset.arrival
    track = history.clock.between(since, arrival + SETTLE)
    if len(track) and track.arrivals[0] <= arrival and stamp_s:
        row = int(track.index_at(arrival))
        early_s = track.stamps_s[row] - stamp_s
        off_s = np.abs(track.elapsed_s - (track.elapsed_s[row] - early_s))
        nearest = int(off_s.argmin())
        if abs(early_s) <= USABLE_STAMP_S and off_s[nearest] <= FRESH / SECOND:
            pose = int(track.arrivals[nearest])
            return Border(pose if nearest < row else arrival, pose, stamp_s)
    return Border(arrival, arrival, stamp_s)


def at_its_stamp(history: History, border: Border) -> Border:
    """A border of which the news came late, moved back to the pose that bears its stamp."""
    if border.after is None or not border.stamp_s:
        return border
    since = max(border.after, history.look_back(border.arrival))
    track = history.clock.between(since, border.arrival, previous=True)
    off_s = np.abs(track.stamps_s - border.stamp_s)
    if not len(track) or off_s.min() > FRESH / SECOND:
        return border
    arrival = int(track.arrivals[off_s.argmin()])
    return Border(arrival, arrival)


def deadline(history: History, start: Border, timeout_s: float, until: int) -> Border | None:
    """Where an episode reached the timeout, if it did by then."""
    track = history.clock.between(start.pose, until, previous=True)
    if not len(track):
        return None
    if track.elapsed_s[-1] - track.elapsed_s[0] < timeout_s - 1e-6:
        return None
    limit_s = moment_of(Border(start.pose, start.pose), track[:2]).time_s + timeout_s
    if track.elapsed_s[-1] < limit_s - 1e-6:
        return None
    reached = track.elapsed_s.searchsorted(limit_s - 1e-6)
    within = reached if track.elapsed_s[reached] <= limit_s + 1e-6 else reached - 1
    steps = slice(max(within, 0), reached + 1)
    late = np.interp(
        limit_s, track.elapsed_s[steps], track.arrivals[steps] - track.arrivals[within]
    )
    return Border(int(track.arrivals[reached]), int(track.arrivals[within]) + int(late))


def moment_of(border: Border, clock: Track) -> Moment:
    """When a border was: by its arrival among the ticks, unless it may have been held up."""
    times_s, row = clock.elapsed_s, int(clock.index_at(border.pose))
    age = border.pose - int(clock.arrivals[row])
    now_s = latest_s = float(times_s[row])
    if age > FRESH and row + 1 < len(clock):
        now_s = latest_s = float(
            np.interp(age, clock.arrivals[row:][:2] - clock.arrivals[row], times_s[row:][:2])
        )
    elif age > FRESH:
        # The ticks have stopped. Time has gone on as arrivals tell, if the clock runs as they do.
        latest_s += age / SECOND
    elif age < -FRESH:
        return Moment(now_s, now_s + age / SECOND, now_s)
    earliest_s = _held_up_since(border, clock)
    if earliest_s is None:
        return Moment(now_s, now_s, latest_s)
    newest = int(clock.index_at(border.arrival + SETTLE))
    stamped_s = float(border.stamp_s + times_s[newest] - clock.stamps_s[newest])
    since_s = max(earliest_s, times_s[0]) - USABLE_STAMP_S
    if border.stamp_s and since_s <= stamped_s <= latest_s + USABLE_STAMP_S:
        return Moment.exactly(stamped_s)
    return Moment(now_s, earliest_s, latest_s)


def _held_up_since(border: Border, clock: Track) -> float | None:
    """The earliest that it can have been, if it came late or with poses that had been missing."""
    first, last = clock.index_at(np.array([-_BACKLOG, SETTLE]) + border.arrival).tolist()
    near, times_s = clock[first : last + 1], []
    for row in rows_where(steps(near.elapsed_s) > _OUTAGE_S).tolist():
        is_unusual = near.elapsed_s[row + 1] - near.elapsed_s[row] > clock.longest_usual_step_s
        if is_unusual and math.dist(*near.poses[row : row + 2, :2]) > _still_m(near):
            times_s.append(float(near.elapsed_s[row]))
    if border.after is not None:
        after_s = float(clock.elapsed_s[clock.index_at(border.after)])
        times_s.append(-math.inf if border.after < clock.arrivals[0] else after_s)
    return min(times_s, default=None)


def is_seen(track: Track, moment: Moment) -> bool:
    """Whether the track tells where the robot was at that moment, to a few centimetres."""
    times_s, usual_s = track.elapsed_s, track.longest_usual_step_s
    first = int(times_s.searchsorted(moment.earliest_s + 1e-6)) - 1
    last = int(times_s.searchsorted(moment.latest_s - 1e-6))
    if first < 0 and not _holds_for(track[:10], times_s[0] - moment.earliest_s, track.holds_s):
        return False
    if last == len(track) and not _holds_for(
        track[-10:], moment.latest_s - times_s[-1], track.holds_s
    ):
        return False
    around = slice(max(min(first, last), 0), last + 1)
    if moment.latest_s == moment.earliest_s and times_s[around][-1] - times_s[around][0] <= usual_s:
        return True
    spread_m = np.abs(track.points[around] - track.points[around.start]).max()
    return bool(spread_m <= _still_m(track[last : last + 2]))


def _still_m(track: Track) -> float:
    """A driver that is silent at rest speaks again only after the robot's first step."""
    steps_m = np.hypot(*np.diff(track.poses[-2:, :2], axis=0).T)
    return STILL_M + float(steps_m.sum()) * (
        np.ptp(track.elapsed_s[-2:]) < 0.15 if len(track) else 0
    )


def _holds_for(track: Track, beyond_s: float, surely_s: float) -> bool:
    """Whether a track's first or last pose may stand for one this far beyond it."""
    pace = math.dist(*track.poses[[0, -1], :2]) / max(float(np.ptp(track.elapsed_s)), 1e-6)
    return beyond_s <= surely_s or (beyond_s <= 2 * _OUTAGE_S and pace * beyond_s <= STILL_M)
