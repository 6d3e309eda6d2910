"""A walkable surface, on which the robot is a point. Points are plan x, plan y and height."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.maps.buckets import Buckets, TriangleFinder, least_of_each
from navmetrics_ros.maps.crossings import crossings
from navmetrics_ros.maps.goals import Goals
from navmetrics_ros.maps.half_edges import FIRST_CORNER, WALL, dead_ends_of, following
from navmetrics_ros.maps.route import MAX_ENDPOINT_MOVE_M
from navmetrics_ros.maps.search import Search

MAX_SUNK_M = 0.5
"""How far below its surface a point may be. A navmesh lies above the true floor."""
MAX_RAISED_M = 2.0
"""How far above its surface a point may be, such as a camera that is higher than the robot."""


class Ground(Protocol):
    """The heights of a surface's triangles."""

    def heights(self, triangles: Ints, points: Floats) -> Floats:
        """At points that lie inside these triangles."""

    def relief(self, triangles: Ints) -> Floats:
        """How far the true ground can be from those heights."""

    def drape(self, surface: Surface, line: Floats, triangles: Ints, bends: list[int]) -> Floats:
        """n x 3 points along a line, given the triangle of each stretch and the rows that bend."""


class Places(NamedTuple):
    """Where some points stand on the surface."""

    triangles: Ints
    """-1 for a point that stands on none."""
    points: Floats
    """n x 2, each strictly inside its triangle."""
    moves: Floats
    """How far each had to go sideways."""


