"""The causes, and which of them an episode's events and scores point to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from navmetrics_ros.core.episode import TRUE_POSES, Episode
from navmetrics_ros.core.flags import Flag

LOST_M = 0.5
"""A robot that is further than this from its belief is lost, whatever the success radius."""
_ENDINGS = ("canceled", "preempted")
_LOOSEST_TOLERANCE_M = 1.0
_UNSURE_OF_BELIEF = frozenset(
    flag.name
    for flag in (
        Flag.goal_inferred,
        Flag.goal_conflict,
        Flag.no_map_frame,
        Flag.localisation_stale,
        Flag.localisation_two_publishers,
        Flag.recording_damaged,
    )
)

CAUSES = {
    "no_path": "The planner found no route to the goal",
    "blocked": "An obstacle stopped the controller",
    "stuck": "The robot did not move as it was commanded",
    "slipping": "The wheels turned further than the robot moved",
    "localisation": "The robot was not where it believed",
    "sensor_lost": "The laser or the odometry fell silent",
    "oscillation": "The robot weaved from side to side",
    "collision": "The robot hit something",
    "server_lost": "One of the navigator's servers stopped answering",
    "canceled": "The goal was canceled",
    "preempted": "Another goal took over",
    "goal_tolerance": "The navigator was content to stop outside the success radius",
    "unknown": "The recording does not show what went wrong",
}
"""Each with its meaning. An event whose `kind` is one of these is evidence of that cause."""


def ended_lost(episode: Episode, *, beyond_m: float = LOST_M) -> bool:
    """Whether the best witness of the end puts the robot far from its belief."""
    if episode.pose_source == "measured":
        true_m, believed_m = episode.ne_m, episode.ne_estimated_m
        if true_m is not None and believed_m is not None:
            if abs(true_m - believed_m) > beyond_m:
                return True
            if true_m + believed_m <= beyond_m:
                return False
    is_ruled_out = Flag.scan_contradicts.name in episode.flags
    return is_ruled_out or (episode.localisation_error_m or 0.0) > beyond_m


def first_fault(episode: Episode) -> Mapping[str, Any] | None:
    """The first event that is evidence of a cause, and that no person has overruled."""
    for each in episode.events:
        kind = each.get("kind")
        if kind == "collision" and episode.collisions == 0:
            continue
        if each.get("to_the_end") and not ended_lost(episode):
            continue
        if kind in CAUSES and kind not in _ENDINGS:
            return each
    return None


def cause_of(episode: Episode) -> str | None:
    """The first thing that went wrong; None if nothing is known to have.

    It follows from the record alone, so it can be derived again for another radius or a measured
    NE.
    """
    if fault := first_fault(episode):
        return str(fault["kind"])
    if episode.collisions:
        return "collision"
    if ended_lost(episode):
        return "localisation"
    if episode.success is not False:
        return "unknown" if episode.recoveries or episode.end_reason == "aborted" else None
    if episode.end_reason in _ENDINGS:
        return episode.end_reason
    if Flag.server_lost.name in episode.flags:
        return "server_lost"
    return _cause_of_a_miss(episode) if episode.end_reason == "succeeded" else "unknown"


def believed_ne_m(episode: Episode) -> float | None:
    """How far the navigator took itself to be from the goal, if the record can tell."""
    if episode.pose_source == "amcl_pose" or not _UNSURE_OF_BELIEF.isdisjoint(episode.flags):
        return None
    is_true = episode.pose_source in TRUE_POSES
    return episode.ne_estimated_m if is_true else episode.ne_m


def _cause_of_a_miss(episode: Episode) -> str:
    """The navigator stopped short, or was wrong about where it stopped: whichever decided it."""
    true_m, believed_m = episode.ne_m, believed_ne_m(episode)
    if true_m is None or believed_m is None:
        return "unknown"
    if believed_m < max(episode.success_radius, true_m / 2):
        return "localisation"
    return "goal_tolerance" if believed_m <= _LOOSEST_TOLERANCE_M else "unknown"
