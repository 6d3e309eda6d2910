"""The exact shortest path across a triangle mesh, to the nearest of some goals.

A* over cones of sight, as in Polyanya (Cui, Harabor and Grastien, 2017). A cone has a root, which
is the start or a corner, and passes from triangle to triangle, splitting at each vertex that it
sees. A corner that it grazes becomes the root of a new cone, over the shadow behind the corner.
A cone is dropped when a vertex beside it reaches all of it sooner (Xin and Wang, 2009).
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import count
from math import hypot, inf
from typing import Any, NamedTuple, Protocol

import numpy as np

from navmetrics_ros.maps.goals import Goals
from navmetrics_ros.maps.half_edges import NEXT, PINCH, PREVIOUS, SEAM, WALL
from navmetrics_ros.maps.limits import MAX_SEARCH_STEPS, SearchLimitError
from navmetrics_ros.maps.raster import Point

_Root = tuple[float, float, float, Any, int]
"""x, y, the distance from the start, the root before it or None, and its vertex or -1."""

_TIE = 1e-9


class HalfEdges(Protocol):
    """A mesh as `half_edges` lays it out. Seen from above, its triangles may overlap."""

    xs: array[float]
    ys: array[float]
    vertices: array[int]
    kinds: array[int]
    twins: array[int]
    dead_ends: bytearray
    walls: Sequence[Sequence[float]]
    """By kind of corner, x and y along each of its walls. Anticlockwise between them is blocked."""

    def cross_seam(self, edge: int) -> int:
        """The twin of a SEAM half-edge."""


class Path(NamedTuple):
    """What a search finds."""

    length: float
    """With the goal's move."""
    points: list[Point]
    """The start, each bend, and the goal."""
    bends: list[int]
    """The vertex of each bend."""
    row: int
    """In the goals."""


