"""Checking one source of poses against itself and against another.

`Locator.faults()` gives what these find, each with a sentence.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats, Points, steps
from navmetrics_ros.scoring.tracking.jumps import JUMP_M
from navmetrics_ros.scoring.tracking.track import Track

_APART_M = 0.05
_FEWEST_RETURNS = 6
_STRETCH_S = 2.0
_TELLING_M = 0.3
"""Less travel than this says nothing about a source."""


def alternates(points: Points) -> bool:
    """Whether positions keep leaping away and straight back, as when two nodes publish them."""
    moves = steps(points)
    leaps = moves[np.abs(moves) > _APART_M]
    if len(leaps) < _FEWEST_RETURNS:
        return False
    undone = np.abs(leaps[1:] + leaps[:-1]) < 0.3 * np.abs(leaps[1:])
    # Noise undoes a leap now and then, but hardly ever three in a row.
    runs = undone[2:] & undone[1:-1] & undone[:-2]
    return bool(runs.sum() >= max(_FEWEST_RETURNS, 0.2 * len(runs)))


@dataclass(frozen=True)
class Comparison:
    """How far two tracks go, in straight stretches of two seconds where both have poses."""

    one_m: Floats
    other_m: Floats

    @property
    def is_frozen(self) -> bool:
        """Whether the first stood still for much of the other's travel."""
        missed_m = self.other_m[(self.one_m < 1e-3) & (self.other_m > _APART_M)]
        return len(missed_m) > 1 and missed_m.sum() > max(_TELLING_M, 0.1 * self.other_m.sum())

    @property
    def ratio(self) -> float:
        """The other's length over the first's."""
        return float(self.other_m.sum() / max(self.one_m.sum(), 1e-9))

    def differs_by(self, share: float) -> bool:
        """Whether the lengths are further apart than this share of the longer, and than 0.3 m."""
        one_m, other_m = self.one_m.sum(), self.other_m.sum()
        return bool(abs(one_m - other_m) > max(_TELLING_M, share * max(one_m, other_m)))

    @property
    def is_proportional(self) -> bool:
        """Whether the ratio holds throughout, as with a wrong wheel radius or stride."""
        misfit_m = np.abs(self.other_m - self.ratio * self.one_m).sum()
        return len(self.one_m) > 2 and misfit_m < 0.1 * self.other_m.sum()


def compare(one: Track, other: Track, first_s: float, last_s: float) -> Comparison:
    """Stretches in which either track has a gap or a jump are left out."""
    first_s = max(first_s, one.elapsed_s[0], other.elapsed_s[0])
    last_s = min(last_s, one.elapsed_s[-1], other.elapsed_s[-1])
    if last_s <= first_s:
        return Comparison(np.empty(0), np.empty(0))
    count = 1 + int((last_s - first_s) / _STRETCH_S)
    times_s = first_s + np.arange(count + 1) * ((last_s - first_s) / count)
    usable, chords_m = np.ones(count, bool), []
    for track in (one, other):
        points, elapsed_s = track.points, track.elapsed_s
        gaps = [row for row in track.gaps if abs(points[row] - points[row - 1]) > JUMP_M]
        for row in (*gaps, *track.jumps.tolist()):
            usable &= (times_s[1:] < elapsed_s[row - 1]) | (times_s[:-1] > elapsed_s[row])
        chords_m.append(np.abs(steps(np.interp(times_s, elapsed_s, points))))
    return Comparison(chords_m[0][usable], chords_m[1][usable])
