"""Scoring an agent's trajectory, by the rules and the code that score a robot's."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import PRESET_RADII_M, Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.scene import Scene
from navmetrics_ros.scoring.custom import Metric
from navmetrics_ros.scoring.in_scene import SceneRouter
from navmetrics_ros.scoring.measuring.steps import in_plan, measure_run, shared_columns
from navmetrics_ros.scoring.reference import Reference
from navmetrics_ros.scoring.runs import Run
from navmetrics_ros.scoring.scorer import Found, Scored, derive, in_the_scene, on_the_map
from navmetrics_ros.scoring.tracking import polylines

_HABITAT_RADIUS_M = 0.1


def radius_in_a_scene_m(settings: Settings) -> float:
    """An agent's radius, which is Habitat's unless one is given."""
    return _HABITAT_RADIUS_M if settings.robot_radius is None else settings.robot_radius


def score_run(
    run: Run, settings: Settings, place: Scene | Grid | None, metrics: Mapping[str, Metric]
) -> Scored:
    """Raises NavmetricsError for a run with no goal, or one that starts outside its scene."""
    if settings.preset == "wanderland" and run.reference is None:
        raise NavmetricsError("The wanderland preset counts the reference's points. Give one.")
    if isinstance(place, Scene):
        up, radius_m = place.up, radius_in_a_scene_m(settings)
        trip = measure_run(run, settings, up=up, grid=None, radius_m=radius_m)
        shortest, fields = in_the_scene(trip, settings, SceneRouter(place, trip))
    else:
        up, radius_m = (
            run.up if settings.up == "auto" else settings.up,
            settings.radius_or_assumed_m,
        )
        trip = measure_run(run, settings, up=up, grid=place, radius_m=radius_m)
        shortest, fields = on_the_map(trip, settings) if place else _as_given(run, settings, up)
    if run.reference is not None:
        reference, driven = shared_columns(
            in_plan(run.reference, up), in_plan(run.positions[: trip.episode.steps], up)
        )
        fields["dtw_m"] = polylines.dtw(reference, _without_repeats(driven)) / len(reference)
    return derive(trip, settings, (shortest, fields), metrics)


def _as_given(run: Run, settings: Settings, up: str) -> Found:
    flags = frozenset({Flag.no_geodesic} if settings.preset in PRESET_RADII_M else ())
    fields: dict[str, object] = {"closest_approach_m": None} if flags else {}
    points = np.empty((0, 2)) if run.reference is None else in_plan(run.reference, up)
    if run.shortest_path_m is not None:
        given = Reference(run.shortest_path_m, "given", points[:, :2], flags)
        return given, fields | {"geodesic_m": run.shortest_path_m}
    if run.reference is None:
        return Reference(flags=flags | {Flag.no_map}), fields
    length_m = polylines.length_m(points[:, : run.positions.shape[1]])
    return Reference(length_m, "reference", points[:, :2], flags), fields


def _without_repeats(points: Floats) -> Floats:
    """Turning on the spot is no part of the path, as in VLN-CE."""
    return points[np.concatenate(([True], (points[1:] != points[:-1]).any(axis=1)))]
