"""The exact any-angle shortest path of a round robot on a static map."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navmetrics_ros.arrays import Floats
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.maps.grid import OCCUPIED, UNKNOWN, Grid
from navmetrics_ros.maps.limits import SearchLimitError
from navmetrics_ros.maps.raster import Point, outline
from navmetrics_ros.maps.space import FreeSpace

__all__ = ["MAX_ENDPOINT_MOVE_M", "Geodesic", "Route", "SearchLimitError"]

MAX_ENDPOINT_MOVE_M = 0.5


@dataclass(frozen=True, eq=False)
class Route:
    """A shortest path."""

    length_m: float
    points: Floats
    """n x 2 map positions: the start, each bend, and the goal."""
    endpoint_moved: bool
    """An end was too near a wall; the stretch from it to free space is part of the route."""
    through_unknown: bool
    """There is no route over known cells alone."""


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

    def length(self, start: Sequence[float], goal: Sequence[float]) -> float | None:
        """The length of `route`, in metres."""
        route = self.route(start, goal)
        return route.length_m if route else None

    def route(self, start: Sequence[float], goal: Sequence[float]) -> Route | None:
        """A shortest path, or None if there is none or an end is off the map or in a wall.

        Raises SearchLimitError on a map too intricate for the limits in `maps.limits`.
        """
        first, last = self._on_map(start), self._on_map(goal)
        if first is None or last is None:
            return None
        with self._lock:
            route = self._route(first, last, through_unknown=False)
            if route is None and self._has_unknown:
                route = self._route(first, last, through_unknown=True)
        return route

    def is_free(self, position: Sequence[float]) -> bool:
        """Whether the robot can stand here, on known cells."""
        return self.connects(position, position)

    def connects(self, start: Sequence[float], goal: Sequence[float]) -> bool:
        """Whether known free cells join the two, with neither end moved. It needs no search."""
        first, last = self._on_map(start), self._on_map(goal)
        with self._lock:
            return first is not None and last is not None and self.space().connects(first, last)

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

    def _on_map(self, position: Sequence[float]) -> Point | None:
        """A position in cells. One that misses a grid line by a rounding error is put on it."""
        x, y = (
            float(round(value))
            if math.isfinite(value) and abs(value - round(value)) < 1e-7
            else value
            for value in self.grid.to_cells(position[:2]).tolist()
        )
        rows, columns = self.grid.cells.shape
        return (x, y) if 0 <= x <= columns and 0 <= y <= rows and rows and columns else None

    def _route(self, start: Point, goal: Point, *, through_unknown: bool) -> Route | None:
        space = self.space(unknown_is_free=through_unknown)
        reach = MAX_ENDPOINT_MOVE_M / self.grid.cell_m
        first, last = space.enter(start, reach), space.enter(goal, reach)
        path = first and last and space.path(first, last)
        if not path:
            return None
        points = [start] * (first != start) + path + [goal] * (last != goal)
        return Route(
            length_m=math.fsum(math.dist(*leg) for leg in pairwise(points)) * self.grid.cell_m,
            points=self.grid.to_metres(points),
            endpoint_moved=len(points) > len(path),
            through_unknown=through_unknown,
        )
