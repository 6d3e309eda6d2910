"""A trip's start and end as the laser tells them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.goals import Target, error_m
from navmetrics_ros.scoring.measuring import approach
from navmetrics_ros.scoring.tracking import polylines

if TYPE_CHECKING:
    from navmetrics_ros.core.episode import Episode
    from navmetrics_ros.scoring.measuring.border_scans import BorderScans
    from navmetrics_ros.scoring.measuring.trip import Trip

_ABOUT_THE_BELIEF = {Flag.localisation_stale.name, Flag.localisation_two_publishers.name}
_WELL_LOCALISED_M = 0.25
_NEAR_THE_END_M = 1.0


def checked_stops(stops: Floats | None, scans: BorderScans | None) -> Floats | None:
    """The stops from where the laser puts the start; None if it only rules the belief out."""
    if stops is None or scans is None or scans.start is None:
        return stops
    match = scans.start.match()
    if match.pose:
        return np.vstack((match.pose[:2], stops[1:]))
    return None if match.verdict == "contradicted" else stops


def checked(trip: Trip) -> Trip:
    """The trip with the laser's start and end in place of the beliefs, where it pins them."""
    if trip.scans is None:
        return trip
    episode, believed_start = trip.episode, None
    flags, fields = set(episode.flags), dict[str, Any]()
    if episode.start and trip.scans.start:
        start = trip.scans.start.match()
        if start.pose:
            fields["start"], believed_start = start.pose, episode.start
        elif start.verdict == "contradicted":
            fields["start"] = None
            flags.add(Flag.scan_contradicts_start.name)
    if episode.final:
        end = trip.scans.end.match() if trip.scans.end else None
        if end and end.pose:
            fields |= _ending(episode, end.pose, trip.goals)
            flags -= _ABOUT_THE_BELIEF
        elif end and end.verdict == "contradicted":
            fields |= {"ne_estimated_m": episode.ne_m, "final_estimated": episode.final}
            flags.add(Flag.scan_contradicts.name)
        else:
            flags.add(Flag.scan_undecided.name)
    episode = replace(episode, flags=tuple(sorted(flags)), **fields)
    trip = replace(trip, episode=episode, believed_start=believed_start)
    if episode.pose_source == "scan" and episode.goal:
        trip = replace(trip, episode=replace(episode, closest_approach_m=_closest_m(trip)))
    return trip


def corrected_track(trip: Trip) -> Floats:
    """x, y of the driven path, bent so that it begins and ends where the laser says."""
    xy, episode = trip.driven[:, 1:], trip.episode
    if episode.pose_source != "scan" or not episode.final:
        return xy
    at_end = np.subtract(episode.final[:2], xy[-1])
    at_start = np.subtract(episode.start[:2], xy[0]) if episode.start else at_end
    arcs_m = polylines.arc_lengths(xy)
    shares = arcs_m[:, None] / arcs_m[-1] if arcs_m[-1] else 1.0
    corrected: Floats = xy + at_start + shares * (at_end - at_start)
    return corrected


def _ending(episode: Episode, final: tuple[float, float, float], goals: Floats) -> dict[str, Any]:
    assert episode.final is not None
    fields = {
        "pose_source": "scan",
        "final": final,
        "final_estimated": episode.final,
        "localisation_error_m": math.dist(final[:2], episode.final[:2]),
        "ne_estimated_m": episode.ne_m,
    }
    if episode.goal and episode.ne_m is not None:
        position = *final[:2], episode.final_height_m or 0.0
        nearest = Target(None, any_of=goals).nearest_to(position)
        fields["ne_m"] = error_m(position, nearest)
        if len(goals) > 1:
            fields |= {"goal": nearest.poses[-1], "goal_height_m": nearest.height_m}
    return fields


def _closest_m(trip: Trip) -> float | None:
    """Only the ends were checked, so a pass on the way counts only if the robot was not lost."""
    episode, xy = trip.episode, corrected_track(trip)
    assert trip.heights_m is not None
    points = np.column_stack((xy, trip.heights_m))

    def closest_m(first: int) -> float:
        breaks = [row - first for row in trip.breaks if row > first]
        return approach.closest_m(points[first:], breaks, trip.goals)

    arcs_m = polylines.arc_lengths(xy)
    overall_m = closest_m(0)
    at_last_m = closest_m(int(arcs_m.searchsorted(arcs_m[-1] - _NEAR_THE_END_M)))
    was_lost = not episode.start or np.hypot(*(xy - trip.driven[:, 1:]).T).max() > _WELL_LOCALISED_M
    return None if was_lost and overall_m < at_last_m else overall_m
