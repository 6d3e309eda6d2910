"""Turns the walkable samples of a mesh into a surface.

They are cut by height into layers that do not overlap. Each layer is triangulated as a map is, and
joined to the others along the cuts. A triangle may span a hill, so the samples keep the heights.
"""

from __future__ import annotations

import math

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.floors import cuts_between
from navmetrics_ros.maps.half_edges import WALL, twins_of
from navmetrics_ros.maps.surface import Surface
from navmetrics_ros.maps.triangles import cell_beyond, free_triangles
from navmetrics_ros.maps.walkable import CELL_M, STEPS, Robot, Samples

_SMOOTH_CELLS = 5
"""On each side. Over half a metre, stairs become an incline and a scan's noise adds no length."""
_POINT_EVERY_M = 0.25
_SIDE_ENDS = np.array([[(1, 0), (1, 1)], [(1, 1), (0, 1)], [(0, 1), (0, 0)], [(0, 0), (1, 0)]])
"""For each of STEPS, the corners of that side of a cell."""


class SampledGround:
    """A height for each free cell of each layer. Cells are stored as runs along the rows."""

    def __init__(self, samples: Samples, layers: list[Ints], triangle_layers: Ints) -> None:
        self._origin, self._width = samples.origin, samples.width
        self._layer_cells = int(samples.cells[-1]) + 1
        self._triangle_layers = triangle_layers
        keys = np.concatenate(
            [samples.cells[layer] + index * self._layer_cells for index, layer in enumerate(layers)]
        )
        self._firsts = np.append(np.flatnonzero(np.diff(keys, prepend=-2) != 1), len(keys))
        self._keys = keys[self._firsts[:-1]]
        self._heights = samples.heights[np.concatenate(layers)].astype(np.float32)

    def heights(self, triangles: Ints, points: Floats) -> Floats:
        """At points that lie inside these triangles."""
        columns, rows = ((points - self._origin) / CELL_M).astype(np.int64).T
        keys = self._triangle_layers[triangles] * self._layer_cells + rows * self._width + columns
        runs = np.searchsorted(self._keys, keys, side="right") - 1
        return np.asarray(self._heights[self._firsts[runs] + keys - self._keys[runs]], np.float64)

    def relief(self, triangles: Ints) -> Floats:
        """None: the samples lie on the mesh."""
        return np.zeros(len(triangles))

    def drape(self, surface: Surface, line: Floats, triangles: Ints, bends: list[int]) -> Floats:
        """The line's bends and points between them, at smoothed heights."""
        along = np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T)))

        def points_at(distances: Floats) -> Floats:
            return np.column_stack([np.interp(distances, along, each) for each in line.T])

        even = np.linspace(0, along[-1], math.ceil(along[-1] / CELL_M) + 2)
        under = triangles[np.searchsorted(along[1:-1], even)]
        heights = self.heights(under, surface.inside(under, points_at(even)))
        window = np.full(2 * _SMOOTH_CELLS + 1, 1 / (2 * _SMOOTH_CELLS + 1))
        extended = np.pad(heights, _SMOOTH_CELLS, mode="reflect", reflect_type="odd")
        smooth = np.convolve(extended, window, mode="valid")
        kept = np.sort(np.append(along[bends], np.arange(0, along[-1], _POINT_EVERY_M)[1:]))
        return np.column_stack([points_at(kept), np.interp(kept, even, smooth)])


def surface_of(samples: Samples, robot: Robot) -> Surface:
    """The free samples as triangles."""
    if not samples.free.any():
        raise NavmetricsError(
            f"It has no place where a robot of radius {robot.robot_radius:g} m and height "
            f"{robot.robot_height:g} m can stand. Check that it is in metres, and give its "
            "upward axis with --up."
        )
    cuts = cuts_between(samples.cells, samples.heights, robot.rise_m)
    levels = np.searchsorted(cuts, samples.heights, side="right")
    levels[~samples.free] = -1
    used = np.flatnonzero(np.bincount(levels + 1)[1:])
    layers = [np.flatnonzero(levels == level) for level in used]
    parts = [_triangulate(samples, levels, layer) for layer in layers]
    offsets = np.cumsum([0, *(len(starts) for starts, _, _ in parts)])
    twins = np.concatenate(
        [np.where(part[1] == WALL, WALL, part[1] + offsets[at]) for at, part in enumerate(parts)]
    )
    seams = np.concatenate([seams for _, _, seams in parts])
    edges = np.flatnonzero(seams >= 0)
    first, second = edges[np.argsort(seams[edges])].reshape(-1, 2).T
    twins[first], twins[second] = second, first
    return Surface(
        np.concatenate([starts for starts, _, _ in parts]) * CELL_M + samples.origin,
        twins,
        SampledGround(samples, layers, np.repeat(np.arange(len(layers)), np.diff(offsets) // 3)),
        radius_m=robot.robot_radius,
        height_m=robot.robot_height,
    )


def _triangulate(samples: Samples, levels: Ints, layer: Ints) -> tuple[Ints, Ints, Ints]:
    """For each half-edge: its start, its twin, and a number shared across a cut or else -1."""
    cells, level = samples.cells[layer], levels[layer[0]]
    rows, columns = np.divmod(cells, samples.width)
    corner = np.array([columns.min(), rows[0]]) - 1
    framed = np.zeros((rows[-1] - corner[1] + 4, columns.max() - corner[0] + 4), dtype=bool)
    framed[rows - (corner[1] - 1), columns - (corner[0] - 1)] = True
    ends = []
    for side in range(4):
        beyond = levels[samples.links[side][layer]]
        at = np.flatnonzero((beyond != level) & (beyond >= 0))
        ends += [np.column_stack([columns[at], rows[at]]) + end for end in _SIDE_ENDS[side]]
    points, vertices = free_triangles(framed, np.concatenate(ends) - corner)
    first, second = vertices.ravel(), vertices[:, [1, 2, 0]].ravel()
    starts, twins = points[first] + corner, twins_of(first, second)

    walls = np.flatnonzero(twins == WALL)
    start, end = starts[walls], points[second[walls]] + corner
    outwards = np.sign(end - start)[:, ::-1] * (1, -1)
    column, row = (start + cell_beyond(start, end) - outwards).T
    own = layer[np.searchsorted(cells, row * samples.width + column)]
    sides = (outwards[:, None] == STEPS).all(axis=2).argmax(axis=1)
    other = samples.links[sides, own]
    seams = np.full(len(twins), -1)
    seams[walls] = np.where(samples.free[other], 2 * np.minimum(own, other) + sides % 2, -1)
    return starts, twins, seams
