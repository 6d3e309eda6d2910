"""The triangles that a path passes over, which say what floor it is on."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from math import hypot

from navmetrics_ros.maps.half_edges import NEXT
from navmetrics_ros.maps.raster import Point
from navmetrics_ros.maps.search import HalfEdges, Path

_TOUCH_M = 1e-9


def crossings(
    mesh: HalfEdges, path: Path, first: int, last: int
) -> tuple[list[Point], list[int], list[int]]:
    """The path cut at each edge, the triangle of each stretch, and which points are its own.

    It starts in the triangle `first` and ends in `last`.
    """
    line, triangles, bends, triangle = [path.points[0]], [], [0], first
    for (start, end), vertex in zip(pairwise(path.points), [*path.bends, -1], strict=True):
        entered: dict[int, tuple[int, Point]] = {triangle: (-1, start)}
        pending = [triangle]
        while True:
            triangle = pending.pop()
            corners = mesh.vertices[3 * triangle : 3 * triangle + 3]
            if vertex in corners or (vertex < 0 and triangle == last):
                break
            for beyond, point in _edges_touched(mesh, triangle, start, end):
                if beyond not in entered:
                    entered[beyond] = triangle, point
                    pending.append(beyond)
        stretches, at, point = [], triangle, end
        while at >= 0:
            stretches.append((at, point))
            at, point = entered[at]
        for at, point in reversed(stretches):
            triangles.append(at)
            line.append(point)
        bends.append(len(triangles))
    return line, triangles, bends


def _edges_touched(
    mesh: HalfEdges, triangle: int, start: Point, end: Point
) -> Iterator[tuple[int, Point]]:
    """The neighbours whose shared edge the segment touches, and where."""
    xs, ys, (x, y) = mesh.xs, mesh.ys, start
    length = hypot(end[0] - x, end[1] - y) or _TOUCH_M
    dx, dy = (end[0] - x) / length, (end[1] - y) / length
    for edge in range(3 * triangle, 3 * triangle + 3):
        if (twin := mesh.twins[edge]) < 0:
            continue
        after = edge + NEXT[edge % 3]
        ax, ay, bx, by = xs[edge] - x, ys[edge] - y, xs[after] - x, ys[after] - y
        a_side, b_side = dx * ay - dy * ax, dx * by - dy * bx
        if a_side > _TOUCH_M < b_side or a_side < -_TOUCH_M > b_side:
            continue
        a_along, b_along = dx * ax + dy * ay, dx * bx + dy * by
        if abs(a_side - b_side) <= 2 * _TOUCH_M:  # The edge lies on the line.
            along = min(max(min(a_along, b_along), 0.0), max(a_along, b_along))
        else:
            share = min(max(a_side / (a_side - b_side), 0.0), 1.0)
            along = a_along + (b_along - a_along) * share
        if -1e-6 <= along <= length + 1e-6:
            yield twin // 3, (x + dx * along, y + dy * along)
