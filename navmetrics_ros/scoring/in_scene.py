"""Placing a trip in a 3-D scene."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.from_settings import map_of
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.route import Route
from navmetrics_ros.maps.scene import TO_PLAN, OffSurfaceError, Scene
from navmetrics_ros.scoring.tracking import polylines

if TYPE_CHECKING:
    from navmetrics_ros.scoring.measuring.trip import Trip

_CLIMB_OVER_M = 0.5
"""A gait's bounce and a localiser's scatter average out over this distance."""
_LEVEL_M = 0.001
_AS_NEAR_M = 0.5
_PREPARED: ContextVar[tuple[float, Scene] | None] = ContextVar("prepared", default=None)


def scene_of(settings: Settings, radius_m: float) -> Scene:
    """The scene that the settings name, for a robot of this radius. It is prepared once."""
    if (prepared := _PREPARED.get()) and prepared[0] == radius_m:
        return prepared[1]
    from navmetrics_ros.maps.scene_files import load_scene

    robot = {
        "robot_height": settings.robot_height,
        "max_step": settings.max_climb,
        "max_slope_deg": settings.max_slope_deg,
    }
    return load_scene(
        settings.scene,
        up=None if settings.up == "auto" else settings.up,
        robot_radius=radius_m,
        **{name: value for name, value in robot.items() if value is not None},
    )


def load_named_place(settings: Settings) -> Grid | None:
    """The map file that the settings name. A scene is loaded too, so that a bad one stops a run
    before its first episode."""
    if settings.scene:
        scene_of(settings, settings.radius_or_assumed_m)
    return map_of(settings)


@contextmanager
def prepared_as(scene: Scene | None, radius_m: float) -> Iterator[None]:
    """Let `scene_of` answer this thread with a scene that another process prepared."""
    token = _PREPARED.set((radius_m, scene) if scene else None)
    try:
        yield
    finally:
        _PREPARED.reset(token)


class SceneRouter:
    """Routes between rows of x, y and height as a map has them, whichever axis is up in the file.

    A point with no height stands on the only surface there, else, for a robot, at its own
    height as it last came near.
    """

    def __init__(self, scene: Scene, trip: Trip) -> None:
        self.scene, self._trip, self._to_plan = scene, trip, TO_PLAN[scene.up]
        heights_m, is_robot = trip.heights_m, trip.episode.steps is None
        self._is_level = bool(
            is_robot
            and heights_m is not None
            and np.ptp(heights_m) < _LEVEL_M
            and np.isnan(trip.goals[:, 2]).all()
        )
        self.is_planar = heights_m is None or self._is_level
        """The track has no heights, as from a planar localiser. Then l is planar, as p is."""

    def check_start(self, start: Floats) -> None:
        """Raise OffSurfaceError unless a route can begin here."""
        point = self._in_own_axes(start)[0]
        self.scene.route(point, np.empty((0, 3)))

    def route(self, start: Floats, goal: Floats) -> Route | None:
        """None also from a place that is on no surface, as after a fall."""
        try:
            route = self.scene.route(self._in_own_axes(start)[0], self._in_own_axes(goal))
        except OffSurfaceError:
            return None
        if route is None:
            return None
        points = route.points @ self._to_plan
        length_m = polylines.length_m(points[:, :2]) if self.is_planar else route.length_m
        return replace(route, points=points, length_m=length_m)

    def _in_own_axes(self, points: Floats) -> Floats:
        rows = np.array(points, ndmin=2)
        if len(lacking := np.flatnonzero(np.isnan(rows[:, 2]) | self._is_level)):
            rows[lacking, 2] = self._heights_m(rows[lacking, :2])
        return np.asarray(rows @ self._to_plan.T)

    def _heights_m(self, xy: Floats) -> Floats:
        own = np.delete(xy @ self._to_plan.T[:2], "xyz".index(self.scene.up[-1]), axis=1)
        try:
            return np.asarray(np.nan_to_num(self.scene.to_plan(own)[:, 2]))
        except NavmetricsError:
            if self._trip.heights_m is None or self._trip.episode.steps is not None:
                raise
        if len(xy) > 1:
            return np.concatenate([self._heights_m(row[None]) for row in xy])
        away_m = np.hypot(*(self._trip.driven[:, 1:] - xy).T)
        return np.asarray(self._trip.heights_m[away_m <= away_m.min() + _AS_NEAR_M][-1:])


def climbed(trip: Trip) -> Episode:
    """The episode with its planar p lengthened by the slopes driven, as l is in a scene."""
    episode = trip.episode
    if trip.heights_m is None or len(trip.driven) < 2:
        return episode
    profiles = [
        (polylines.arc_lengths(piece[:, :2]), piece[:, 2])
        for piece in np.split(np.column_stack((trip.driven[:, 1:], trip.heights_m)), trip.breaks)
        if len(piece)
    ]
    extra_m = 0.0
    for arcs_m, heights_m in profiles:
        marks_m = np.linspace(0, arcs_m[-1], max(2, round(arcs_m[-1] / _CLIMB_OVER_M) + 1))
        profile = np.column_stack((marks_m, np.interp(marks_m, arcs_m, heights_m)))
        extra_m += polylines.length_m(profile) - arcs_m[-1]
    driven_m, by_odometry_m = (
        None if each is None else each + float(extra_m)
        for each in (episode.path_length_m, episode.path_length_odom_m)
    )
    return episode.changed(path_length_m=driven_m, path_length_odom_m=by_odometry_m)
