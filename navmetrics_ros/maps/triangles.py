"""Triangulates the free space of one rectangular tile of a map.

The vertices are the corners of the obstacles. Straight walls are halved until no other vertex
lies in the circle that has a piece as its diameter, which makes every piece a Delaunay edge.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay, cKDTree

from navmetrics_ros.core.arrays import Ints, Mask
from navmetrics_ros.maps.half_edges import FIRST_CORNER, PINCH, SEAM, WALL, dead_ends_of, twins_of

# A corner is named after its one blocked cell.
_NORTH_EAST, _NORTH_WEST, _SOUTH_WEST, _SOUTH_EAST = range(FIRST_CORNER, FIRST_CORNER + 4)
CORNER_WALLS: tuple[tuple[float, ...], ...] = (
    *[()] * FIRST_CORNER,
    (1.0, 0.0, 0.0, 1.0),
    (0.0, 1.0, -1.0, 0.0),
    (-1.0, 0.0, 0.0, -1.0),
    (0.0, -1.0, 1.0, 0.0),
)

# By the blocked cells round a vertex: south-west 1, south-east 2, north-west 4, north-east 8.
_KINDS = np.zeros(16, dtype=np.uint8)
_KINDS[[1, 2, 4, 8, 6, 9]] = _SOUTH_WEST, _SOUTH_EAST, _NORTH_WEST, _NORTH_EAST, PINCH, PINCH
_WALL_ALONG_X, _WALL_ALONG_Y = (3, 12), (5, 10)
_BENDS = ~np.isin(np.arange(16), (0, 15, *_WALL_ALONG_X, *_WALL_ALONG_Y))


@dataclass(frozen=True)
class Triangles:
    """One row for each half-edge."""

    starts: Ints
    """x, y within the tile."""
    ends: Ints
    kinds: NDArray[np.uint8]
    """What the vertex at the start is."""
    twins: Ints
    """The same edge in the neighbouring triangle, or WALL, or SEAM."""
    dead_ends: Mask
    """Whether the only way back from beyond this half-edge is through it."""


def triangulate(framed: Mask) -> Triangles:
    """`framed` holds the tile's free cells and one more cell on every side."""
    points, vertices = free_triangles(framed)
    first, second = vertices.ravel(), vertices[:, [1, 2, 0]].ravel()
    starts, ends = points[first], points[second]
    twins = twins_of(first, second)
    x, y = (starts + 1 + cell_beyond(starts, ends)).T
    twins[(twins == WALL) & framed[y, x]] = SEAM
    kinds = _KINDS[_around(framed)[starts[:, 1], starts[:, 0]]]
    return Triangles(starts, ends, kinds, twins, dead_ends_of(twins))


def free_triangles(framed: Mask, wall_points: Ints | None = None) -> tuple[Ints, Ints]:
    """Vertices, among them any `wall_points`, and the triangles that cover the free cells."""
    points = _corners(_around(framed), wall_points)
    walls = np.concatenate([_walls(points, framed), _walls(points[:, ::-1], framed.T)[..., ::-1]])
    points = _split_walls(points, walls)
    return points, _delaunay(points, framed)


def cell_beyond(starts: Ints, ends: Ints) -> Ints:
    """From the start of half-edges along grid lines, the offset of the cell on their right."""
    along = np.sign(ends - starts)
    right = along[:, ::-1] * (1, -1)
    offsets: Ints = np.minimum(along + right, 0).clip(-1)
    return offsets


def _around(framed: Mask) -> NDArray[np.uint8]:
    blocked = (~framed).view(np.uint8)
    return blocked[:-1, :-1] + 2 * blocked[:-1, 1:] + 4 * blocked[1:, :-1] + 8 * blocked[1:, 1:]


def _corners(around: NDArray[np.uint8], wall_points: Ints | None) -> Ints:
    """Where a wall bends or meets the tile's border; neighbouring tiles find the same ones."""
    chosen = _BENDS[around]
    chosen[[0, -1]] |= np.isin(around[[0, -1]], _WALL_ALONG_Y)
    chosen[:, [0, -1]] |= np.isin(around[:, [0, -1]], _WALL_ALONG_X)
    chosen[[0, 0, -1, -1], [0, -1, 0, -1]] = True
    if wall_points is not None:
        chosen[wall_points[:, 1], wall_points[:, 0]] = True
    rows, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    return np.column_stack([columns, rows])


def _walls(points: Ints, framed: Mask) -> Ints:
    """Both ends of each wall along x. Those on the border are hull edges, and need no care."""
    points = points[np.lexsort(points.T)]
    x, y = points[:-1].T
    inside = (y == points[1:, 1]) & (y > 0) & (y < len(framed) - 2)
    is_wall = inside & (framed[y, x + 1] != framed[y + 1, x + 1])
    return np.stack([points[:-1][is_wall], points[1:][is_wall]], axis=1)


def _split_walls(points: Ints, walls: Ints) -> Ints:
    """Add vertices on the walls until each piece is sure to be an edge. A unit piece always is."""
    while True:
        lengths = np.abs(walls[:, 1] - walls[:, 0]).sum(axis=1)
        walls, lengths = walls[lengths > 1], lengths[lengths > 1]
        if not len(walls):
            return points
        tree = cKDTree(points, balanced_tree=False)
        third_nearest = tree.query(walls.mean(axis=1), k=[3])[0][:, 0]
        crowded = third_nearest <= lengths / 2 + 1e-6
        if not crowded.any():
            return points
        middles = walls[crowded].sum(axis=1) // 2
        points = np.concatenate([points, middles])
        halves = [np.stack([walls[crowded, end], middles], axis=1) for end in (0, 1)]
        walls = np.concatenate([walls[~crowded], *halves])


def _delaunay(points: Ints, framed: Mask) -> Ints:
    """The vertices of the Delaunay triangles that cover free cells, anticlockwise."""
    vertices: Ints = Delaunay(points).simplices.astype(np.int64)
    a, b, c = points[vertices.T]
    areas = (b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]
    vertices[areas < 0] = vertices[areas < 0, ::-1]
    x, y = ((a + b + c) // 3 + 1).T
    kept: Ints = vertices[(areas != 0) & framed[y, x]]
    return kept
