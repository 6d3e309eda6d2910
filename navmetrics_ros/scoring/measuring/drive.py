"""An episode's motion at about 10 Hz, whatever the rate of its poses."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Points, median, steps
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.track import Track

_STEP_S = 0.1
_UNSEEN_M = 0.05
_FEWEST_POSES = 4


@dataclass(frozen=True, eq=False)
class Drive:
    """Evenly spaced poses, each the mean of those around it, with any jumps taken out."""

    times_s: Floats
    """Since the episode's start."""
    places: Points
    yaws_rad: Floats
    """Unwrapped."""
    breaks: Ints
    """For each pose, how many jumps and unseen stretches have gone before."""
    rate_hz: float
    """Of the poses that it was made from."""

    @classmethod
    def of(cls, track: Track) -> Drive | None:
        """From the track of an episode. None if that is too short to show any motion."""
        times_s = track.elapsed_s - track.elapsed_s[0]
        if len(track) < _FEWEST_POSES or times_s[-1] < _FEWEST_POSES * _STEP_S:
            return None
        # On the poses' own times where those are regular, so that nothing is interpolated.
        steps_s = steps(times_s)
        period_s = max(median(steps_s[steps_s > 0]), 1e-3)
        fine_s = period_s / max(1, round(period_s / _STEP_S))
        stride = max(1, round(_STEP_S / fine_s))
        first_s = times_s[1] % fine_s
        count = int((times_s[-1] - first_s) / fine_s + 1 + 1e-6) // stride
        grid_s = (first_s + np.arange(count * stride) * fine_s).reshape(count, stride)
        places, yaws_rad = (
            np.interp(grid_s, times_s, each).sum(axis=1) / stride for each in _without_jumps(track)
        )
        breaks = _breaks(track, times_s, grid_s)
        return cls(grid_s.sum(axis=1) / stride, places, yaws_rad, breaks, 1 / period_s)

    def __len__(self) -> int:
        return len(self.times_s)

    @property
    def step_s(self) -> float:
        """The time from one pose to the next."""
        return float(self.times_s[1] - self.times_s[0])

    def at(self, times_s: Floats) -> tuple[Points, Floats]:
        """The place and heading at any times."""
        places = np.interp(times_s, self.times_s, self.places)
        return places, np.interp(times_s, self.times_s, self.yaws_rad)

    def is_whole(self, first_s: float, last_s: float) -> bool:
        """Whether the robot was seen all the way between two times, and did not jump."""
        first, last = np.minimum(self.times_s.searchsorted([first_s, last_s]), len(self) - 1)
        is_inside = self.times_s[0] - _STEP_S <= first_s and last_s <= self.times_s[-1] + _STEP_S
        return bool(is_inside and self.breaks[max(first - 1, 0)] == self.breaks[last])

    def reach(self, width: int) -> tuple[Floats, Floats]:
        """How far it got, and turned, within `width` steps from each pose. Infinite if unseen."""
        count = len(self) - width
        moved_m = np.where(self.breaks[width:] == self.breaks[:count], 0.0, np.inf)
        turned_rad = np.zeros(count)
        for ahead in range(1, width + 1):
            rows = slice(ahead, ahead + count)
            moved_m = np.maximum(moved_m, np.abs(self.places[rows] - self.places[:count]))
            turned_rad = np.maximum(turned_rad, np.abs(self.yaws_rad[rows] - self.yaws_rad[:count]))
        return moved_m, turned_rad


def _without_jumps(track: Track) -> tuple[Points, Floats]:
    """Places since the first, and unwrapped headings."""
    yaws_rad, jumps = rigid.yaws(track.poses), track.jumps
    yaws_rad[1:] -= math.tau * np.rint(steps(yaws_rad) / math.tau).cumsum()
    if not len(jumps):
        return track.points - track.points[0], yaws_rad
    # The steps after a jump are turned back by the turn that came with it.
    jumped_rad = np.zeros(len(track))
    jumped_rad[jumps] = yaws_rad[jumps] - yaws_rad[jumps - 1]
    jumped_rad = jumped_rad.cumsum()
    moves = np.diff(track.points, prepend=track.points[0])
    moves[jumps] = 0.0
    return (moves * np.exp(-1j * jumped_rad)).cumsum(), yaws_rad - jumped_rad


def _breaks(track: Track, times_s: Floats, grid_s: Floats) -> Ints:
    """Every pose inside a break counts as one more, so no stretch within it seems whole."""
    gaps, points = track.gaps, track.points
    if not len(gaps) and not len(track.jumps):
        return np.zeros(len(grid_s), np.int64)
    is_break = np.zeros(len(track), bool)
    is_break[gaps] = np.abs(points[gaps] - points[gaps - 1]) > _UNSEEN_M
    is_break[track.jumps] = True
    rows = np.minimum(times_s.searchsorted(grid_s), len(track) - 1)
    passed = np.diff(is_break.cumsum()[rows[:, -1]], prepend=0) > 0
    is_broken = passed | is_break[rows].any(axis=1)
    breaks: Ints = (is_broken | np.append(False, is_broken[:-1])).cumsum()
    return breaks


def turning_points(values: Floats, band: float) -> Ints:
    """The rows of the highs and lows that lie over `band` apart, the outermost included."""
    rows: list[int] = []
    low = high = direction = 0
    least, most = math.inf, -math.inf
    for row, value in enumerate(values.tolist()):
        if value < least:
            low, least = row, value
        if value > most:
            high, most = row, value
        if direction <= 0 and value - least > band:
            rows.append(low)
            direction, high, most = 1, row, value
        elif direction >= 0 and most - value > band:
            rows.append(high)
            direction, low, least = -1, row, value
    return np.array([*rows, high if direction > 0 else low] if rows else [], np.int64)
