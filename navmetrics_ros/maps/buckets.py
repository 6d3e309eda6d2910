"""Finds the triangles near many points at once."""

from __future__ import annotations

import math

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Mask


def spans(firsts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Ranges of whole numbers, joined: which range each number is from, and the number."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts - np.cumsum(counts) + counts)[owners]


def cells_in(lows: Ints, highs: Ints) -> tuple[Ints, Ints, Ints]:
    """The box, column and row of each cell in n boxes, given their first and last cells."""
    boxes, rows = spans(lows[:, 1], highs[:, 1] - lows[:, 1] + 1)
    strips, columns = spans(lows[:, 0][boxes], (highs[:, 0] - lows[:, 0] + 1)[boxes])
    return boxes[strips], columns, rows[strips]


def least_of_each(groups: Ints, values: Floats) -> Ints:
    """The index of the least value in each group. `groups` is sorted."""
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    if len(firsts) == len(groups):
        return firsts
    least = np.repeat(np.minimum.reduceat(values, firsts), np.diff(firsts, append=len(groups)))
    ties = np.flatnonzero(values == least)
    return ties[np.searchsorted(ties, firsts)]


class Buckets:
    """Shapes, listed in each square of a lattice that their bounding box touches."""

    def __init__(self, xs: Floats, ys: Floats, margin: float = 0.0) -> None:
        """Each row of `xs` and `ys` is a corner of the n shapes. Their boxes grow by `margin`."""
        lows = np.column_stack([xs.min(axis=0), ys.min(axis=0)]) - margin
        highs = np.column_stack([xs.max(axis=0), ys.max(axis=0)]) + margin
        self._origin = lows.min(axis=0)
        sizes, whole = highs - lows, highs.max(axis=0) - self._origin
        area = max(sizes.prod(axis=1).sum() / 8, whole.prod() / 4)
        self._side = math.sqrt(area / len(lows))
        self._last = whole // self._side
        self._width = int(self._last[0]) + 1
        shapes, columns, rows = cells_in(self._square(lows), self._square(highs))
        squares = rows * self._width + columns
        self._shapes = shapes[np.argsort(squares, kind="stable")].astype(np.int32)
        counts = np.bincount(squares, minlength=self._width * (int(self._last[1]) + 1))
        self._firsts = np.append(0, np.cumsum(counts)).astype(np.int32)

    def near(self, points: Floats) -> tuple[Ints, Ints]:
        """Pairs of a point and a shape that may hold it, in the order of the points."""
        columns, rows = self._square(points).T
        squares = rows * self._width + columns
        firsts = self._firsts[squares].astype(np.int64)
        owners, entries = spans(firsts, self._firsts[squares + 1] - firsts)
        return owners, self._shapes[entries].astype(np.int64)

    def _square(self, points: Floats) -> Ints:
        squares: Ints = np.minimum(
            np.maximum((points - self._origin) / self._side, 0), self._last
        ).astype(np.int64)
        return squares


class TriangleFinder:
    """Which of some anticlockwise triangles hold a point, borders included."""

    def __init__(self, xs: Floats, ys: Floats) -> None:
        """Three corners for each triangle in turn."""
        self._xs, self._ys = (np.ascontiguousarray(each.reshape(-1, 3).T) for each in (xs, ys))
        self._buckets = Buckets(self._xs, self._ys)

    def holding(self, points: Floats) -> tuple[Ints, Ints]:
        """Pairs of a point and a triangle, in the order of the points."""
        owners, triangles = self._buckets.near(points)
        x = self._xs.take(triangles, axis=1) - points[:, 0][owners]
        y = self._ys.take(triangles, axis=1) - points[:, 1][owners]
        inside: Mask = x[0] * y[1] >= y[0] * x[1]
        inside &= x[1] * y[2] >= y[1] * x[2]
        inside &= x[2] * y[0] >= y[2] * x[0]
        return owners[inside], triangles[inside]
