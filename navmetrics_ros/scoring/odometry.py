"""The odometry log, which is also the clock."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmetrics_ros.arrays import Floats, Ints
from navmetrics_ros.scoring.observations import Poses
from navmetrics_ros.scoring.series import SECOND, Series

_BACKWARD_S = 1.0
"""A smaller step back is a message out of order, and is dropped."""
LONGEST_STEP_S = 30.0
_FASTEST_REPLAY = 100
"""A step forward is a jump of the clock if it also outruns arrival by this factor."""


@dataclass(frozen=True)
class ClockReset:
    """The clock jumped back; `arrival` is that of the first pose on the new clock."""

    arrival: int


@dataclass(frozen=True, eq=False)
class Track:
    """Consecutive poses of the robot."""

    arrivals: Ints
    stamps_s: Floats
    elapsed_s: Floats
    """The stamps with every jump of the clock taken out."""
    poses: Floats

    def __len__(self) -> int:
        return len(self.arrivals)

    def __getitem__(self, rows: slice) -> Track:
        return Track(
            self.arrivals[rows], self.stamps_s[rows], self.elapsed_s[rows], self.poses[rows]
        )

    def between(self, first: int, last: int) -> Track:
        """The poses that arrived in [first, last]."""
        return self[slice(*self.arrivals.searchsorted([first, last + 1]))]

    def index_at(self, arrivals: Ints | int) -> Ints:
        """The newest pose received by each arrival, or the first pose if there is none."""
        return np.maximum(self.arrivals.searchsorted(arrivals, "right") - 1, 0)


class Odometry:
    """Poses with stamps that only run forwards between resets."""

    def __init__(self) -> None:
        self._series = Series(9)
        self._first_arrival: int | None = None
        self._unstamped = False
        self._last: tuple[int, float] | None = None
        self._shift_s = 0.0
        self._suspect: tuple[float, Floats] | None = None

    def add(self, poses: Poses) -> list[ClockReset]:
        """Append poses, and report the resets of the clock among them."""
        stamps_s = self._usable_stamps(poses)
        if self._last is not None and self._suspect is None:
            steps_s = stamps_s - np.concatenate(([self._last[1]], stamps_s[:-1]))
            if steps_s.min() >= 0 and steps_s.max() <= LONGEST_STEP_S:
                self._append(poses.arrivals, stamps_s, poses.values)
                return []
        return self._add_irregular(poses.arrivals, stamps_s, poses.values)

    def between(self, first: int, last: int, *, previous: bool = False) -> Track:
        """The poses that arrived in [first, last], and with `previous` the one before them."""
        arrivals, rows = self._series.between(first, last, previous=previous)
        return Track(arrivals, rows[:, 0], rows[:, 1], rows[:, 2:])

    def elapsed_at(self, arrival: int) -> float:
        """The jump-free time of the newest pose received by then. It is 0 until the second."""
        count = self._series.count_until(arrival)
        return float(self._series.rows[count - 1, 1]) if count else 0.0

    def poses_when(self, arrivals: Ints, stamps_s: Floats) -> Floats:
        """The poses at these stamps, up to a second before each arrival; NaN before the first."""
        rows = self._series.rows
        if not len(rows):
            return np.full((len(arrivals), 7), np.nan)
        newest = self._series.arrivals.searchsorted(arrivals, "right") - 1
        age_s = rows[newest, 0] - stamps_s
        wanted_s = rows[newest, 1] - np.where((age_s > 0) & (age_s <= 1), age_s, 0.0)
        poses = rows[np.minimum(rows[:, 1].searchsorted(wanted_s - 1e-6), newest), 2:]
        poses[newest < 0] = np.nan
        return poses

    def newest_arrival(self, arrival: int) -> int | None:
        """When the newest pose received by then arrived."""
        count = self._series.count_until(arrival)
        return int(self._series.arrivals[count - 1]) if count else None

    def forget_before(self, arrival: int) -> None:
        """Drop old poses."""
        self._series.forget_before(arrival)

    def _usable_stamps(self, poses: Poses) -> Floats:
        """A driver that leaves every stamp at zero is timed by arrival instead."""
        if self._first_arrival is None:
            self._first_arrival = int(poses.arrivals[0])
        if poses.stamps_s.all():
            self._unstamped = False
            return poses.stamps_s
        zero = poses.stamps_s == 0
        again = zero & np.concatenate(([self._unstamped], zero[:-1]))
        self._unstamped = bool(zero[-1])
        return np.where(again, (poses.arrivals - self._first_arrival) / SECOND, poses.stamps_s)

    def _append(self, arrivals: Ints, stamps_s: Floats, values: Floats) -> None:
        self._series.append(arrivals, stamps_s, stamps_s + self._shift_s, values)
        self._last = int(arrivals[-1]), float(stamps_s[-1])

    def _add_irregular(self, arrivals: Ints, stamps_s: Floats, values: Floats) -> list[ClockReset]:
        resets = []
        steps_s = np.diff(stamps_s)
        breaks = np.flatnonzero((steps_s < 0) | (steps_s > LONGEST_STEP_S)) + 1
        for start, end in zip([0, *breaks], [*breaks, len(arrivals)], strict=True):
            for row in range(start, end):
                arrival, stamp_s = int(arrivals[row]), float(stamps_s[row])
                if self._is_confirmed_jump(stamp_s, arrival):
                    resets += self._follow_jump(arrival - 1)
                if self._admit(arrival, stamp_s, values[row]):
                    self._append(arrivals[row:end], stamps_s[row:end], values[row:end])
                    break
        return resets

    def _admit(self, arrival: int, stamp_s: float, pose: Floats) -> bool:
        """A pose off the clock is held back: only a second one like it proves a jump."""
        self._suspect = None
        if self._last is None:
            self._shift_s = -stamp_s
            return True
        if self._is_off_clock(stamp_s, arrival):
            self._suspect = stamp_s, pose.copy()
            return False
        return stamp_s >= self._last[1]

    def _is_off_clock(self, stamp_s: float, arrival: int) -> bool:
        assert self._last is not None
        step_s, waited_s = stamp_s - self._last[1], (arrival - self._last[0]) / SECOND
        return step_s < -_BACKWARD_S or step_s > max(LONGEST_STEP_S, _FASTEST_REPLAY * waited_s)

    def _is_confirmed_jump(self, stamp_s: float, arrival: int) -> bool:
        return (
            self._suspect is not None
            and self._is_off_clock(stamp_s, arrival)
            and 0 <= stamp_s - self._suspect[0] <= LONGEST_STEP_S
        )

    def _follow_jump(self, arrival: int) -> list[ClockReset]:
        assert self._last is not None and self._suspect is not None
        stamp_s, pose = self._suspect
        step_s = stamp_s - self._last[1]
        self._shift_s -= step_s
        self._append(np.array([arrival]), np.array([stamp_s]), pose[None])
        return [ClockReset(arrival)] if step_s < 0 else []
