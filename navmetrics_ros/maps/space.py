"""Where the centre of a round robot can be. Points are (column, row), in cell widths."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navmetrics_ros.arrays import Mask
from navmetrics_ros.maps.grid import OCCUPIED, UNKNOWN
from navmetrics_ros.maps.raster import (
    Cell,
    Point,
    cells_touching,
    in_sight,
    inflate,
    nearest_free,
)

if TYPE_CHECKING:
    from navmetrics_ros.maps.mesh import Mesh

_PREPARED_TRIANGLES = 100_000


class Regions:
    """The areas of free cells joined side to side, so that a query without a route is quick."""

    def __init__(self, free: Mask) -> None:
        from scipy import ndimage

        labels, count = ndimage.label(free)
        self._labels = labels.astype(np.min_scalar_type(count))

    def label(self, columns: ArrayLike, rows: ArrayLike) -> Any:
        """The area of each cell; 0 for a blocked one."""
        return self._labels[rows, columns]


class FreeSpace:
    """The cells that are not blocked, and shortest paths over them. Not safe across threads."""

    def __init__(
        self,
        cells: NDArray[np.int8],
        radius: float,
        *,
        unknown_is_free: bool,
        barred: Mask | None = None,
    ) -> None:
        self._cells = cells
        self._unknown_is_free = unknown_is_free
        self._framed = np.pad(~inflate(cells == OCCUPIED, radius), 1)
        self.free: Mask = self._framed[1:-1, 1:-1]
        if not unknown_is_free:
            self.free &= cells != UNKNOWN
        if barred is not None:
            self.free &= ~barred

    @cached_property
    def regions(self) -> Regions:
        """Which free cells are connected."""
        return Regions(self.free)

    @cached_property
    def _mesh(self) -> Mesh:
        from navmetrics_ros.maps.mesh import Mesh  # Brings in scipy.

        return Mesh(self._framed)

    def prepare(self) -> None:
        """Do the work that queries share. A very intricate map is meshed only in part."""
        _ = self.regions
        self._mesh.build(_PREPARED_TRIANGLES)

    def enter(self, point: Point, reach: float) -> Point | None:
        """The point if it is free, else the nearest free one within `reach` and behind no wall."""
        if self._free_cells(point):
            return point
        left, bottom = (max(int(value - reach) - 1, 0) for value in point)
        window = np.s_[bottom : int(point[1] + reach) + 2, left : int(point[0] + reach) + 2]
        passable = self._cells[window] != OCCUPIED
        if not self._unknown_is_free:
            passable &= self._cells[window] != UNKNOWN
        local = point[0] - left, point[1] - bottom
        if not any(passable[row, column] for column, row in cells_touching(local, passable.shape)):
            return None
        found = nearest_free(self.free[window], passable, local, reach)
        return found and (found[0] + left, found[1] + bottom)

    def connects(self, start: Point, goal: Point) -> bool:
        """Whether both points are free, and some path joins them."""
        return not self._labels(start).isdisjoint(self._labels(goal))

    def path(self, start: Point, goal: Point) -> list[Point] | None:
        """The corners of a shortest path between two free points, both included."""
        if start == goal or in_sight(self.free, start, goal):
            return [start, goal]
        if not self.connects(start, goal):
            return None
        from navmetrics_ros.maps.mesh import MeshFullError

        if self._mesh.twins:
            try:
                return self._search(start, goal)
            except MeshFullError:
                del self._mesh  # What earlier queries left must not decide this one's outcome.
        return self._search(start, goal)

    def _search(self, start: Point, goal: Point) -> list[Point] | None:
        from navmetrics_ros.maps.search import Search

        search = Search(self._mesh, goal, self._mesh.locate(goal, self._free_cells(goal)))
        return search.path_from(start, self._mesh.locate(start, self._free_cells(start)))

    def _free_cells(self, point: Point) -> list[Cell]:
        return [(x, y) for x, y in cells_touching(point, self.free.shape) if self.free[y, x]]

    def _labels(self, point: Point) -> set[int]:
        return {int(self.regions.label(*cell)) for cell in self._free_cells(point)}
