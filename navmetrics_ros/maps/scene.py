"""Shortest paths in a 3-D scene."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.floors import Floor, floors_of
from navmetrics_ros.maps.goals import nearest
from navmetrics_ros.maps.route import Route

if TYPE_CHECKING:
    from navmetrics_ros.maps.surface import Surface

TO_PLAN = {
    "z": np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 1]]),
    "y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "x": np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]]),
    "-z": np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, -1]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-x": np.array([[0.0, 0, -1], [1, 0, 0], [0, -1, 0]]),
}
"""By upward axis, the rotation that takes a row of x, y, z to plan x, plan y and height."""

_FAR_M = 1e9
_SAME_FLOOR_M = 0.1


class OffSurfaceError(NavmetricsError):
    """A start is on no walkable surface."""


class Scene:
    """A prepared scene, from `load_scene`. It pickles, and any thread may call any method.

    Points are in the scene's own axes. One with two numbers leaves out the height, which is
    allowed where only one surface lies over it.
    """

    def __init__(
        self,
        surface: Surface,
        *,
        up: str,
        digest: str,
        name: str,
        robot_radius: float | None = None,
    ) -> None:
        self.surface = surface
        self.robot_radius = robot_radius
        """The radius that it was prepared for. A navmesh does not say."""
        self.up = up
        """The upward axis, such as "z" or "-y"."""
        self.id = digest
        """The same for the same geometry, upward axis and robot, wherever the file lies."""
        self.name = name
        """The file's name."""

    def length(self, start: ArrayLike, goal: ArrayLike) -> float | None:
        """The length of `route`, in metres."""
        route = self.route(start, goal)
        return route.length_m if route else None

    def route(self, start: ArrayLike, goal: ArrayLike) -> Route | None:
        """The route that is shortest seen from above, measured along the surface.

        `goal` is one point, or a row for each of several; the route then leads to the nearest.
        It is None if no goal can be reached. Raises OffSurfaceError for a start on no walkable
        surface, and SearchLimitError in a scene too intricate for the limits in `maps.limits`.
        """
        origin, goals = self.to_plan(start), self.to_plan(goal)
        if len(origin) != 1:
            raise NavmetricsError(f"The start has {len(origin)} points. Give one.")
        first = self.surface.place(np.nan_to_num(origin, nan=_FAR_M))
        if first.triangles[0] < 0:
            raise self._off_surface(start)

        def search(numbers: Ints) -> tuple[float, Route] | None:
            places = self.surface.place(goals.take(numbers, axis=0))
            found = self.surface.path(first, places)
            if not found:
                return None
            row, plan_m, points = found
            if first.moves[0]:
                points = np.vstack([(*origin[0, :2], points[0, 2]), points])
            if places.moves[row]:
                points = np.vstack([points, (*goals[numbers[row], :2], points[-1, 2])])
            return plan_m + first.moves[0] + 1e-4, Route(
                length_m=float(np.linalg.norm(points[1:] - points[:-1], axis=1).sum()),
                points=points @ TO_PLAN[self.up].T,
                endpoint_moved=max(first.moves[0], places.moves[row]) > 1e-3,
                goal_index=int(numbers[row]),
            )

        return nearest(np.hypot(goals[:, 0] - origin[0, 0], goals[:, 1] - origin[0, 1]), search)

    def to_plan(self, points: ArrayLike) -> Floats:
        """n x 3: x and y as `floors` draws them, and height. Unusable points are NaN."""
        rows = np.array(points, dtype=np.float64, ndmin=2)
        if not rows.size:
            return np.empty((0, 3))
        if rows.ndim != 2 or rows.shape[1] not in (2, 3):
            raise NavmetricsError(
                f"Points in a scene have two or three numbers each; these have shape {rows.shape}."
            )
        rows[~(abs(rows) < _FAR_M)] = np.nan
        if rows.shape[1] == 3:
            return np.asarray(rows @ TO_PLAN[self.up])
        plan: Floats = np.insert(rows, "xyz".index(self.up[-1]), 0, axis=1) @ TO_PLAN[self.up]
        known = np.flatnonzero(~np.isnan(plan[:, 0]))
        plan[known, 2] = self._only_heights(plan[known])
        return plan

    @cached_property
    def floors(self) -> list[Floor]:
        """The floors from the lowest up, each as a grid seen from above."""
        return floors_of(self.surface)

    def floor_of(self, points: ArrayLike) -> Ints:
        """For each point, the index in `floors` of the floor that it stands on or is nearest."""
        plan = np.nan_to_num(self.to_plan(points), nan=_FAR_M)
        triangles, spots, _ = self.surface.place(plan)
        heights, on = plan[:, 2:], triangles >= 0
        heights[on, 0] = self.surface.ground.heights(triangles[on], spots[on])
        lows, highs = np.array([(floor.low_m, floor.high_m) for floor in self.floors]).T
        indices: Ints = np.maximum(lows - heights, heights - highs).argmin(axis=1)
        return indices

    def _only_heights(self, plan: Floats) -> Floats:
        lows, highs = self.surface.height_ranges(plan)
        if (several := np.flatnonzero(highs - lows > _SAME_FLOOR_M)).size:
            raise NavmetricsError(
                f"A point has no height, and {self.name} has surfaces at {lows[several[0]]:.1f} m "
                f"and {highs[several[0]]:.1f} m there. Give three numbers for each point."
            )
        return lows

    def _off_surface(self, start: ArrayLike) -> OffSurfaceError:
        place = ", ".join(f"{value:g}" for value in np.ravel(start))
        corners = self.surface.corners
        width_m, depth_m = corners.max(axis=(0, 1)) - corners.min(axis=(0, 1))
        return OffSurfaceError(
            f"The start ({place}) is on no walkable surface of {self.name}, which is "
            f"{width_m:.1f} by {depth_m:.1f} m with {self.up} up. If another axis is up, give it "
            "with --up. Positions must be in metres, in the scene's own axes."
        )
