"""The sample of an episode's laser scans, with where the robot took itself to be at each."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.scoring.measuring.laser import beam_ends
from navmetrics_ros.scoring.observations import Scans
from navmetrics_ros.scoring.tracking.locator import Locator

_AHEAD_M = 0.5
_FEWEST_AHEAD = 3
_RECENT_S = 1.0


@dataclass(frozen=True, eq=False)
class Sweeps:
    """At least two scans of one laser. Each array has a row for each."""

    scans: list[tuple[Scans, int]]
    times_s: Floats
    """Since the episode's start."""
    mounts: Floats
    """The laser's pose on the robot."""
    believed: Floats | None
    """The robot's pose on the map, if it has one there."""

    @classmethod
    def of(cls, scans: list[tuple[Scans, int]], locator: Locator, start_s: float) -> Sweeps | None:
        """None if there are too few, or TF does not say where the laser is."""
        frames = Counter(run.frame for run, _ in scans).most_common(1)
        if not frames or frames[0][1] < 2:
            return None
        scans = [each for each in scans if each[0].frame == frames[0][0]]
        arrivals = np.array([run.arrivals[row] for run, row in scans])
        stamps_s = np.array([run.stamps_s[row] for run, row in scans])
        times_s = np.maximum.accumulate(locator.window.times("The laser", arrivals, stamps_s)[1])
        mounts = locator.tree.lookup(locator.frames.base, frames[0][0], times_s)
        believed = locator.believed(times_s) if locator.frame == locator.map_frame else None
        return None if mounts is None else cls(scans, times_s - start_s, mounts, believed)

    def ends(self, index: int) -> Floats:
        """x, y of one scan's returns, in the robot's frame."""
        return beam_ends(*self.scans[index], self.mounts[[index]])

    def before(self, time_s: float) -> int | None:
        """The last scan up to then, if it is recent."""
        index = int(self.times_s.searchsorted(time_s, "right")) - 1
        return index if index >= 0 and time_s - self.times_s[index] <= _RECENT_S else None

    def gap_ahead_m(self, time_s: float, radius_m: float) -> float | None:
        """The distance to something close in front of the robot, if the laser shows any."""
        if (index := self.before(time_s)) is None:
            return None
        x, y = self.ends(index).T
        gaps_m = x[(np.abs(y) < radius_m) & (x > radius_m) & (x < radius_m + _AHEAD_M)] - radius_m
        return float(gaps_m.min()) if len(gaps_m) >= _FEWEST_AHEAD else None
