"""The exact shortest path across a triangle mesh.

A* over cones of sight, as in Polyanya (Cui, Harabor and Grastien, 2017). A cone has a root, which
is the start or a corner, and passes from triangle to triangle, splitting at each vertex that it
sees. A corner that it grazes becomes the root of a new cone, over the shadow behind the corner.
A cone is dropped when a vertex beside it reaches all of it sooner (Xin and Wang, 2009).
"""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count
from math import hypot, inf
from typing import Any

from navmetrics_ros.maps.limits import MAX_SEARCH_STEPS, SearchLimitError
from navmetrics_ros.maps.mesh import Mesh
from navmetrics_ros.maps.raster import Point
from navmetrics_ros.maps.triangles import NORTH_EAST, NORTH_WEST, PINCH, SEAM, SOUTH_EAST, WALL

_Root = tuple[float, float, float, Any]
"""x, y, the distance from the start, and the root before it or None."""

_TIE = 1e-9
# Steps to the next and the previous half-edge of a triangle, by half-edge modulo 3.
_NEXT, _PREVIOUS = (1, 1, -2), (2, -1, -1)
# The direction of a corner's blocked cell, by kind of vertex.
_BLOCKED_X = [1.0 if kind in (NORTH_EAST, SOUTH_EAST) else -1.0 for kind in range(6)]
_BLOCKED_Y = [1.0 if kind in (NORTH_EAST, NORTH_WEST) else -1.0 for kind in range(6)]


class Search:
    """One query. Rays are vectors from their root, so tests between corners are exact."""

    def __init__(self, mesh: Mesh, goal: Point, goal_triangles: list[int]) -> None:
        self._mesh = mesh
        self._goal = goal
        self._goal_triangles = set(goal_triangles)
        self._ways_to_goal = _dead_ends_holding(mesh, goal_triangles)
        self._queue: list[tuple[Any, ...]] = []
        self._order = count()
        self._distances: dict[int, float] = {}
        self._arrival: _Root = (*goal, inf, None)
        self._steps = 0

    def path_from(self, start: Point, start_triangles: list[int]) -> list[Point] | None:
        """The points of a shortest path, from the start to the goal."""
        self._set_out((*start, 0.0, None), start_triangles)
        queue, vertices = self._queue, self._mesh.vertices
        while queue and queue[0][0] < self._arrival[2] - _TIE:
            _, _, root, edge, rays = heappop(queue)
            if rays:
                self._follow(root, edge, *rays)
            elif root[2] <= self._distances[vertices[edge]]:
                self._turn(root, edge)
            if self._steps > MAX_SEARCH_STEPS:
                raise SearchLimitError(f"{MAX_SEARCH_STEPS:,} search steps")
        points, root = [], self._arrival
        while root:
            points.append(root[:2])
            root = root[3]
        return points[::-1] if len(points) > 1 else None

    def _set_out(self, start: _Root, triangles: list[int]) -> None:
        xs, ys = self._mesh.xs, self._mesh.ys
        x, y, _, _ = start
        for triangle in triangles:
            if triangle in self._goal_triangles:
                self._arrive(start)
            for edge in range(3 * triangle, 3 * triangle + 3):
                after = edge + _NEXT[edge % 3]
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

    def _arrive(self, root: _Root) -> None:
        x, y = self._goal
        distance = root[2] + hypot(x - root[0], y - root[1])
        if distance < self._arrival[2]:
            self._arrival = x, y, distance, root

    def _see(self, root: _Root, edge: int, dx: float, dy: float) -> None:
        """The vertex that starts `edge` is in sight; queue it if a path can bend round it."""
        mesh = self._mesh
        distance, vertex, kind = root[2] + hypot(dx, dy), mesh.vertices[edge], mesh.kinds[edge]
        # The two sides of a pinch are different places, so one distance cannot stand for both.
        if distance >= self._distances.get(vertex, inf) - _TIE or kind == PINCH:
            return
        self._distances[vertex] = distance
        if kind and (dx * _BLOCKED_X[kind] < 0) != (dy * _BLOCKED_Y[kind] < 0):
            x, y = mesh.xs[edge], mesh.ys[edge]
            bound = distance + hypot(self._goal[0] - x, self._goal[1] - y)
            heappush(self._queue, (bound, next(self._order), (x, y, distance, root), edge, None))

    def _follow(self, root: _Root, edge: int, lx: float, ly: float, rx: float, ry: float) -> None:
        """Carry a cone, between a left and a right ray, onwards until it forks or ends."""
        xs, ys, cross = self._mesh.xs, self._mesh.ys, self._cross
        x, y, _, _ = root
        while edge >= 0:
            self._steps += 1
            if edge // 3 in self._goal_triangles:
                dx, dy = self._goal[0] - x, self._goal[1] - y
                if lx * dy <= ly * dx and rx * dy >= ry * dx:
                    self._arrive(root)
            left, right = edge + _PREVIOUS[edge % 3], edge + _NEXT[edge % 3]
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
        xs, ys, kind = self._mesh.xs, self._mesh.ys, self._mesh.kinds[edge]
        x, y, _, before = corner
        dx, dy = x - before[0], y - before[1]
        to_left = dx * _BLOCKED_Y[kind] > dy * _BLOCKED_X[kind]
        while True:
            self._steps += 1
            if edge // 3 in self._goal_triangles:
                self._arrive(corner)
            left, right = edge + _PREVIOUS[edge % 3], edge + _NEXT[edge % 3]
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
                edge += _NEXT[edge % 3]

    def _offer(self, root: _Root, edge: int, lx: float, ly: float, rx: float, ry: float) -> None:
        """Queue a cone that enters by `edge`, under the shortest that a path through it can be."""
        if edge < 0:
            return
        mesh, distances = self._mesh, self._distances
        x, y, distance, _ = root
        after = edge + _NEXT[edge % 3]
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
        gx, gy = self._goal[0] - x, self._goal[1] - y
        beyond = ex * (gy - ay) - ey * (gx - ax)
        if beyond < 0:  # The goal is on the root's side of the edge: aim for its mirror image.
            scale = 2 * beyond / (ex * ex + ey * ey)
            gx, gy = gx + scale * ey, gy - scale * ex
        if lx * gy > ly * gx or rx * gy < ry * gx:
            bound = min(at_p + hypot(gx - px, gy - py), at_q + hypot(gx - qx, gy - qy))
        else:
            bound = distance + hypot(gx, gy)
        heappush(self._queue, (bound, next(self._order), root, edge, (lx, ly, rx, ry)))


def _dead_ends_holding(mesh: Mesh, triangles: list[int]) -> set[int]:
    """The half-edges into dead ends that must be crossed to reach these triangles."""
    entrances, pending = set(), list(triangles)
    while pending:
        first = 3 * pending.pop()
        for twin in mesh.twins[first : first + 3]:
            if twin >= 0 and mesh.dead_ends[twin] and twin not in entrances:
                entrances.add(twin)
                pending.append(twin // 3)
    return entrances
