"""Cuts a surface into floors, none of which lies over itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.maps.grid import OCCUPIED, UNKNOWN, Grid
from navmetrics_ros.maps.raster import inflate
from navmetrics_ros.maps.sampling import centres_under

if TYPE_CHECKING:
    from navmetrics_ros.maps.surface import Surface

_CHOICES = 16
_LEAST_SHARE = 0.05
_FINEST_M = 0.05
_MOST_CELLS = 2000


@dataclass(frozen=True, eq=False)
class Floor:
    """One floor of a scene, seen from above. Stairs are shared between the floors they join."""

    grid: Grid
    """In plan x and y. The robot's centre can be on free cells; occupied ones outline them."""
    low_m: float
    high_m: float
    """The range of its heights."""


def cuts_between(cells: Ints, heights: Floats, margin_m: float) -> Floats:
    """The fewest heights that part every two samples of a cell, each where few samples lie.

    Samples are sorted by cell and then by height. A cut keeps `margin_m` from those that it parts.
    """
    stacked = np.flatnonzero((cells[1:] == cells[:-1]) & (np.diff(heights) > 2 * margin_m))
    lows, highs = heights[stacked] + margin_m, heights[stacked + 1] - margin_m
    some = np.sort(heights[:: len(heights) // 200_000 + 1])
    cuts = []
    while len(lows):
        high = highs.min()
        parted = lows <= high
        borders = np.linspace(high, lows[parted].max(), _CHOICES + 1)
        emptiest = np.diff(np.searchsorted(some, borders)).argmax()
        cuts.append(borders[emptiest : emptiest + 2].mean())
        lows, highs = lows[~parted], highs[~parted]
    return np.array(cuts)


def floors_of(surface: Surface) -> list[Floor]:
    """From the lowest up. All the grids cover the same area."""
    low, high = surface.corners.min(axis=(0, 1)), surface.corners.max(axis=(0, 1))
    cell_m = max(_FINEST_M, round((high - low).max() / _MOST_CELLS, 2))
    origin = (np.floor(low / cell_m) - 2) * cell_m
    width, depth = ((high - origin) / cell_m + 3).astype(int)
    xs, ys = ((surface.corners - origin) / cell_m - 0.5).T
    triangles, columns, rows = centres_under(xs, ys)
    centres = (np.column_stack([columns, rows]) + 0.5) * cell_m + origin
    heights = surface.ground.heights(triangles, surface.inside(triangles, centres))
    cells = rows * width + columns
    order = np.lexsort([heights, cells])
    cells, heights, islands = cells[order], heights[order], surface.islands[triangles[order]]
    # The top of a shed or a tree makes no floor, or it would cut the hill below it into rings.
    sizes = np.bincount(islands)
    large = sizes[islands] >= sizes.max() * _LEAST_SHARE
    cuts = cuts_between(cells[large], heights[large], surface.height_m / 4)
    levels = np.searchsorted(cuts, heights, side="right")
    floors = []
    for level in np.flatnonzero(np.bincount(levels)):
        here = levels == level
        free = np.zeros((depth, width), dtype=bool)
        free.flat[cells[here]] = True
        drawn = np.where(inflate(free, 1.5), np.int8(OCCUPIED), np.int8(UNKNOWN))
        drawn[free] = 0
        grid = Grid(drawn, cell_m, (float(origin[0]), float(origin[1]), 0.0))
        floors.append(Floor(grid, float(heights[here].min()), float(heights[here].max())))
    return floors
