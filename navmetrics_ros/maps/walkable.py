"""Where an upright cylinder can stand on a triangle mesh.

The mesh is sampled over the centre of each cell of a lattice, once for each surface there. A
sample's key is its cell's number times `span`, plus its height, so sorted keys run up each cell.
Faces have two sides, because exporters disagree on which is the outside.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.buckets import spans
from navmetrics_ros.maps.limits import MAX_SCENE_CELLS, MAX_SCENE_HEIGHT_M, MAX_SCENE_SAMPLES
from navmetrics_ros.maps.sampling import cells_touched, centres_under

CELL_M = 3 / 64
"""A binary fraction, so that the corners of cells are exact in metres."""
STEPS = (1, 0), (0, 1), (-1, 0), (0, -1)
"""The four directions of a link, in columns and rows."""

_SLOPE_CELLS = 3
_BLOCK = 2**15
_SLACK_M = 2e-4
_Links = NDArray[np.int32]


@dataclass(frozen=True)
class Robot:
    """An upright cylinder, and the ground that it can cross."""

    robot_radius: float
    robot_height: float
    max_step: float
    max_slope_deg: float

    def __post_init__(self) -> None:
        for name, is_right, wanted in (
            ("robot_radius", 0 <= self.robot_radius <= 5, "metres, from 0 to 5"),
            ("robot_height", 0.05 <= self.robot_height <= 10, "metres, from 0.05 to 10"),
            ("max_step", 0 <= self.max_step < self.robot_height / 2, "under half of robot_height"),
            ("max_slope_deg", 0 <= self.max_slope_deg <= 80, "degrees, from 0 to 80"),
        ):
            if not is_right:
                raise NavmetricsError(f"{name} is {getattr(self, name):g}. Give {wanted}.")

    @property
    def gradient(self) -> float:
        """The steepest rise over run, with a margin for rounding."""
        return math.tan(math.radians(self.max_slope_deg)) + 1e-3

    @property
    def rise_m(self) -> float:
        """The most that linked cells differ by. Under half the height, each has one link a side."""
        return min(self.max_step + CELL_M * self.gradient + _SLACK_M, self.robot_height * 0.499)


@dataclass(frozen=True)
class Samples:
    """The places that have headroom and are not too steep, by cell and then by height."""

    origin: Floats
    """The outer corner of the first cell, in metres."""
    width: int
    cells: Ints
    """Row times width, plus column."""
    heights: Floats
    links: _Links
    """4 x n: the sample that one can step to in each of STEPS, or -1."""
    free: Mask
    """Whether the robot's centre can be here."""


def sample(vertices: Floats, faces: Ints, robot: Robot) -> Samples:
    """`vertices` has plan x, plan y and height, and each belongs to a face."""
    low, size = vertices.min(axis=0), np.ptp(vertices, axis=0)
    columns, rows = (size[:2] / CELL_M + 8).tolist()
    if columns * rows > MAX_SCENE_CELLS or size[2] > MAX_SCENE_HEIGHT_M:
        raise _too_large(
            size,
            f"{MAX_SCENE_CELLS * CELL_M**2:,.0f} square metres, {MAX_SCENE_HEIGHT_M:,} m high",
        )
    origin = (np.floor(low[:2] / CELL_M) - 3) * CELL_M
    width, span = int(columns), size[2] + 4 * robot.robot_height
    base = low[2] - 2 * robot.robot_height
    lattice = np.vstack([((vertices[:, :2] - origin) / CELL_M - 0.5).T, vertices[:, 2] - base])
    keys, gradients, walls = _rasterise(lattice, faces, robot, width, span, size)
    strides = span, span * width
    keys, gradients = _fill_cracks(keys, gradients, strides, robot)
    roomy = _has_headroom(keys, robot)
    keys, gradients = keys[roomy], gradients[roomy]
    steps = robot.max_step + _SLACK_M + CELL_M * np.minimum(gradients, robot.gradient)
    clear = _clear_of(walls, keys, steps, robot)
    keys, gradients, steps = keys[clear], gradients[clear], steps[clear]
    links = _link(keys, steps, strides, robot)
    cells = (keys / span).astype(np.int64)
    heights = keys - cells * span + base
    links = _without(_too_steep(heights, gradients, links, robot), links)
    # A free cell reaches half its width nearer to an edge than its centre is.
    free = ~_near_an_edge(links, robot.robot_radius / CELL_M - 0.5)
    return Samples(origin, width, cells, heights, links, free)


