"""Scoring a measured trip against its shortest path."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.causes import cause_of
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.core.settings import PRESET_RADII_M, Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.custom import Metric, with_custom
from navmetrics_ros.scoring.episodes.goals import SAME_LEVEL_M
from navmetrics_ros.scoring.in_scene import SceneRouter, climbed, scene_of
from navmetrics_ros.scoring.measuring import approach
from navmetrics_ros.scoring.measuring.diagnosis import conclude
from navmetrics_ros.scoring.measuring.scan_check import checked, corrected_track
from navmetrics_ros.scoring.measuring.smoothness import motion_measures
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import PlannerAnswer
from navmetrics_ros.scoring.reference import (
    Reference,
    Router,
    choose,
    geodesic_for,
    geodesic_through,
    passed_a_narrower_gap,
)
from navmetrics_ros.scoring.tracking import polylines

if TYPE_CHECKING:
    from navmetrics_ros.maps.floors import Floor

_LOG = logging.getLogger(__name__)
_APPROACH_STEP_M = 0.1


@dataclass(frozen=True, eq=False)
class Scored:
    """A finished episode with what is stored beside it."""

    episode: Episode
    paths: Paths
    grid: Grid | None
    floors: tuple[Floor, ...] = ()
    """In a scene, whose id is the episode's `map_id`, its floors from the lowest up."""


Found = tuple[Reference, dict[str, Any]]
"""A shortest path, and the other fields of the record that a map or a scene gives."""


def rules_of(settings: Settings) -> dict[str, Any]:
    """The settings that each record carries."""
    return {name: getattr(settings, name) for name in ("success_radius", "timeout", "preset")}


def score(
    trip: Trip,
    settings: Settings,
    *,
    answer: PlannerAnswer | None = None,
    metrics: Mapping[str, Metric] | None = None,
) -> Scored:
    """Find the shortest path and derive every metric."""
    trip = checked(trip)
    if not trip.in_scene:
        return derive(trip, settings, on_the_map(trip, settings, answer), metrics)
    try:
        scene = scene_of(settings, trip.episode.robot_radius)
        router = SceneRouter(scene, trip)
        found = in_the_scene(trip, settings, router)
    except NavmetricsError as error:
        _LOG.error("Episode %s has no shortest path. %s", trip.episode.episode_id, error)
        return derive(trip, settings, (Reference(flags=frozenset({Flag.no_route})), {}), metrics)
    trip = trip if router.is_planar else replace(trip, episode=climbed(trip))
    if trip.radius_is_assumed and _took_a_short_cut(trip.episode, found[1]):
        found = Reference(flags=frozenset({Flag.radius_contradicted})), found[1]
    return replace(derive(trip, settings, found, metrics), floors=tuple(scene.floors))


def derive(
    trip: Trip, settings: Settings, found: Found, metrics: Mapping[str, Metric] | None
) -> Scored:
    """Every score, once the shortest path has been looked for."""
    reference, fields = found
    if len(reference.points) and trip.episode.final and "dtw_m" not in fields:
        fields = fields | {"dtw_m": polylines.mean_dtw_m(reference.points, corrected_track(trip))}
    episode = rescore(
        trip.episode,
        shortest_path_m=reference.length_m,
        shortest_path_source=reference.source,
        flags=(*trip.episode.flags, *(flag.name for flag in reference.flags)),
        **fields | rules_of(settings),
    )
    paths = Paths(trip.driven, reference.points, trip.first_plan, trip.breaks, trip.heights_m)
    if trip.evidence:
        episode, paths = conclude(episode, paths, trip.evidence)
    elif episode.steps:
        speed = motion_measures(episode, None).get("mean_speed_mps")
        episode = episode.changed(cause=cause_of(episode), mean_speed_mps=speed)
    return Scored(with_custom(episode, paths, metrics or {}), paths, trip.grid)


