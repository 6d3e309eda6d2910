"""A stretch of the history, with every stream's poses brought onto the one clock."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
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

    def time_at(self, arrival: int) -> float:
        """The elapsed time of the newest tick received by then, or else of the first one after."""
        return float(self.clock.elapsed_s[self.clock.index_at(arrival)]) if len(self.clock) else 0.0

    def stamp_at(self, arrival: int) -> float | None:
        """That tick's stamp."""
        return float(self.clock.stamps_s[self.clock.index_at(arrival)]) if len(self.clock) else None

    def names(self, stream: str) -> list[str]:
        """The topics of the odometry stream, or the child frames of TF, that have been heard."""
        return [name for kind, name in self._history.poses if kind == stream]

    def rows(self, stream: str, name: str = "") -> dict[Frames, tuple[Ints, Floats]]:
        """The arrivals, and the stamps and poses, for each pair of frames; the newest pair first.

        What came before a reset of the clock serves only if it is static or nothing came after.
        """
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
        return track[times_s.argsort(kind="stable")] if (np.diff(times_s) < 0).any() else track

    def times(
        self, label: str, arrivals: Ints, stamps_s: Floats, *, corrects: bool = False
    ) -> tuple[Floats, Floats]:
        """The clock's stamp and elapsed time for each message of a stream.

        A message is timed by its own stamp if that is on the clock, and otherwise by its arrival.
        """
        clock = self.clock
        if not len(clock):
            return stamps_s, np.zeros(len(arrivals))
        before = clock.index_at(arrivals)
        after = np.minimum(before + 1, len(clock) - 1)
        leads_s = stamps_s - clock.stamps_s[before], stamps_s - clock.stamps_s[after]
        # The first message after a gap may come just ahead of the first tick.
        later = np.abs(leads_s[1]) + _SKEW_S < np.abs(leads_s[0])
        ticks, lead_s = np.where(later, after, before), np.where(later, leads_s[1], leads_s[0])
        judged = (arrivals >= max(self.since, clock.arrivals[0])) & (arrivals <= clock.arrivals[-1])
        usual_s = float(np.median(lead_s[judged])) if judged.any() else 0.0
        limit_s = max(_SKEW_S, clock.longest_usual_step_s)
        if corrects:
            limit_s = _LOCALISER_AHEAD_S if usual_s > 0 else _LOCALISER_BEHIND_S
        stray = np.abs(lead_s) > _STRAY_S
        if abs(usual_s) > limit_s:
            self.skews_s[label], stray = usual_s, np.ones(len(arrivals), bool)
        if corrects:
            stray |= (lead_s > 0) | (lead_s < -_LOCALISER_BEHIND_S)
        ticks, lead_s = np.where(stray, before, ticks), np.where(stray, 0.0, lead_s)
        times_s = clock.elapsed_s[ticks] + lead_s
        # What was forgotten before the clock's window is older than all of it.
        times_s[stray & (arrivals < min(self.since, clock.arrivals[0]))] -= _STRAY_S
        return clock.stamps_s[ticks] + lead_s, times_s