class Search:
    """One query. Rays are vectors from their root, so tests between corners are exact."""

    def __init__(self, mesh: HalfEdges, start: Point, goals: Goals) -> None:
        self._mesh = mesh
        self._start = start
        self._goals = goals
        self._goal_triangles = goals.by_triangle()
        self._discs = sorted(
            (hypot(x - start[0], y - start[1]) - radius, x, y, radius)
            for x, y, radius in goals.discs()
        )
        self._ways_to_goal = _dead_ends_holding(mesh, list(self._goal_triangles))
        self._queue: list[tuple[Any, ...]] = []
        self._order = count()
        self._distances: dict[int, float] = {}
        self._length = inf
        self._arrival: tuple[_Root, int] | None = None
        self._steps = 0

    def path(self, start_triangles: list[int]) -> Path | None:
        """A shortest path to the nearest goal."""
        self._set_out((*self._start, 0.0, None, -1), start_triangles)
        queue = self._queue
        while queue and queue[0][0] < self._length - _TIE:
            _, _, root, edge, rays = heappop(queue)
            if rays:
                self._follow(root, edge, *rays)
            elif root[2] <= self._distances[root[4]]:
                self._turn(root, edge)
            if self._steps > MAX_SEARCH_STEPS:
                raise SearchLimitError(f"{MAX_SEARCH_STEPS:,} search steps")
        if not self._arrival:
            return None
        roots, row = [self._arrival[0]], self._arrival[1]
        while roots[-1][3]:
            roots.append(roots[-1][3])
        roots.reverse()
        x, y = self._goals.points[row].tolist()
        points = [*(root[:2] for root in roots), (x, y)]
        return Path(self._length, points, [root[4] for root in roots[1:]], row)

    def _set_out(self, start: _Root, triangles: list[int]) -> None:
        xs, ys = self._mesh.xs, self._mesh.ys
        x, y = start[:2]
        for triangle in triangles:
            if triangle in self._goal_triangles:
                self._arrive(start, triangle)
            for edge in range(3 * triangle, 3 * triangle + 3):
                after = edge + NEXT[edge % 3]
                lx, ly, rx, ry = xs[after] - x, ys[after] - y, xs[edge] - x, ys[edge] - y
                self._see(start, edge, rx, ry)
                if rx * ly > ry * lx:
                    self._offer(start, self._cross(edge), lx, ly, rx, ry)

    def _cross(self, edge: int) -> int:
        """The half-edge's twin, or WALL if no path to the goal crosses it."""
        mesh = self._mesh
        if mesh.dead_ends[edge] and edge not in self._ways_to_goal:
            return WALL
        twin = mesh.twins[edge]
        return mesh.cross_seam(edge) if twin == SEAM else twin

    def _arrive(self, root: _Root, triangle: int, *rays: float) -> None:
        """Go straight to the triangle's goals: those between a left and a right ray, or all."""
        rows = self._goal_triangles[triangle]
        dx, dy = (self._goals.points.take(rows, axis=0) - root[:2]).T
        lengths = np.hypot(dx, dy) + self._goals.moves[rows]
        if rays:
            lx, ly, rx, ry = rays
            lengths[(lx * dy > ly * dx) | (rx * dy < ry * dx)] = inf
        best = lengths.argmin()
        if root[2] + lengths[best] < self._length:
            self._length, self._arrival = root[2] + float(lengths[best]), (root, int(rows[best]))

    def _see(self, root: _Root, edge: int, dx: float, dy: float) -> None:
        """The vertex that starts `edge` is in sight; queue it if a path can bend round it."""
        mesh = self._mesh
        distance, vertex, kind = root[2] + hypot(dx, dy), mesh.vertices[edge], mesh.kinds[edge]
        # The two sides of a pinch are different places, so one distance cannot stand for both.
        if distance >= self._distances.get(vertex, inf) - _TIE or kind == PINCH:
            return
        self._distances[vertex] = distance
        if not kind:
            return
        ax, ay, bx, by = mesh.walls[kind]
        if (dx * ay > dy * ax) == (dx * by >= dy * bx):  # Both walls are on one side of the ray.
            x, y, bound = mesh.xs[edge], mesh.ys[edge], inf
            for least, gx, gy, radius in self._discs:
                if least >= bound:
                    break
                bound = min(bound, distance + max(hypot(gx - x, gy - y) - radius, 0.0))
            corner = x, y, distance, root, vertex
            heappush(self._queue, (bound, next(self._order), corner, edge, None))

    def _follow(self, root: _Root, edge: int, lx: float, ly: float, rx: float, ry: float) -> None:
        """Carry a cone, between a left and a right ray, onwards until it forks or ends."""
        xs, ys, cross = self._mesh.xs, self._mesh.ys, self._cross
        x, y, _, _, _ = root
        while edge >= 0:
            self._steps += 1
            if edge // 3 in self._goal_triangles:
                self._arrive(root, edge // 3, lx, ly, rx, ry)
            left, right = edge + PREVIOUS[edge % 3], edge + NEXT[edge % 3]
            dx, dy = xs[left] - x, ys[left] - y
            inside_left, inside_right = ly * dx - lx * dy, rx * dy - ry * dx
            if inside_left >= 0 and inside_right >= 0:
                self._see(root, left, dx, dy)
            if inside_left <= 0:
                edge = cross(right)
            elif inside_right <= 0:
                edge = cross(left)
            else:
                left, right = cross(left), cross(right)
                if left < 0:
                    edge, lx, ly = right, dx, dy
                elif right < 0:
                    edge, rx, ry = left, dx, dy
                else:
                    self._offer(root, left, lx, ly, dx, dy)
                    self._offer(root, right, dx, dy, rx, ry)
                    return

    def _turn(self, corner: _Root, edge: int) -> None:
        """Walk round the corner that starts `edge`, and open cones over its shadow."""
        xs, ys = self._mesh.xs, self._mesh.ys
        x, y, _, before, _ = corner
        dx, dy = x - before[0], y - before[1]
        ax, ay, _, _ = self._mesh.walls[self._mesh.kinds[edge]]
        to_left = dx * ay > dy * ax
        while True:
            self._steps += 1
            if edge // 3 in self._goal_triangles:
                self._arrive(corner, edge // 3)
            left, right = edge + PREVIOUS[edge % 3], edge + NEXT[edge % 3]
            lx, ly, rx, ry = xs[left] - x, ys[left] - y, xs[right] - x, ys[right] - y
            left_side, right_side = dx * ly - dy * lx, dx * ry - dy * rx
            if left_side > 0 if to_left else right_side < 0:
                if to_left or left_side <= 0:
                    self._see(corner, left, lx, ly)
                else:
                    lx, ly = dx, dy
                if not to_left or right_side >= 0:
                    self._see(corner, right, rx, ry)
                else:
                    rx, ry = dx, dy
                self._offer(corner, self._cross(right), lx, ly, rx, ry)
            edge = self._cross(left if to_left else edge)
            if edge < 0:
                return
            if not to_left:
                edge += NEXT[edge % 3]

    def _offer(self, root: _Root, edge: int, lx: float, ly: float, rx: float, ry: float) -> None:
        """Queue a cone that enters by `edge`, under the shortest that a path through it can be."""
        if edge < 0:
            return
        mesh, distances = self._mesh, self._distances
        x, y, distance, _, _ = root
        after = edge + NEXT[edge % 3]
        # From the root: the edge runs from a, on the left, to b, and the cone covers p to q of it.
        ax, ay, bx, by = (
            mesh.xs[edge] - x,
            mesh.ys[edge] - y,
            mesh.xs[after] - x,
            mesh.ys[after] - y,
        )
        ex, ey = bx - ax, by - ay
        height = ay * bx - ax * by
        to_p = height / (ly * ex - lx * ey or inf)
        to_q = height / (ry * ex - rx * ey or inf)
        px, py, qx, qy = lx * to_p, ly * to_p, rx * to_q, ry * to_q
        at_p, at_q = distance + hypot(px, py), distance + hypot(qx, qy)
        if (
            distances.get(mesh.vertices[edge], inf) + hypot(qx - ax, qy - ay) < at_q - 1e-6
            or distances.get(mesh.vertices[after], inf) + hypot(px - bx, py - by) < at_p - 1e-6
        ):
            return
        bound = inf
        for least, gx, gy, radius in self._discs:
            if least >= bound:
                break
            gx, gy = gx - x, gy - y
            beyond = ex * (gy - ay) - ey * (gx - ax)
            if beyond < 0:  # The goal is on the root's side of the edge: aim for its mirror image.
                scale = 2 * beyond / (ex * ex + ey * ey)
                gx, gy = gx + scale * ey, gy - scale * ex
            if lx * gy > ly * gx or rx * gy < ry * gx:
                through = min(at_p + hypot(gx - px, gy - py), at_q + hypot(gx - qx, gy - qy))
            else:
                through = distance + hypot(gx, gy)
            if through - radius < bound:
                bound = through - radius
        heappush(self._queue, (bound, next(self._order), root, edge, (lx, ly, rx, ry)))


def _dead_ends_holding(mesh: HalfEdges, triangles: list[int]) -> set[int]:
    """The half-edges into dead ends that must be crossed to reach these triangles."""
    entrances, pending = set(), list(triangles)
    while pending:
        first = 3 * pending.pop()
        for twin in mesh.twins[first : first + 3]:
            if twin >= 0 and mesh.dead_ends[twin] and twin not in entrances:
                entrances.add(twin)
                pending.append(twin // 3)
    return entrances
