"""The moments at which the robot was put elsewhere without driving."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.scoring.tracking import polylines
from navmetrics_ros.scoring.tracking.jumps import JUMP_M
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.track import Track

_RESET_WINDOW_S = 0.6
_SET_OFF_M = 0.05
_LOCALISER_DELAY_S = 1.5


@dataclass(frozen=True)
class Teleport:
    """One jump of the robot itself."""

    before: int
    """The arrival of the last pose before it."""
    arrival: int
    after_s: float
    """The time of the first pose after it."""
    driven_m: float
    """How far the robot had come since the start of the range that was asked for."""

    def opens(self, start_s: float) -> bool:
        """Whether it is the reset that goes with a goal, which may be heard just after it."""
        return self.after_s - start_s <= _RESET_WINDOW_S and self.driven_m < _SET_OFF_M


def teleports(locator: Locator, first_s: float, last_s: float) -> list[Teleport]:
    """The jumps of ground truth, or else those of odometry that the localiser did not undo."""
    truth = locator.truth.track if locator.truth else None
    if truth and truth.elapsed_s[-1] + truth.longest_usual_step_s < last_s:
        truth = None
    track = truth or locator.odometry.track() or locator.believed_track
    if track is None:
        return []
    first = int(track.elapsed_s.searchsorted(first_s - 1e-6))
    return [
        Teleport(
            int(track.arrivals[row - 1]),
            int(track.arrivals[row]),
            float(track.elapsed_s[row]),
            polylines.length_m(track.poses[first:row, :2]),
        )
        for row in track.jumps.tolist()
        if first_s + 1e-6 < track.elapsed_s[row] <= last_s + 1e-6
        and (truth or not _is_undone(track, row, locator))
    ]


def _is_undone(odometry: Track, row: int, locator: Locator) -> bool:
    times_s = odometry.elapsed_s[[row - 1, row]] + (0.0, _LOCALISER_DELAY_S)
    believed = locator.believed(times_s)
    if believed is None or locator.believed_source == "odom":
        return False
    driven_m = math.dist(odometry.at(times_s[1:])[0, :2], odometry.poses[row, :2])
    return bool(np.hypot(*np.diff(believed[:, :2], axis=0)[0]) <= driven_m + JUMP_M)
