"""A stretch of the history, with every stream's poses brought onto the one clock."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, median
from navmetrics_ros.scoring.tracking.history import History
from navmetrics_ros.scoring.tracking.series import NEVER
from navmetrics_ros.scoring.tracking.track import Track

_SKEW_S = 1.0
"""A stream whose stamps are mostly further than this from the clock has a clock of its own."""
_LOCALISER_BEHIND_S, _LOCALISER_AHEAD_S = 5.0, 15.0
"""Localisers date their answers back to the scan that they worked on, or ahead."""
_STRAY_S = 60.0
"""No backlog is this long."""

Frames = tuple[str, str]
"""A parent and its child."""
_Rows = dict[Frames, tuple[Ints, Floats]]


class Window:
    """What arrived between `start` (with its look-back) and `until`, short of any clock reset."""

    def __init__(self, history: History, start: int, until: int) -> None:
        self._history, self._epoch = history, -NEVER
        self.since, self.until = history.look_back(start), until
        for reset in history.resets.between(self.since, until, previous=True):
            if reset.arrival <= start:
                self._epoch = reset.arrival
            else:
                self.until = min(self.until, reset.arrival - 1)
        self.since = max(self.since, self._epoch)
        self.clock = history.clock.between(
            self.since, self.until, previous=self.since > self._epoch
        )
        self.skews_s: dict[str, float] = {}
        """How far ahead of the clock each stream is that was asked for and has its own."""
        self._rows: dict[tuple[str, str], _Rows] = {}

    def time_at(self, arrival: int) -> float:
        """The elapsed time of the newest tick received by then, or else of the first one after."""
        return float(self.clock.elapsed_s[self.clock.index_at(arrival)]) if len(self.clock) else 0.0

    def stamp_at(self, arrival: int) -> float | None:
        """That tick's stamp."""
        return float(self.clock.stamps_s[self.clock.index_at(arrival)]) if len(self.clock) else None

    def names(self, stream: str) -> list[str]:
        """The topics of the odometry stream, or the child frames of TF, that have been heard."""
        return [name for kind, name in self._history.poses if kind == stream]

    def rows(self, stream: str, name: str = "") -> _Rows:
        """The arrivals, and the stamps and poses, for each pair of frames; the newest pair first.

        What came before a reset of the clock serves only if it is static or nothing came after.
        """
        if (stream, name) not in self._rows:
            self._rows[stream, name] = self._find_rows(stream, name)
        return self._rows[stream, name]

    def _find_rows(self, stream: str, name: str) -> _Rows:
        found = {}
        for frames, series in self._history.poses.get((stream, name), {}).items():
            arrivals, rows = series.between(self.since, self.until, previous=True)
            if len(arrivals) > 1 and arrivals[0] < self._epoch and stream != "tf_static":
                arrivals, rows = arrivals[1:], rows[1:]
            if len(arrivals):
                found[frames] = arrivals, rows
        return dict(sorted(found.items(), key=lambda each: (-each[1][0][-1], each[0])))

    def track(self, label: str, arrivals: Ints, rows: Floats, *, corrects: bool = False) -> Track:
        """Rows in order of time. Poses that `correct` odometry count from their arrival at most."""
        stamps_s, times_s = self.times(label, arrivals, rows[:, 0], corrects=corrects)
        if corrects:
            return Track(arrivals, stamps_s, np.maximum.accumulate(times_s), rows[:, 1:])
        track = Track(arrivals, stamps_s, times_s, rows[:, 1:])
        return (
            track[times_s.argsort(kind="stable")] if np.count_nonzero(track.steps_s < 0) else track
        )

    def times(
        self, label: str, arrivals: Ints, stamps_s: Floats, *, corrects: bool = False
    ) -> tuple[Floats, Floats]:
        """The clock's stamp and elapsed time for each message of a stream.

        A message is timed by its own stamp if that is on the clock, and otherwise by its arrival.
        """
        clock = self.clock
        if not len(clock):
            return stamps_s, np.zeros(len(arrivals))
        ticks = before = clock.index_at(arrivals)
        lead_s = stamps_s - clock.stamps_s[before]
        if (most_s := np.abs(lead_s).max(initial=0)) > _SKEW_S:
            # The first message after a gap may come just ahead of the first tick.
            after = np.minimum(before + 1, len(clock) - 1)
            is_later = np.abs(stamps_s - clock.stamps_s[after]) + _SKEW_S < np.abs(lead_s)
            ticks = np.where(is_later, after, before)
            lead_s = stamps_s - clock.stamps_s[ticks]
        if not corrects and most_s <= _SKEW_S:
            return clock.stamps_s[ticks] + lead_s, clock.elapsed_s[ticks] + lead_s
        stray = np.abs(lead_s) > _STRAY_S
        if corrects:
            stray |= (lead_s > 0) | (lead_s < -_LOCALISER_BEHIND_S)
        is_near = corrects and most_s <= _LOCALISER_BEHIND_S
        if not is_near and (skew_s := self._skew_s(arrivals, lead_s, corrects=corrects)):
            self.skews_s[label], stray[:] = skew_s, True
        ticks, lead_s = np.where(stray, before, ticks), np.where(stray, 0.0, lead_s)
        if len(clock.gaps):
            in_gap = stray & np.isin(before + 1, clock.gaps)
            lead_s[in_gap] = self._into_gap_s(arrivals[in_gap], before[in_gap])
        times_s = clock.elapsed_s[ticks] + lead_s
        # What was forgotten before the clock's window is older than all of it.
        times_s[stray & (arrivals < min(self.since, clock.arrivals[0]))] -= _STRAY_S
        return clock.stamps_s[ticks] + lead_s, times_s

    def _into_gap_s(self, arrivals: Ints, before: Ints) -> Floats:
        """How long after the last tick these came, in proportion to the wait for the next."""
        ticks = self.clock.arrivals
        shares = np.maximum(arrivals - ticks[before], 0) / (ticks[before + 1] - ticks[before])
        return np.asarray(shares * self.clock.steps_s[before])

    def _skew_s(self, arrivals: Ints, lead_s: Floats, *, corrects: bool) -> float:
        """A stream's usual lead over the clock, if that shows a clock of its own, or else 0."""
        clock = self.clock
        judged = (arrivals >= max(self.since, clock.arrivals[0])) & (arrivals <= clock.arrivals[-1])
        usual_s = median(lead_s[judged]) if judged.any() else 0.0
        limit_s = max(_SKEW_S, clock.longest_usual_step_s)
        if corrects:
            limit_s = _LOCALISER_AHEAD_S if usual_s > 0 else _LOCALISER_BEHIND_S
        return usual_s if abs(usual_s) > limit_s else 0.0
