"""The clock: the stamps of the best stream of the robot's poses that is being heard."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.handover import Columns, Handover, Rank
from navmetrics_ros.scoring.tracking.series import SECOND, Series
from navmetrics_ros.scoring.tracking.track import Track

_BACKWARD_S = 1.0
"""A smaller step back is a message out of order, and is dropped."""
_LONGEST_STEP_S = 30.0
_FASTEST_REPLAY = 100
"""A step forward is a jump of the clock if it also outruns arrival by this factor."""


@dataclass(frozen=True)
class ClockReset:
    """The clock jumped back; `arrival` is that of the first pose on the new clock."""

    arrival: int


class Clock:
    """Ticks whose stamps only run forwards between resets, each with its pose."""

    def __init__(self) -> None:
        self._series = Series(9)
        self._first_arrival: int | None = None
        self._unstamped = False
        self._last: tuple[int, float] | None = None
        self._shift_s = 0.0
        self._suspect: tuple[float, Floats] | None = None
        self._handover = Handover()
        self._stream: Rank | None = None
        self._origin: Floats | None = None
        """Where the stream in use lies in the frame of the first, if that is another."""

    def add(self, batch: Mapping[Rank, Columns]) -> list[ClockReset]:
        """Take the next poses of every stream, and report the resets of the clock among them."""
        resets = []
        for stream, (arrivals, stamps_s, poses) in self._handover.merge(batch):
            stamps_s = self._usable_stamps(arrivals, stamps_s)
            if stream != self._stream:
                self._change_stream(int(arrivals[0]), float(stamps_s[0]), poses[:1])
                self._stream = stream
            if self._origin is not None:
                poses = rigid.compose(self._origin, poses)
            steps_s = np.diff(stamps_s, prepend=self._last[1] if self._last else np.inf)
            if self._suspect is None and steps_s.min() >= 0 and steps_s.max() <= _LONGEST_STEP_S:
                self._append(arrivals, stamps_s, poses)
            else:
                resets += self._add_irregular(arrivals, stamps_s, poses)
        return resets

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

    def heard_s(self, first: int, last: int) -> float:
        """The time between two arrivals, less any second or more in which no pose was heard."""
        steps_s = np.diff(self.between(first, last).elapsed_s)
        return float(steps_s[steps_s <= 1.0 + 1e-6].sum())

    def next_arrival(self, arrival: int) -> int | None:
        """When the first pose after that arrived, if one has."""
        later = self._series.arrivals[self._series.count_until(arrival) :]
        return int(later[0]) if len(later) else None

    def forget_before(self, arrival: int) -> None:
        """Drop old poses."""
        self._series.forget_before(arrival)

    def _change_stream(self, arrival: int, stamp_s: float, pose: Floats) -> None:
        """Another stream has a frame of its own, and may have a clock of its own."""
        if self._last is None:
            return
        self._origin = rigid.compose(self._series.rows[-1:, 2:], rigid.invert(pose))
        step_s, waited_s = stamp_s - self._last[1], (arrival - self._last[0]) / SECOND
        if abs(step_s - waited_s) > max(_BACKWARD_S, waited_s):
            self._shift_s += waited_s - step_s
            self._last, self._suspect = (self._last[0], stamp_s), None

    def _usable_stamps(self, arrivals: Ints, stamps_s: Floats) -> Floats:
        """A driver that leaves every stamp at zero is timed by arrival instead."""
        if self._first_arrival is None:
            self._first_arrival = int(arrivals[0])
        if stamps_s.all():
            self._unstamped = False
            return stamps_s
        zero = stamps_s == 0
        again = zero & np.concatenate(([self._unstamped], zero[:-1]))
        self._unstamped = bool(zero[-1])
        return np.where(again, (arrivals - self._first_arrival) / SECOND, stamps_s)

    def _append(self, arrivals: Ints, stamps_s: Floats, values: Floats) -> None:
        self._series.append(arrivals, stamps_s, stamps_s + self._shift_s, values)
        self._last = int(arrivals[-1]), float(stamps_s[-1])

    def _add_irregular(self, arrivals: Ints, stamps_s: Floats, values: Floats) -> list[ClockReset]:
        resets = []
        steps_s = np.diff(stamps_s)
        breaks = np.flatnonzero((steps_s < 0) | (steps_s > _LONGEST_STEP_S)) + 1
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
        return step_s < -_BACKWARD_S or step_s > max(_LONGEST_STEP_S, _FASTEST_REPLAY * waited_s)

    def _is_confirmed_jump(self, stamp_s: float, arrival: int) -> bool:
        return (
            self._suspect is not None
            and self._is_off_clock(stamp_s, arrival)
            and 0 <= stamp_s - self._suspect[0] <= _LONGEST_STEP_S
        )

    def _follow_jump(self, arrival: int) -> list[ClockReset]:
        assert self._last is not None and self._suspect is not None
        stamp_s, pose = self._suspect
        step_s = stamp_s - self._last[1]
        self._shift_s -= step_s
        self._append(np.array([arrival]), np.array([stamp_s]), pose[None])
        return [ClockReset(arrival)] if step_s < 0 else []
