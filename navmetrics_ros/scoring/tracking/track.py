"""Consecutive poses of one thing, and what can be said of the times between them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.jumps import find_jumps

GAP_S = 0.3
"""No shorter silence is a gap, nor is any that is under three times the usual step."""
_FIRST_STEP_M = 0.1


@dataclass(frozen=True, eq=False)
class Track:
    """At least one pose, except for the clock's own."""

    arrivals: Ints
    stamps_s: Floats
    """As the clock read at each pose."""
    elapsed_s: Floats
    """The same with every jump of the clock taken out. It never falls."""
    poses: Floats

    def __len__(self) -> int:
        return len(self.arrivals)

    def __getitem__(self, rows: slice | Ints | Mask) -> Track:
        return Track(
            self.arrivals[rows], self.stamps_s[rows], self.elapsed_s[rows], self.poses[rows]
        )

    def index_at(self, arrivals: Ints | int) -> Ints:
        """The newest pose received by each arrival, or the first pose if there is none."""
        return np.maximum(self.arrivals.searchsorted(arrivals, "right") - 1, 0)

    @cached_property
    def jumps(self) -> Ints:
        """The rows that were reached by a jump."""
        return find_jumps(self.elapsed_s, self.poses)

    @cached_property
    def longest_usual_step_s(self) -> float:
        """Any longer step is a gap."""
        steps_s = np.diff(self.elapsed_s)
        if 3 * steps_s.max(initial=0) <= GAP_S:
            return GAP_S
        steps_s = steps_s[steps_s > 0]
        middle = (len(steps_s) - 1) // 2
        return max(GAP_S, 3 * np.partition(steps_s, middle)[middle]) if len(steps_s) > 1 else GAP_S

    def at(self, times_s: Floats, *, stepwise: bool = False) -> Floats:
        """The pose at each time, as tf2 interpolates it, but never across a jump.

        Beyond either end the nearest pose holds. With `stepwise`, each holds until the next.
        """
        before = np.maximum(self.elapsed_s.searchsorted(times_s, "right") - 1, 0)
        earlier, late_s = rigid.normalised(self.poses[before]), times_s - self.elapsed_s[before]
        if stepwise or len(self) == 1 or not late_s.any():
            return earlier
        after = np.minimum(before + 1, len(self) - 1)
        steps_s = self.elapsed_s[after] - self.elapsed_s[before]
        shares = np.clip(late_s / np.where(steps_s > 0, steps_s, np.inf), 0.0, 1.0)
        if steps_s.max() > GAP_S:
            # Some drivers fall silent at rest, and speak again after the robot's first step.
            near = np.hypot(*(self.poses[after, :2] - earlier[:, :2]).T) < _FIRST_STEP_M
            shares[near & (steps_s > self.longest_usual_step_s) & (shares < 1 - 1e-4)] = 0.0
        if len(self.jumps):
            shares[np.isin(after, self.jumps) & (shares < 1 - 1e-4)] = 0.0
        return rigid.blend(earlier, rigid.normalised(self.poses[after]), shares)

    def cut(self, first_s: float, last_s: float) -> Track:
        """The stretch between two times, with a pose at each."""
        ends_s = np.array([first_s, last_s])
        low = self.elapsed_s.searchsorted(first_s + 1e-6)
        rows = np.maximum(self.elapsed_s.searchsorted(ends_s + 1e-6) - 1, 0)
        stamps_s = self.stamps_s[rows] + ends_s - self.elapsed_s[rows]
        ends = Track(self.arrivals[rows], stamps_s, ends_s, self.at(ends_s))
        return joined([ends[:1], self[low : self.elapsed_s.searchsorted(last_s - 1e-6)], ends[1:]])

    def moved(self, offset: Floats) -> Track:
        """The track of a point that lies at `offset` from each pose."""
        if offset is rigid.IDENTITY:
            return self
        return replace(self, poses=rigid.compose(rigid.normalised(self.poses), offset))

    def filled_by(self, other: Track) -> Track:
        """With the other's motion wherever it has poses and this track has none for a while."""
        bounds_s = np.concatenate(([-np.inf], self.elapsed_s, [np.inf]))
        pieces, done = [], 0
        for row in np.flatnonzero(np.diff(bounds_s) > GAP_S).tolist():
            first, end = other.elapsed_s.searchsorted(
                [bounds_s[row] + 0.01, bounds_s[row + 1] - 0.01]
            )
            if end > first:
                anchor = self[max(row - 1, 0) :][:1]
                shift = rigid.compose(anchor.poses, rigid.invert(other.at(anchor.elapsed_s)))
                piece = other[first:end]
                pieces += [self[done:row], replace(piece, poses=rigid.compose(shift, piece.poses))]
                done = row
        return joined([*pieces, self[done:]]) if pieces else self


def joined(tracks: list[Track]) -> Track:
    """One after the other."""
    columns = zip(*((t.arrivals, t.stamps_s, t.elapsed_s, t.poses) for t in tracks), strict=True)
    return Track(*map(np.concatenate, columns))
