"""Geometry of paths given as rows of x, y. `length_m` and `dtw` also take a third column."""

from __future__ import annotations

from functools import reduce

import numpy as np

from navmetrics_ros.core.arrays import Floats

_DTW_SPACING_M = 0.05
_DTW_MOST_POINTS = 2000
_DTW_CELLS_AT_ONCE = 15_000


def arc_lengths(points: Floats) -> Floats:
    """The distance along the path to each point."""
    arcs = np.zeros(len(points))
    np.cumsum(np.hypot(*(points[1:] - points[:-1]).T), out=arcs[1:])
    return arcs


def length_m(points: Floats) -> float:
    """The length of the path."""
    return float(reduce(np.hypot, (points[1:] - points[:-1]).T).sum())


def resample(points: Floats, spacing_m: float) -> Floats:
    """Both ends, and evenly spaced points between them at most `spacing_m` apart."""
    arcs = arc_lengths(points)
    wanted = np.linspace(0.0, arcs[-1], int(np.ceil(arcs[-1] / spacing_m)) + 1)
    return np.column_stack([np.interp(wanted, arcs, points[:, axis]) for axis in (0, 1)])


def distances_to_path(points: Floats, path: Floats) -> Floats:
    """The distance from each point to the nearest place on the path."""
    corners = path[:, 0] + 1j * path[:, 1]
    offsets = (points[:, 0] + 1j * points[:, 1])[:, None] - corners[: max(1, len(corners) - 1)]
    if len(corners) > 1:
        steps = corners[1:] - corners[:-1]
        along = (offsets * steps.conj()).real / np.maximum((steps * steps.conj()).real, 1e-24)
        offsets -= np.minimum(np.maximum(along, 0.0), 1.0) * steps
    nearest: Floats = np.sqrt((offsets.real**2 + offsets.imag**2).min(axis=1))
    return nearest


def dtw(reference: Floats, query: Floats) -> float:
    """Dynamic time warping: the least sum of distances over a monotone pairing of the points."""
    rows, columns = sorted((reference, query), key=len)
    best = np.full(len(columns) + 1, np.inf)
    best[0] = 0.0
    above, diagonal = best[1:], best[:-1]
    block = max(1, _DTW_CELLS_AT_ONCE // len(columns))
    for first in range(0, len(rows), block):
        some = rows[first : first + block]
        squares = (np.subtract.outer(*axes) ** 2 for axes in zip(some.T, columns.T, strict=True))
        costs = np.sqrt(reduce(np.add, squares))
        sums = costs.cumsum(axis=1)
        for entry, total in zip(costs - sums, sums, strict=True):
            # Enter the row at the best column, then run along it: a running minimum does both.
            np.add(np.minimum.accumulate(np.minimum(above, diagonal) + entry), total, out=above)
            best[0] = np.inf
    return float(best[-1])


def mean_dtw_m(reference: Floats, driven: Floats) -> float:
    """DTW / |R| of the two paths resampled by arc length, so that speed and rate do not matter."""
    longer_m = max(length_m(reference), length_m(driven))
    spacing_m = max(_DTW_SPACING_M, longer_m / _DTW_MOST_POINTS)
    points = resample(reference, spacing_m)
    return dtw(points, resample(driven, spacing_m)) / len(points)
