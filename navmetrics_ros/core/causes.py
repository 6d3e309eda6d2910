"""The causes, and which of them an episode's events and scores point to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from navmetrics_ros.core.episode import Episode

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


def first_fault(episode: Episode) -> Mapping[str, Any] | None:
    """The first event that is evidence of a cause."""
    return next((each for each in episode.events if each.get("kind") in CAUSES), None)


def cause_of(episode: Episode) -> str | None:
    """The first thing that went wrong; None if nothing is known to have.

    It follows from the record alone, so it can be derived again for another radius or a measured
    NE. A robot that believed itself inside the radius, and was not, was mislocalised.
    """
    if fault := first_fault(episode):
        return str(fault["kind"])
    if episode.collisions:
        return "collision"
    if episode.success is not False:
        return "unknown" if episode.recoveries else None
    if episode.end_reason in ("canceled", "preempted"):
        return episode.end_reason
    if episode.end_reason != "succeeded" or episode.ne_m is None:
        return "unknown"
    believed_m = episode.ne_estimated_m
    if believed_m is not None and believed_m < episode.success_radius <= episode.ne_m:
        return "localisation"
    return "goal_tolerance"
