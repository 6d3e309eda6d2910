"""Operations on masks of cells. Points are (column, row), in cell widths."""

from __future__ import annotations

import math

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.maps.buckets import cells_in
from navmetrics_ros.maps.limits import MAX_INFLATION_WORK, SearchLimitError

Point = tuple[float, float]
Cell = tuple[int, int]


def inflate(occupied: Mask, radius: float) -> Mask:
    """The cells whose centre is at most `radius` cells from an occupied cell's centre."""
    from scipy import ndimage

    radius = min(radius, sum(occupied.shape))
    if radius * occupied.size > MAX_INFLATION_WORK:
        raise SearchLimitError(f"{MAX_INFLATION_WORK:,} steps to widen the walls by robot_radius")
    squared = int(radius * radius + 1e-6)
    # A disc is a union of rectangles. They take far less time and memory than a distance transform.
    heights = {math.isqrt(squared - y * y): y for y in range(math.isqrt(squared) + 1)}
    inflated = np.zeros_like(occupied)
    for x, y in heights.items():
        inflated |= ndimage.maximum_filter(occupied, (2 * y + 1, 2 * x + 1), mode="constant")
    return inflated


def outline(mask: Mask) -> Mask:
    """The set cells that have an unset cell, or the edge of the mask, on one of their sides."""
    edge = mask.copy()
    edge[1:-1, 1:-1] &= ~(mask[:-2, 1:-1] & mask[2:, 1:-1] & mask[1:-1, :-2] & mask[1:-1, 2:])
    return edge


def cells_touching(mask: Mask, points: Floats) -> tuple[Ints, Ints]:
    """Pairs of a point on the mask and a set cell that holds it, sides and corners included."""
    highs = points.astype(np.int64)
    owners, cells = np.arange(len(points)), highs
    if (on_line := highs == points).any():
        lasts = np.minimum(highs, np.subtract(mask.shape[::-1], 1))
        owners, columns, rows = cells_in(np.maximum(highs - on_line, 0), lasts)
        cells = np.column_stack([columns, rows])
    is_set = mask[cells[:, 1], cells[:, 0]]
    return owners[is_set], cells[is_set]


def in_sight(free: Mask, start: Point, end: Point) -> bool:
    """Whether a segment stays on free cells, without slipping between diagonal neighbours.

    A segment that runs exactly along a grid line is judged by the cells above or right of it.
    """
    shares = [np.array([0.0, 1.0])]
    for a, b in zip(start, end, strict=True):
        if a != b:
            shares.append((np.arange(math.floor(min(a, b)) + 1, max(a, b)) - a) / (b - a))
    cuts = np.sort(np.concatenate(shares))
    middles = ((cuts[1:] + cuts[:-1]) / 2)[cuts[1:] - cuts[:-1] > 1e-12]
    columns = (start[0] + middles * (end[0] - start[0])).astype(np.intp)
    rows = (start[1] + middles * (end[1] - start[1])).astype(np.intp)
    np.minimum(columns, free.shape[1] - 1, out=columns)
    np.minimum(rows, free.shape[0] - 1, out=rows)
    return bool(
        free[rows, columns].all()
        and (free[rows[1:], columns[:-1]] | free[rows[:-1], columns[1:]]).all()
    )


def nearest_free(free: Mask, passable: Mask, point: Point, reach: float) -> Point | None:
    """The nearest point of a free cell within `reach`, in a straight line over passable cells."""
    rows, columns = np.nonzero(outline(free))
    corners = np.column_stack([columns, rows])
    nearest = np.clip(point, corners, corners + 1)
    distances = np.hypot(*(nearest - point).T)
    for index in np.argsort(distances, kind="stable"):
        if distances[index] > reach:
            break
        # Aim just inside the cell, so that touching it across a diagonal wall does not count.
        x, y = nearest[index] + (corners[index] + 0.5 - nearest[index]) * 1e-6
        if in_sight(passable, point, (x, y)):
            return float(nearest[index, 0]), float(nearest[index, 1])
    return None
