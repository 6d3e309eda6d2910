"""Noticing that the robot has stopped."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from statistics import median_low

import numpy as np

from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.clock import Clock

_BIN_S = 0.1
_STILL_M = 0.02
_STILL_RAD = 0.05


class _Anchor:
    """The last place that a noisy value was seen to move to."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._anchor: complex | None = None
        self._recent: deque[complex] = deque(maxlen=4)
        self._scatter: deque[float] = deque([0.0], maxlen=21)

    def moves_to(self, value: complex) -> bool:
        self._recent.append(value)
        if len(self._recent) == 4:
            # Third differences are about five times the noise, and all but blind to driving.
            a, b, c, d = self._recent
            self._scatter.append(abs(d - 3 * c + 3 * b - a))
        if self._anchor is None:
            self._anchor = value
        step = abs(value - self._anchor)
        if step <= self._tolerance or step <= self._tolerance + 1.5 * median_low(self._scatter):
            return False
        self._anchor = value
        return True


class RestWatch:
    """Follows the robot from one pose on, a tenth of a second at a time."""

    def __init__(self, clock: Clock, first_pose: int) -> None:
        self._clock, self._next = clock, first_pose
        self._position, self._heading = _Anchor(_STILL_M), _Anchor(_STILL_RAD)
        self._origin_s: float | None = None
        self._moved_s = 0.0
        self.rest_s = 0.0
        """How long the robot had been at rest at the last step."""

    def steps(self, until: int) -> Iterator[int]:
        """Bring `rest_s` up to date, and yield the arrival of each step that finds it at rest."""
        track = self._clock.between(self._next, until)
        if not len(track):
            return
        if self._origin_s is None:
            self._origin_s = self._moved_s = float(track.elapsed_s[0])
        bins = ((track.elapsed_s - self._origin_s) / _BIN_S + 1e-4).astype(np.int64)
        borders = np.concatenate(([0], np.flatnonzero(np.diff(bins)) + 1))
        if len(borders) < 2:
            return
        counts = np.diff(borders)
        places = np.add.reduceat(track.poses[:, 0] + 1j * track.poses[:, 1], borders)[:-1] / counts
        headings = np.add.reduceat(np.exp(1j * rigid.yaws(track.poses)), borders)[:-1] / counts
        for place, heading, last_s, now_s, arrival in zip(
            places.tolist(),
            headings.tolist(),
            track.elapsed_s[borders[1:] - 1].tolist(),
            track.elapsed_s[borders[1:]].tolist(),
            track.arrivals[borders[1:]].tolist(),
            strict=True,
        ):
            self._next = arrival
            if self._position.moves_to(place) | self._heading.moves_to(heading):
                self._moved_s, self.rest_s = last_s, 0.0
            else:
                self.rest_s = now_s - self._moved_s
                yield arrival
