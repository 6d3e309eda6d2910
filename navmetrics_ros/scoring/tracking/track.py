"""Consecutive poses of one thing, and what can be said of the times between them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Mask, Points, as_complex, rows_where, steps
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.jumps import find_jumps

GAP_S = 0.3
"""No shorter silence is a gap, nor is any that is under three times the usual step."""
_FIRST_STEP_M = 0.1
_FRESH_S = 0.1
_NO_ROWS: Ints = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Track:
    """At least one pose, except for the clock's own."""

    arrivals: Ints
    stamps_s: Floats
    """As the clock read at each pose."""
    elapsed_s: Floats
    """The same with every jump of the clock taken out. It never falls."""
    poses: Floats
    _cuts: dict[tuple[float, float], Track] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.arrivals)

    def __getitem__(self, rows: slice | Ints | Mask) -> Track:
        return Track(
            self.arrivals[rows], self.stamps_s[rows], self.elapsed_s[rows], self.poses[rows]
        )

    def index_at(self, arrivals: Ints | int) -> Ints:
        """The newest pose received by each arrival, or the first pose if there is none."""
        return self.arrivals[1:].searchsorted(arrivals, "right")

    @cached_property
    def points(self) -> Points:
        """The positions on the floor."""
        return as_complex(self.poses)

    @cached_property
    def steps_s(self) -> Floats:
        """The time from each pose to the next."""
        return steps(self.elapsed_s)

    @cached_property
    def longest_step_s(self) -> float:
        """The longest of those."""
        return float(self.steps_s.max(initial=0))

    @cached_property
    def jumps(self) -> Ints:
        """The rows that were reached by a jump."""
        return find_jumps(self.elapsed_s, self.points)

    @cached_property
    def longest_usual_step_s(self) -> float:
        """Any longer step is a gap."""
        return GAP_S if 3 * self.longest_step_s <= GAP_S else max(GAP_S, 3 * self._usual_step_s)

    @property
    def holds_s(self) -> float:
        """For how long the first or last pose stands for a moving robot: past one lost message."""
        return min(self.longest_usual_step_s / 2, max(_FRESH_S, 2.5 * self._usual_step_s))

    @cached_property
    def _usual_step_s(self) -> float:
        steps_s = np.sort(self.steps_s[self.steps_s > 0])
        return float(steps_s[(len(steps_s) - 1) // 2]) if len(steps_s) > 1 else 0.0

    @cached_property
    def gaps(self) -> Ints:
        """The rows that follow a gap."""
        if self.longest_step_s <= GAP_S:
            return _NO_ROWS
        return rows_where(self.steps_s > self.longest_usual_step_s) + 1

    def at(self, times_s: Floats, *, stepwise: bool = False) -> Floats:
        """The pose at each time, as tf2 interpolates it, but never across a jump.

        Beyond either end the nearest pose holds. With `stepwise`, each holds until the next.
        """
        before = self.elapsed_s[1:].searchsorted(times_s, "right")
        earlier = self.poses.T.take(before, axis=1).T
        if stepwise or len(self) == 1:
            return earlier
        late_s = times_s - self.elapsed_s[before]
        if not np.count_nonzero(late_s):
            return earlier
        after = np.minimum(before + 1, len(self) - 1)
        steps_s = self.elapsed_s[after] - self.elapsed_s[before]
        shares = np.minimum(np.maximum(late_s, 0.0) / np.where(steps_s > 0, steps_s, np.inf), 1.0)
        if len(self.gaps):
            # Some drivers fall silent at rest, and speak again after the robot's first step.
            near = np.abs(self.points[after] - self.points[before]) < _FIRST_STEP_M
            shares[near & (steps_s > self.longest_usual_step_s) & (shares < 1 - 1e-4)] = 0.0
        if len(self.jumps):
            shares[np.isin(after, self.jumps) & (shares < 1 - 1e-4)] = 0.0
        return rigid.blend(earlier, self.poses.T.take(after, axis=1).T, shares)

    def cut(self, first_s: float, last_s: float) -> Track:
        """The stretch between two times, with a pose at each."""
        if (first_s, last_s) not in self._cuts:
            ends_s = np.array([first_s, last_s])
            low, high = self.elapsed_s.searchsorted((first_s + 1e-6, last_s - 1e-6)).tolist()
            rows = self.elapsed_s[1:].searchsorted(ends_s + 1e-6)
            stamps_s = self.stamps_s[rows] + ends_s - self.elapsed_s[rows]
            ends: tuple[Any, ...] = self.arrivals[rows], stamps_s, ends_s, self.at(ends_s)
            columns = zip(ends, self._columns, strict=True)
            self._cuts[first_s, last_s] = Track(
                *(np.concatenate((end[:1], own[low:high], end[1:])) for end, own in columns)
            )
        return self._cuts[first_s, last_s]

    def moved(self, offset: Floats) -> Track:
        """The track of a point that lies at `offset` from each pose."""
        if offset is rigid.IDENTITY:
            return self
        return replace(self, poses=rigid.compose(self.poses, offset))

    def filled_by(self, other: Track) -> Track:
        """With the other's motion wherever it has poses and this track has none for a while."""
        times_s, pieces, done = self.elapsed_s, [], 0
        silences = rows_where(self.steps_s > GAP_S) + 1 if self.longest_step_s > GAP_S else ()
        for row in (0, *silences, len(self)):
            first_s = times_s[row - 1] + 0.01 if row else -np.inf
            last_s = times_s[row] - 0.01 if row < len(self) else np.inf
            first, end = other.elapsed_s.searchsorted((first_s, last_s)).tolist()
            if end > first:
                anchor = self[max(row - 1, 0) :][:1]
                shift = rigid.compose(anchor.poses, rigid.invert(other.at(anchor.elapsed_s)))
                piece = other[first:end]
                pieces += [self[done:row], replace(piece, poses=rigid.compose(shift, piece.poses))]
                done = row
        if not pieces:
            return self
        columns = zip(*(each._columns for each in (*pieces, self[done:])), strict=True)
        return Track(*map(np.concatenate, columns))

    @property
    def _columns(self) -> tuple[Any, ...]:
        return self.arrivals, self.stamps_s, self.elapsed_s, self.poses
