"""The exact any-angle shortest path of a round robot on a static map."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.goals import nearest
from navmetrics_ros.maps.grid import MAX_MAP_CELLS, OCCUPIED, UNKNOWN, Grid
from navmetrics_ros.maps.limits import SearchLimitError
from navmetrics_ros.maps.raster import outline
from navmetrics_ros.maps.route import MAX_ENDPOINT_MOVE_M, Route
from navmetrics_ros.maps.space import FreeSpace

__all__ = ["MAX_ENDPOINT_MOVE_M", "Geodesic", "Route", "SearchLimitError"]


class Geodesic:
    """Shortest paths on one map, for a disc of `robot_radius` metres.

    A cell is blocked when its centre is within the radius of an occupied cell's centre. Unknown
    cells are blocked but not inflated, and are opened if that leaves no route. Paths may touch
    corners, but not slip between diagonal neighbours. An end inside the inflation moves up to
    0.5 m to the nearest free point, never through a wall, and that stretch counts. The occupied
    cells of a `keepout` mask are blocked but not inflated, as in Nav2.

    Construction does no work, and any thread may call any method.
    """

    def __init__(
        self, grid: Grid, robot_radius: float = 0.22, *, keepout: Grid | None = None
    ) -> None:
        if not 0 <= robot_radius < math.inf:
            raise NavmetricsError(f"robot_radius is {robot_radius}. Give metres, 0 or more.")
        self.grid = grid
        self.robot_radius = robot_radius
        self.keepout = keepout
        self._spaces: dict[bool, FreeSpace] = {}
        self._lock = threading.RLock()

    def prepare(self) -> None:
        """Do now what the first queries would have to. Only a query reports a work limit."""
        with self._lock, suppress(SearchLimitError):
            self.space().prepare()
        _ = self._walls

    def length(self, start: ArrayLike, goal: ArrayLike) -> float | None:
        """The length of `route`, in metres."""
        route = self.route(start, goal)
        return route.length_m if route else None

    def route(self, start: ArrayLike, goal: ArrayLike) -> Route | None:
        """A shortest path, or None if there is none or an end is off the map or in a wall.

        `goal` is one position, or a row for each of several; the path then leads to the nearest.
        Raises SearchLimitError on a map too intricate for the limits in `maps.limits`.
        """
        first, goals = self._on_map(start), self._on_map(goal)
        if math.isnan(first[0, 0]) or not self.grid.cells.size:
            return None
        with self._lock:
            route = self._route(first, goals, through_unknown=False)
            if route is None and self._has_unknown:
                route = self._route(first, goals, through_unknown=True)
        return route

    def is_free(self, position: Sequence[float]) -> bool:
        """Whether the robot can stand here, on known cells."""
        return self.connects(position, position)

    def connects(self, start: Sequence[float], goal: Sequence[float]) -> bool:
        """Whether known free cells join the two, with neither end moved. It needs no search."""
        ends = self._on_map([start[:2], goal[:2]])
        with self._lock:
            is_on_map = bool(self.grid.cells.size) and not np.isnan(ends).any()
            return is_on_map and self.space().connects(*ends)

    def clearance(self, points: ArrayLike) -> Floats:
        """Metres from each of n x 2 positions to the nearest occupied cell's centre.

        It is infinite on a map without occupied cells, and NaN for a position that is not finite.
        """
        places = self.grid.to_cells(np.reshape(points, (-1, 2)))
        distances: Floats = np.full(len(places), np.nan)
        finite = np.isfinite(places).all(axis=1)
        distances[finite] = self._walls.query(places[finite] - 0.5)[0]
        # The tree holds only the walls' outlines. Within a wall, the nearest cell is one's own.
        on_map = np.flatnonzero(
            ((places >= 0) & (places < self.grid.cells.shape[::-1])).all(axis=1)
        )
        columns, rows = places[on_map].astype(np.intp).T
        in_wall = on_map[self.grid.cells[rows, columns] == OCCUPIED]
        distances[in_wall] = np.hypot(*(places[in_wall] % 1 - 0.5).T)
        distances *= self.grid.cell_m
        return distances

    def space(self, *, unknown_is_free: bool = False) -> FreeSpace:
        """The cells that the robot's centre can be on."""
        with self._lock:
            if unknown_is_free not in self._spaces:
                self._spaces[unknown_is_free] = FreeSpace(
                    self.grid.cells,
                    self.robot_radius / self.grid.cell_m,
                    unknown_is_free=unknown_is_free,
                    barred=self.keepout.occupied_on(self.grid) if self.keepout else None,
                )
            return self._spaces[unknown_is_free]

    @cached_property
    def _has_unknown(self) -> bool:
        return bool((self.grid.cells == UNKNOWN).any())

    @cached_property
    def _walls(self) -> Any:
        from scipy.spatial import cKDTree

        places = np.flatnonzero(outline(self.grid.cells == OCCUPIED))
        centres = np.empty((len(places), 2))
        centres[:, 1], centres[:, 0] = np.divmod(places, self.grid.cells.shape[1])
        return cKDTree(centres, leafsize=32, balanced_tree=False)

    def _on_map(self, positions: ArrayLike) -> Floats:
        """n x 2 places in cells, NaN off the map. One that just misses a grid line is put on it."""
        rows = np.atleast_2d(positions)
        places = self.grid.to_cells(rows[:, :2] if rows.size else np.empty((0, 2)))
        places[abs(places) > MAX_MAP_CELLS] = np.nan
        lines = np.rint(places)
        np.copyto(places, lines, where=abs(places - lines) < 1e-7)
        (xs, ys), (depth, width) = places.T, self.grid.cells.shape
        places[~((np.minimum(xs, ys) >= 0) & (xs <= width) & (ys <= depth))] = np.nan
        return places

    def _route(self, start: Floats, goals: Floats, *, through_unknown: bool) -> Route | None:
        space = self.space(unknown_is_free=through_unknown)
        reach = MAX_ENDPOINT_MOVE_M / self.grid.cell_m
        x, y = space.enter(start, reach)[0].tolist()
        if math.isnan(x):
            return None
        origin = tuple(start[0].tolist())

        def search(numbers: Ints) -> tuple[float, Route] | None:
            entries = space.enter(goals[numbers], reach)
            moves = np.hypot(*(entries - goals[numbers]).T)
            entered = np.flatnonzero(~np.isnan(moves))
            found = space.path((x, y), entries[entered], moves[entered]) if len(entered) else None
            if not found:
                return None
            index, path = int(numbers[entered[found[0]]]), found[1]
            goal = tuple(goals[index].tolist())
            points = [origin] * (origin != path[0]) + path + [goal] * (goal != path[-1])
            length = math.fsum(math.dist(*leg) for leg in pairwise(points))
            return length, Route(
                length_m=length * self.grid.cell_m,
                points=self.grid.to_metres(points),
                endpoint_moved=len(points) > len(path),
                through_unknown=through_unknown,
                goal_index=index,
            )

        return nearest(np.hypot(*(goals - start).T), search)