def _too_large(size: Floats, limit: str) -> NavmetricsError:
    return NavmetricsError(
        f"It measures {size[0]:.5g} by {size[1]:.5g} and is {size[2]:.5g} high; the limit is "
        f"{limit}. If it is in centimetres or millimetres, scale it to metres. Otherwise crop it."
    )


def _rasterise(
    lattice: Floats, faces: Ints, robot: Robot, width: int, span: float, size: Floats
) -> tuple[Floats, NDArray[np.float32], list[tuple[Floats, Floats]]]:
    """Sorted samples with their faces' gradients, and the keys that steep faces reach from and to.

    A wall may cover no cell's centre, so steep faces are recorded in every cell that they enter.
    """
    blocks = [faces[first : first + _BLOCK].T for first in range(0, len(faces), _BLOCK)]
    work = 0.0
    for block in blocks:
        xs, ys, zs = lattice.take(block, axis=1)
        along_x, along_y, areas = _planes(xs, ys, zs)
        is_steep = ~(np.hypot(along_x, along_y) <= robot.gradient * CELL_M)
        rows, columns = np.ptp(ys, axis=0), np.ptp(xs, axis=0)
        work += areas.sum() + (rows + columns)[is_steep].sum() / 4 + rows.sum() / 16
    if work > MAX_SCENE_SAMPLES:
        limit = f"about {MAX_SCENE_SAMPLES * CELL_M**2:,.0f} square metres of faces, on all floors"
        raise _too_large(size, limit)
    keys, gradients, walls = [], [], []
    for block in blocks:
        xs, ys, zs = lattice.take(block, axis=1)
        along_x, along_y, areas = _planes(xs, ys, zs)
        gradient = np.hypot(along_x, along_y) / CELL_M
        at, columns, rows = centres_under(xs, ys)
        covers = areas[at] > 1e-6
        at, columns, rows = at[covers], columns[covers], rows[covers]
        heights = zs[0][at] + (columns - xs[0][at]) * along_x[at] + (rows - ys[0][at]) * along_y[at]
        heights = heights.clip(zs.min(axis=0)[at], zs.max(axis=0)[at])
        keys.append((rows * width + columns) * span + heights)
        gradients.append(gradient[at].astype(np.float32))
        steep = np.flatnonzero(~(gradient <= robot.gradient))
        sizes = np.cumsum(
            np.ptp(xs[:, steep], axis=0) + np.ptp(ys[:, steep], axis=0) + areas[steep]
        )
        for part in np.split(steep, np.flatnonzero(np.diff(sizes // _BLOCK)) + 1):
            columns, rows, lows, highs = cells_touched(xs[:, part], ys[:, part], zs[:, part])
            bases = (rows * width + columns) * span
            walls.append((bases + lows, bases + highs))
    return *_sorted(keys, gradients), walls


def _planes(xs: Floats, ys: Floats, zs: Floats) -> tuple[Floats, Floats, Floats]:
    """Each face's rise along x and along y, which is not finite for a wall, and its plan area."""
    (ax, bx), (ay, by), (az, bz) = (each[1:] - each[0] for each in (xs, ys, zs))
    doubled = ax * by - ay * bx
    with np.errstate(divide="ignore", invalid="ignore"):
        return (az * by - ay * bz) / doubled, (ax * bz - az * bx) / doubled, abs(doubled) / 2


def _sorted(keys: list[Floats], gradients: list[Any]) -> tuple[Floats, NDArray[np.float32]]:
    joined = np.concatenate(keys)
    order = np.argsort(joined, kind="stable")
    return joined[order], np.concatenate(gradients)[order]


def _has_headroom(keys: Floats, robot: Robot) -> Mask:
    return np.diff(keys, append=np.inf) > robot.robot_height - _SLACK_M


def _first_from(keys: Floats, lows: Floats) -> Floats:
    """The first key that is not below each of `lows`."""
    return np.append(keys, np.inf)[np.searchsorted(keys, lows)]


def _fill_cracks(
    keys: Floats, gradients: NDArray[np.float32], strides: tuple[float, float], robot: Robot
) -> tuple[Floats, NDArray[np.float32]]:
    """Bridge gaps of one cell, such as the joint between two floor tiles or a hole in a scan."""
    added, rise, tops = [], robot.rise_m, keys[_has_headroom(keys, robot)]
    for stride in strides:
        beside = tops + stride
        beside = beside[_first_from(keys, beside - rise) > beside + robot.robot_height]
        across = _first_from(tops, beside + stride - rise) - stride
        added.append(((beside + across) / 2)[across <= beside + rise])
    if not any(map(len, added)):
        return keys, gradients
    return _sorted([keys, *added], [gradients, np.zeros(sum(map(len, added)), np.float32)])


def _clear_of(walls: list[tuple[Floats, Floats]], keys: Floats, steps: Any, robot: Robot) -> Mask:
    """The samples with no steep face between the height of a step and that of the robot."""
    clear = np.ones(len(keys), dtype=bool)
    for lows, highs in walls:
        firsts = np.searchsorted(keys, lows - robot.robot_height + _SLACK_M)
        counts = np.maximum(np.searchsorted(keys, highs - robot.max_step) - firsts, 0)
        faces, below = spans(firsts, counts)
        clear[below[highs[faces] - keys[below] > steps[below]]] = False
    return clear


def _link(keys: Floats, steps: Any, strides: tuple[float, float], robot: Robot) -> _Links:
    links = np.full((4, len(keys)), -1, dtype=np.int32)
    for side, stride in enumerate(strides):
        beside = np.searchsorted(keys, keys + (stride - robot.rise_m)).clip(max=len(keys) - 1)
        allowed = np.minimum(np.maximum(steps, steps[beside]), robot.rise_m)
        linked = np.flatnonzero(abs(keys[beside] - stride - keys) <= allowed)
        beside = beside[linked]
        links[side, linked], links[side + 2, beside] = beside, linked
    return links


def _too_steep(heights: Floats, gradients: Any, links: _Links, robot: Robot) -> Ints:
    """Samples on a steep face where the ground round them is steep too, so not just rough."""
    suspects = np.flatnonzero(gradients > robot.gradient)
    slopes = []
    for axis in 0, 1:
        ends, cells = [], np.zeros(len(suspects))
        for side in axis, axis + 2:
            end = suspects
            for _ in range(_SLOPE_CELLS):
                further = links[side][end]
                cells += further >= 0
                end = np.where(further >= 0, further, end)
            ends.append(heights[end])
        slopes.append((ends[0] - ends[1]) / (np.maximum(cells, 1) * CELL_M))
    steep: Ints = suspects[np.hypot(*slopes) > robot.gradient]
    return steep


def _without(samples: Ints, links: _Links) -> _Links:
    for side in range(4):
        beside = links[side, samples]
        links[side - 2, beside[beside >= 0]] = -1
    links[:, samples] = -1
    return links


def _near_an_edge(links: _Links, radius: float) -> Mask:
    """The samples within `radius` cells of a cell that cannot be stepped to, on their own floor."""
    squared = int(max(radius, 1) ** 2)
    distances = np.full(links.shape[1], squared + 1, dtype=np.int16)
    xs, ys = np.zeros((2, links.shape[1]), dtype=np.int16)
    for side, (dx, dy) in enumerate(STEPS):
        open_side = links[side] < 0
        distances[open_side], xs[open_side], ys[open_side] = 1, dx, dy
    front = np.flatnonzero(distances == 1)
    while len(front):
        reached = []
        for side, (dx, dy) in enumerate(STEPS):
            beside, x, y = links[side][front], xs[front] - dx, ys[front] - dy
            nearer = (beside >= 0) & (x * x + y * y < distances[beside])
            beside, x, y = beside[nearer], x[nearer], y[nearer]
            distances[beside], xs[beside], ys[beside] = x * x + y * y, x, y
            reached.append(beside)
        front = np.sort(np.concatenate(reached))
        front = front[np.diff(front, prepend=-1) > 0]
    near: Mask = distances <= squared
    return near
