"""Geometry of paths given as rows of x, y. `length_m` and `dtw` also take a third column."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from navmetrics_ros.core.arrays import Floats, Points, as_complex, steps

_DTW_SPACING_M = 0.05
_DTW_MOST_POINTS = 2000
_DTW_CELLS_AT_ONCE = 15_000


def arc_lengths(points: Floats) -> Floats:
    """The distance along the path to each point."""
    arcs = np.zeros(len(points))
    np.abs(steps(as_complex(points))).cumsum(out=arcs[1:])
    return arcs


def length_m(points: Floats) -> float:
    """The length of the path."""
    return float(reduce(np.hypot, (points[1:] - points[:-1]).T).sum())


def resample(points: Floats, spacing_m: float) -> Floats:
    """Both ends, and evenly spaced points between them at most `spacing_m` apart."""
    arcs = arc_lengths(points)
    count = math.ceil(arcs[-1] / spacing_m)
    wanted = np.arange(count + 1) * (arcs[-1] / max(count, 1))
    return np.array([np.interp(wanted, arcs, points[:, axis]) for axis in (0, 1)]).T


def distances_to_paths(points: Points, paths: Sequence[Floats]) -> Floats:
    """The distance from each point to the nearest place on its path: a column for each path."""
    corners, counts = as_complex(np.concatenate(paths)), [len(path) for path in paths]
    ends = np.cumsum(counts)
    moves = np.empty_like(corners)
    moves[:-1], moves[ends - 1] = steps(corners), 0.0
    offsets = points.repeat(counts, axis=1) - corners
    along = (offsets * (moves.conj() / np.maximum(np.abs(moves) ** 2, 1e-24))).real
    offsets -= np.minimum(np.maximum(along, 0.0), 1.0) * moves
    nearest: Floats = np.minimum.reduceat(np.abs(offsets), ends - counts, axis=1)
    return nearest


def dtw(reference: Floats, query: Floats) -> float:
    """Dynamic time warping: the least sum of distances over a monotone pairing of the points."""
    rows, columns = sorted((reference, query), key=len)
    best, entered = np.full(len(columns) + 1, np.inf), np.empty(len(columns))
    above, diagonal, corner = best[1:], best[:-1], 0.0
    lesser, add, least_so_far = np.fmin, np.add, np.fmin.accumulate
    block = max(1, _DTW_CELLS_AT_ONCE // len(columns))
    for first in range(0, len(rows), block):
        some = rows[first : first + block]
        squares = (np.subtract.outer(*axes) ** 2 for axes in zip(some.T, columns.T, strict=True))
        costs = np.sqrt(reduce(np.add, squares))
        sums = costs.cumsum(axis=1)
        for entry, total in zip(costs - sums, sums, strict=True):
            best[0], corner = corner, np.inf
            # Enter the row at the best column, then run along it: a running minimum does both.
            add(least_so_far(add(lesser(above, diagonal, entered), entry, entered)), total, above)
    return float(best[-1])


def mean_dtw_m(reference: Floats, driven: Floats) -> float:
    """DTW / |R| of the two paths resampled by arc length, so that speed and rate do not matter."""
    longer_m = max(length_m(reference), length_m(driven))
    spacing_m = max(_DTW_SPACING_M, longer_m / _DTW_MOST_POINTS)
    points = resample(reference, spacing_m)
    return dtw(points, resample(driven, spacing_m)) / len(points)
