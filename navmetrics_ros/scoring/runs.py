"""An agent's trajectory as it is given, with what it is to be scored against."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.errors import NavmetricsError

_FARTHEST_M = 1e9
_LATEST_S = 1e11


@dataclass(frozen=True, eq=False)
class Run:
    """Points have two or three columns, in the axes of their source."""

    positions: Floats
    goals: Floats | None = None
    """Any one will do."""
    reference: Floats | None = None
    shortest_path_m: float | None = None
    times_s: Floats | None = None
    stopped: bool | None = None
    """Whether the agent ended the run itself. None takes it to have, unless it timed out."""
    name: str = ""
    """Its episode's id in its source."""
    labels: Mapping[str, str] = field(default_factory=dict)
    up: str = "z"
    """The upward axis that its format declares."""


def digest(*parts: object) -> str:
    """Of arrays, and of anything else by its repr."""
    total = hashlib.sha256()
    for part in parts:
        total.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return total.hexdigest()[:16]


def checked_points(values: ArrayLike, what: str) -> Floats:
    """One point or several, as rows of two or three finite numbers."""
    points = np.atleast_2d(_numbers(values, what))
    if points.ndim != 2 or points.shape[1] not in (2, 3) or not len(points):
        raise NavmetricsError(
            f"The shape of {what} is {np.shape(values)}. Give one or more rows of x, y or x, y, z."
        )
    if not np.abs(points).max() < _FARTHEST_M:
        row = int((np.abs(points) < _FARTHEST_M).all(axis=1).argmin())
        raise NavmetricsError(
            f"Row {row} of {what}, counting from 0, is {points[row].tolist()}. A NaN or infinite "
            "row hides how far the agent went: mend it or remove it."
        )
    return points


def checked_times(values: ArrayLike, count: int) -> Floats:
    """Seconds that never run backwards, one for each of `count` positions."""
    times_s = _numbers(values, "the times")
    if times_s.shape != (count,):
        raise NavmetricsError(f"The times have shape {times_s.shape}, for {count} positions.")
    if not np.abs(times_s).max() < _LATEST_S:
        raise NavmetricsError(f"The times reach {np.abs(times_s).max():g}. Give them in seconds.")
    if len(back := np.flatnonzero(times_s[1:] < times_s[:-1])):
        before_s, after_s = times_s[back[0] : back[0] + 2].tolist()
        raise NavmetricsError(
            f"The time runs back from {before_s} to {after_s}. Give each episode apart, in order."
        )
    return times_s


def checked_length(value: object) -> float:
    """A shortest path's length."""
    length_m = _numbers(value, "shortest_path_m")
    if length_m.shape or not 0 <= length_m < _FARTHEST_M:
        raise NavmetricsError(f"shortest_path_m is {value!r:.40}. Give metres, 0 or more.")
    return float(length_m)


def _numbers(values: object, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise NavmetricsError(
            f"Cannot read {what} as numbers in rows of one length: {error}"
        ) from None