def on_the_map(trip: Trip, settings: Settings, answer: PlannerAnswer | None = None) -> Found:
    """What the trip's map gives, if it has one."""
    if trip.grid is None:
        return Reference(), {}
    geodesic = geodesic_for(trip.grid, trip.episode.robot_radius, trip.keepout)
    reference, fields = _geodesics(trip, settings, geodesic)
    fields["map_id"], xy = trip.grid.id, trip.driven[:, 1:]
    if len(xy) and math.isfinite(clearance_m := float(geodesic.clearance(xy).min())):
        fields["min_clearance_m"] = clearance_m
    episode = trip.episode
    # A goal on another level has no route on this map.
    if abs(_or_nan(episode.goal_height_m) - _or_nan(episode.final_height_m)) > SAME_LEVEL_M:
        fields["ne_geodesic_m"] = None
    if trip.stops is None:
        return reference, fields
    # The planner knows neither keepout zones nor a choice of goals.
    if not trip.keepout and len(trip.goals) < 2:
        is_expected = settings.shortest_path == "nav2" and episode.steps is None
        reference = choose(reference, answer, expected=is_expected)
        if answer is not None and answer.points is not None:
            fields["planner_path_m"] = polylines.length_m(answer.points)
    was_tight = fields.get("min_clearance_m", math.inf) < episode.robot_radius
    if trip.radius_is_assumed and was_tight and passed_a_narrower_gap(geodesic, trip):
        reference = Reference(flags=frozenset({Flag.radius_contradicted}))
    return reference, fields


def in_the_scene(trip: Trip, settings: Settings, router: SceneRouter) -> Found:
    """What a scene gives. Raises OffSurfaceError for a start on no walkable surface."""
    if trip.stops is not None:
        router.check_start(np.append(trip.stops[0], _or_nan(trip.episode.start_height_m)))
    reference, fields = _geodesics(trip, settings, router)
    return reference, fields | {"map_id": router.scene.id}


def _took_a_short_cut(episode: Episode, fields: Mapping[str, Any]) -> bool:
    """Whether the robot got nearer to its goal by clearly more than it drove."""
    before_m, after_m = fields.get("geodesic_m"), fields.get("ne_geodesic_m")
    if before_m is None or after_m is None or episode.path_length_m is None or episode.jumps:
        return False
    return bool(before_m - after_m > 1.1 * episode.path_length_m + 0.5)


def _geodesics(trip: Trip, settings: Settings, router: Router) -> Found:
    episode, reference, fields = trip.episode, Reference(), dict[str, Any]()

    def onwards_m(*stops: Floats) -> float | None:
        return geodesic_through(router, np.array(stops), trip.goals).length_m

    if trip.stops is not None:
        stops = np.column_stack((trip.stops[:-1], np.full(len(trip.stops) - 1, np.nan)))
        stops[0, 2] = _or_nan(episode.start_height_m)
        reference = geodesic_through(router, stops, trip.goals)
        fields["geodesic_m"] = reference.length_m
        if trip.believed_start:
            stops[0, :2] = trip.believed_start[:2]
            fields["geodesic_estimated_m"] = onwards_m(*stops)
    if episode.final and episode.goal:
        end = np.array([*episode.final[:2], _or_nan(episode.final_height_m)])
        fields["ne_geodesic_m"] = onwards_m(end)
        if settings.preset in PRESET_RADII_M and episode.closest_approach_m is not None:
            points = _marks(trip)
            fields["closest_approach_m"] = approach.least(
                approach.straight_m(points[:, :2], trip.goals[:, :2]),
                lambda row: onwards_m(points[row]),
            )
    return reference, fields


def _marks(trip: Trip) -> Floats:
    """x, y and height of the driven path, every 10 cm and at its end."""
    xy = corrected_track(trip)
    heights_m = np.full(len(xy), np.nan) if trip.heights_m is None else trip.heights_m
    marks = np.floor(polylines.arc_lengths(xy) / _APPROACH_STEP_M)
    return np.column_stack((xy, heights_m))[[*np.unique(marks, return_index=True)[1], -1]]


def _or_nan(height_m: float | None) -> float:
    return math.nan if height_m is None else height_m
