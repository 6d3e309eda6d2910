"""Where the centre of a round robot can be. Points are (column, row), in cell widths."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navmetrics_ros.core.arrays import Floats, Mask
from navmetrics_ros.maps.goals import Goals
from navmetrics_ros.maps.grid import OCCUPIED, UNKNOWN
from navmetrics_ros.maps.raster import Point, cells_touching, in_sight, inflate, nearest_free
from navmetrics_ros.maps.search import Search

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

    def connects(self, start: Point, goal: Point) -> bool:
        """Whether both points are free, and some path joins them."""
        owners, cells = cells_touching(self.free, np.array([start, goal]))
        labels = self.regions.label(*cells.T)
        return not set(labels[owners == 0].tolist()).isdisjoint(labels[owners == 1].tolist())

    def enter(self, points: Floats, reach: float) -> Floats:
        """Each point if it is free, else the nearest free one within `reach` and behind no wall.

        It is NaN where there is none.
        """
        entries, blocked = points.copy(), np.ones(len(points), dtype=bool)
        blocked[cells_touching(self.free, points)[0]] = False
        for index in np.flatnonzero(blocked):
            entries[index] = self._nearest_free(tuple(points[index].tolist()), reach) or np.nan
        return entries

    def path(self, start: Point, goals: Floats, moves: Floats) -> tuple[int, list[Point]] | None:
        """The nearest goal, counting its move, and the corners of a shortest path to it.

        All the points are free.
        """
        likeliest = int((np.hypot(*(goals - start).T) + moves).argmin())
        x, y = goals[likeliest].tolist()
        if start == (x, y) or in_sight(self.free, start, (x, y)):
            return likeliest, [start, (x, y)]
        from navmetrics_ros.maps.mesh import MeshFullError

        if self._mesh.twins:
            try:
                return self._search(start, goals, moves)
            except MeshFullError:
                del self._mesh  # What earlier queries left must not decide this one's outcome.
        return self._search(start, goals, moves)

    def _search(self, start: Point, goals: Floats, moves: Floats) -> tuple[int, list[Point]] | None:
        points = np.concatenate([[start], goals])
        owners, cells = cells_touching(self.free, points)
        labels = self.regions.label(*cells.T)
        joined = (labels == labels[owners == 0, None]).any(axis=0)
        owners, cells = owners[joined], cells[joined]
        if not owners.any():
            return None
        held, triangles = self._mesh.locate(points[owners], cells)
        is_goal = owners[held] > 0
        numbers = owners[held][is_goal] - 1
        placed = Goals(goals[numbers], moves[numbers], triangles[is_goal])
        found = Search(self._mesh, start, placed).path(sorted(set(triangles[~is_goal].tolist())))
        return (int(numbers[found.row]), found.points) if found else None

    def _nearest_free(self, point: Point, reach: float) -> Point | None:
        left, bottom = (max(int(value - reach) - 1, 0) for value in point)
        window = np.s_[bottom : int(point[1] + reach) + 2, left : int(point[0] + reach) + 2]
        passable = self._cells[window] != OCCUPIED
        if not self._unknown_is_free:
            passable &= self._cells[window] != UNKNOWN
        local = point[0] - left, point[1] - bottom
        if not len(cells_touching(passable, np.array([local]))[0]):
            return None
        found = nearest_free(self.free[window], passable, local, reach)
        return found and (found[0] + left, found[1] + bottom)