class Surface:
    """Triangles as `half_edges` lays them out. Floors may overlap; only twins join them."""

    def __init__(
        self, starts: Floats, twins: Ints, ground: Ground, *, radius_m: float, height_m: float
    ) -> None:
        """`starts` has the plan x and y of each half-edge. The sizes are the robot's."""
        self.ground = ground
        self.reach_m = max(MAX_ENDPOINT_MOVE_M, 2 * radius_m)
        self.height_m = height_m
        joined, self._borders = np.flatnonzero(twins != WALL), np.flatnonzero(twins == WALL)
        # Numbering the vertices by the triangles round them keeps the two sides of a pinch apart.
        vertices = _components(len(twins), joined, following(twins[joined]))
        self.islands = _components(len(twins) // 3, joined // 3, twins[joined] // 3)
        """For each triangle, a number that it shares with all that can be reached from it."""
        self._centres = starts.reshape(-1, 3, 2).mean(axis=1)
        self._starts = starts
        kinds, self.walls = _corners(starts, vertices, self._borders)
        self.xs, self.ys = (array("d", each.tobytes()) for each in starts.T)
        self.vertices, self.kinds, self.twins = (
            array("i", each.astype(np.intc).tobytes()) for each in (vertices, kinds, twins)
        )
        self.dead_ends = bytearray(dead_ends_of(twins).tobytes())
        self._finder = TriangleFinder(*starts.T)

    @property
    def corners(self) -> Floats:
        """n x 3 x 2: the triangles, seen from above."""
        return self._starts.reshape(-1, 3, 2)

    def cross_seam(self, edge: int) -> int:
        """A surface is whole, so this is just the twin."""
        return self.twins[edge]

    def inside(self, triangles: Ints, points: Floats) -> Floats:
        """Points that may be on their triangles' borders, moved in by a negligible part."""
        moved: Floats = points + (self._centres.take(triangles, axis=0) - points) * 1e-7
        return moved

    def _under(self, points: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """For each triangle over or under a point: the point, triangle, spot and height."""
        owners, triangles = self._finder.holding(points[:, :2])
        spots = self.inside(triangles, points.take(owners, axis=0)[:, :2])
        return owners, triangles, spots, self.ground.heights(triangles, spots)

    def height_ranges(self, points: Floats) -> tuple[Floats, Floats]:
        """The lowest and highest surface at each point, or else beside it; NaN if there is none."""
        owners, _, _, heights = self._under(points)
        rest = np.setdiff1d(np.arange(len(points)), owners)
        near, beside, spots, moves = self._borders_near(points[rest, :2])
        closest = least_of_each(near, moves)
        limits = np.zeros(len(rest))
        limits[near[closest]] = moves[closest] + 0.1
        kept = moves <= limits[near]
        owners = np.append(owners, rest[near[kept]])
        heights = np.append(heights, self.ground.heights(beside[kept], spots[kept]))
        lows, highs = np.full((2, len(points)), np.nan)
        np.fmin.at(lows, owners, heights)
        np.fmax.at(highs, owners, heights)
        return lows, highs

    def place(self, points: Floats) -> Places:
        """Stand each point on the surface.

        That is where the robot's body holds the point; else the nearest such place within reach
        sideways; else a surface further below.
        """
        count = len(points)
        places = Places(np.full(count, -1), np.full((count, 2), np.nan), np.zeros(count))

        def choose(owners: Ints, triangles: Ints, spots: Floats, costs: Floats, fit: Mask) -> Ints:
            best = np.flatnonzero(fit)
            best = best[least_of_each(owners[best], costs[best])]
            places.triangles[owners[best]] = triangles[best]
            places.points[owners[best]] = spots.take(best, axis=0)
            return best

        owners, triangles, spots, heights = self._under(points)
        gaps = points[:, 2][owners] - heights
        if len(choose(owners, triangles, spots, abs(gaps), self._holds(triangles, gaps))) == count:
            return places

        rest = np.flatnonzero(places.triangles < 0)
        near, beside, edge_spots, moves = self._borders_near(points[rest, :2])
        near = rest[near]
        edge_gaps = points[near, 2] - self.ground.heights(beside, edge_spots)
        costs = moves + 0.1 * abs(edge_gaps)
        best = choose(near, beside, edge_spots, costs, self._holds(beside, edge_gaps))
        places.moves[near[best]] = moves[best]

        fit = self._holds(triangles, gaps, MAX_RAISED_M) & (places.triangles[owners] < 0)
        choose(owners, triangles, spots, abs(gaps), fit)
        return places

    def path(self, start: Places, goals: Places) -> tuple[int, float, Floats] | None:
        """The goal that is nearest in plan, that length with the goal's move, and the path."""
        first = int(start.triangles[0])
        numbers = np.flatnonzero(
            (goals.triangles >= 0) & (self.islands[goals.triangles] == self.islands[first])
        )
        if not len(numbers):
            return None
        placed = Goals(goals.points[numbers], goals.moves[numbers], goals.triangles[numbers])
        x, y = start.points[0].tolist()
        found = Search(self, (x, y), placed).path([first])
        if not found:
            return None
        line, crossed, bends = crossings(self, found, first, int(placed.triangles[found.row]))
        draped = self.ground.drape(self, np.array(line), np.array(crossed), bends)
        return int(numbers[found.row]), found.length, draped

    def _holds(self, triangles: Ints, gaps: Floats, raised_m: float | None = None) -> Mask:
        """Whether points this far above the triangles are within the robot, or else `raised_m`."""
        relief = self.ground.relief(triangles)
        return (gaps >= -MAX_SUNK_M - relief) & (gaps <= (raised_m or self.height_m) + relief)

    @cached_property
    def _border_buckets(self) -> Buckets:
        ends = self._starts[np.stack([self._borders, following(self._borders)])]
        return Buckets(ends[..., 0], ends[..., 1], margin=self.reach_m)

    def _borders_near(self, points: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """For each wall within reach of a point: the point, triangle, spot and distance."""
        owners, walls = self._border_buckets.near(points)
        edges = self._borders[walls]
        starts, points = self._starts.take(edges, axis=0), points.take(owners, axis=0)
        along = self._starts.take(following(edges), axis=0) - starts
        shares = np.einsum("ij,ij->i", points - starts, along) / np.einsum("ij,ij->i", along, along)
        spots = starts + along * shares.clip(0, 1)[:, None]
        moves = np.hypot(*(spots - points).T)
        near = np.flatnonzero(moves <= self.reach_m)
        triangles = edges[near] // 3
        return owners[near], triangles, self.inside(triangles, spots[near]), moves[near]


def _components(count: int, first: Ints, second: Ints) -> Ints:
    links = coo_matrix((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    labels: Ints = connected_components(links, directed=False)[1]
    return labels


def _corners(
    starts: Floats, vertices: Ints, borders: Ints
) -> tuple[Ints, Sequence[Sequence[float]]]:
    """The kind of each half-edge's vertex, and the walls of each kind. Each corner is a kind."""
    ends = following(borders)
    walls = np.zeros((vertices.max() + 1, 4))
    walls[vertices[ends], :2] = starts[borders] - starts[ends]
    walls[vertices[borders], 2:] = starts[ends] - starts[borders]
    ax, ay, bx, by = walls.T
    is_corner = (ax * by > ay * bx) | ((ax * by == ay * bx) & (ax * bx + ay * by > 0))
    kinds = np.where(is_corner, np.cumsum(is_corner) - 1 + FIRST_CORNER, 0)
    return kinds[vertices], [()] * FIRST_CORNER + walls[is_corner].tolist()
