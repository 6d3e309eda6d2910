"""Drawing a map with matplotlib."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.maps.grid import OCCUPIED, UNKNOWN, Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

_FREE_GREY, _UNKNOWN_GREY, _OCCUPIED_GREY = 255, 222, 60


def map_picture(grid: Grid, *, max_pixels: int = 1200) -> tuple[NDArray[np.uint8], int]:
    """Grey levels, bottom row first and at most `max_pixels` a side, and the cells a pixel spans.

    A pixel takes the darkest of its cells, so no wall is lost however thin it is.
    """
    greys = np.full(grid.cells.shape, _FREE_GREY, dtype=np.uint8)
    greys[grid.cells == UNKNOWN] = _UNKNOWN_GREY
    greys[grid.cells == OCCUPIED] = _OCCUPIED_GREY
    step = math.ceil(max(greys.shape) / max_pixels)
    for _ in range(2):
        darkest = greys[::step].copy()
        for offset in range(1, step):
            rows = greys[offset::step]
            np.minimum(darkest[: len(rows)], rows, out=darkest[: len(rows)])
        greys = darkest.T
    return greys, step


def known_extent(grid: Grid, *, margin_m: float = 0.5) -> tuple[float, float, float, float]:
    """Like `Grid.extent`, but round the known cells: saved maps are often mostly unknown."""
    known = grid.cells != UNKNOWN
    columns, rows = np.flatnonzero(known.any(axis=0)), np.flatnonzero(known.any(axis=1))
    if not len(rows):
        return grid.extent
    corners = grid.to_metres([(columns[0], rows[0]), (columns[-1] + 1, rows[-1] + 1)])
    (left, bottom), (right, top) = corners.tolist()
    return left - margin_m, right + margin_m, bottom - margin_m, top + margin_m


def draw_map(axes: Axes, grid: Grid, *, max_pixels: int = 1200) -> AxesImage:
    """Draw a map in grey, in its own coordinates and to scale, behind whatever else is drawn."""
    greys, step = map_picture(grid, max_pixels=max_pixels)
    left, _, bottom, _ = grid.extent
    height_m, width_m = (pixels * step * grid.cell_m for pixels in greys.shape)
    return axes.imshow(
        greys,
        cmap="gray",
        vmin=0,
        vmax=255,
        origin="lower",
        extent=(left, left + width_m, bottom, bottom + height_m),
        aspect="equal",
        interpolation="antialiased",
        zorder=0,
    )
