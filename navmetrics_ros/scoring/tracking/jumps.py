"""Telling jumps from travel: a jump is a step that the motion around it cannot explain."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Floats, Ints, Points

JUMP_M = 0.25
"""No shorter step is a jump."""
_ANY_ROBOTS_SPEED = 2.0


def find_jumps(times_s: Floats, points: Points) -> Ints:
    """The rows that were reached by a jump.

    A long step is travel if any robot could drive it, if the steps around it are as long (a fast
    vehicle, or a position that is updated seldom), or if it is what the speed on either side makes
    of the time for which the position was held or missing.
    """
    steps = points[1:] - points[:-1]
    sizes_m, waits_s = np.abs(steps), times_s[1:] - times_s[:-1]
    suspect = sizes_m > JUMP_M + _ANY_ROBOTS_SPEED * waits_s
    if not np.count_nonzero(suspect):
        return np.empty(0, np.int64)
    rows = np.flatnonzero(sizes_m > 1e-6)
    held_s = np.maximum(np.diff(times_s[rows + 1], prepend=times_s[0]), 1e-6)
    steps, sizes_m, waits_s = steps[rows], sizes_m[rows], waits_s[rows]

    def around(values: NDArray[Any]) -> NDArray[Any]:
        """The two values before each and the two after, as four rows."""
        padded = np.pad(values, 2)
        return np.array([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]])

    others, speeds = around(steps), around(sizes_m / held_s)
    onward = (others * steps.conj()).real > -0.5 * np.abs(others) * sizes_m
    alike = (onward & (sizes_m <= JUMP_M + 2 * np.abs(others))).sum(axis=0) >= 2
    bridged = sizes_m <= JUMP_M + 1.5 * np.sort(speeds, axis=0)[-2] * waits_s
    caught_up = onward[1:3].all(axis=0) & (sizes_m <= 1.5 * speeds[1:3].min(axis=0) * held_s)
    jumps: Ints = rows[suspect[rows] & ~(alike | bridged | caught_up)] + 1
    return jumps
