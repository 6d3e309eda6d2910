"""Scoring a measured trip against its shortest path."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.custom import Metric, with_custom
from navmetrics_ros.scoring.measuring.diagnosis import conclude
from navmetrics_ros.scoring.measuring.scan_check import checked, corrected_track
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import PlannerAnswer
from navmetrics_ros.scoring.reference import (
    Reference,
    choose,
    geodesic_for,
    geodesic_through,
    passed_a_narrower_gap,
)
from navmetrics_ros.scoring.tracking import polylines

if TYPE_CHECKING:
    from navmetrics_ros.maps.geodesic import Geodesic

_APPROACH_STEP_M = 0.1


@dataclass(frozen=True, eq=False)
class Scored:
    """A finished episode with what is stored beside it."""

    episode: Episode
    paths: Paths
    grid: Grid | None


def score(
    trip: Trip,
    settings: Settings,
    *,
    answer: PlannerAnswer | None = None,
    metrics: Mapping[str, Metric] | None = None,
) -> Scored:
    """Find the shortest path and derive every metric."""
    trip = checked(trip)
    fields: dict[str, Any] = {
        name: getattr(settings, name) for name in ("success_radius", "timeout", "preset")
    }
    reference = Reference()
    if trip.grid is not None:
        geodesic = geodesic_for(trip.grid, trip.episode.robot_radius, trip.keepout)
        fields |= {"map_id": trip.grid.id, **_on_the_map(trip, geodesic, settings)}
        if trip.stops is not None:
            exact = geodesic_through(geodesic, trip.stops)
            expected = settings.shortest_path == "nav2" and not trip.keepout
            reference = choose(exact, None if trip.keepout else answer, expected=expected)
            if trip.radius_is_assumed and passed_a_narrower_gap(geodesic, trip):
                reference = Reference(flags=frozenset({Flag.radius_contradicted}))
            fields["geodesic_m"] = exact.length_m
            if answer is not None and answer.points is not None:
                fields["planner_path_m"] = polylines.length_m(answer.points)
    if len(reference.points) and trip.episode.final:
        fields["dtw_m"] = polylines.mean_dtw_m(reference.points, corrected_track(trip))
    episode = rescore(
        trip.episode,
        shortest_path_m=reference.length_m,
        shortest_path_source=reference.source,
        flags=(*trip.episode.flags, *(flag.name for flag in reference.flags)),
        **fields,
    )
    paths = Paths(trip.driven, reference.points, trip.first_plan, trip.breaks)
    if trip.evidence:
        episode, paths = conclude(episode, paths, trip.evidence)
    return Scored(with_custom(episode, paths, metrics or {}), paths, trip.grid)


def _on_the_map(trip: Trip, geodesic: Geodesic, settings: Settings) -> dict[str, Any]:
    episode, xy = trip.episode, trip.driven[:, 1:]
    fields: dict[str, Any] = {}
    if len(xy) and math.isfinite(clearance_m := float(geodesic.clearance(xy).min())):
        fields["min_clearance_m"] = clearance_m
    if episode.final and episode.goal:
        goal = np.array(episode.goal[:2])
        # A goal on another level has no route on this map.
        if (episode.ne_m or 0.0) <= math.dist(episode.final[:2], goal) + 1e-9:
            last_leg = np.array([episode.final[:2], goal])
            fields["ne_geodesic_m"] = geodesic_through(geodesic, last_leg).length_m
        if settings.preset != "none" and episode.closest_approach_m is not None:
            track = corrected_track(trip)
            fields["closest_approach_m"] = _closest_by_geodesic(geodesic, track, goal)
    if trip.stops is not None and trip.believed_start:
        believed = np.array([trip.believed_start[:2], *trip.stops[1:]])
        fields["geodesic_estimated_m"] = geodesic_through(geodesic, believed).length_m
    return fields


def _closest_by_geodesic(geodesic: Geodesic, xy: Floats, goal: Floats) -> float | None:
    """No geodesic beats the straight line, so the search stops at the first point too far off."""
    marks = np.floor(polylines.arc_lengths(xy) / _APPROACH_STEP_M)
    points = np.vstack((xy[np.unique(marks, return_index=True)[1]], xy[-1:]))
    straight_m, best_m = np.hypot(*(points - goal).T), math.inf
    for row in np.argsort(straight_m):
        if straight_m[row] >= best_m:
            break
        length_m = geodesic_through(geodesic, np.array([points[row], goal])).length_m
        best_m = best_m if length_m is None else min(best_m, length_m)
    return best_m if math.isfinite(best_m) else None
