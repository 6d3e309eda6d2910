"""Why a goal that Nav2 called reached is no success, as far as the record shows."""

from __future__ import annotations

from enum import Enum

from navmetrics_ros.core.causes import believed_ne_m
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.measures import nav2_reached

NEAR_MISS_M = 0.3


class Miss(Enum):
    """The value follows "Nav2 called N goals reached" in a note."""

    tolerance = (
        f"while the robot believed itself between the success radius and {NEAR_MISS_M} m away. "
        "Lower Nav2's xy_goal_tolerance (0.25 m as it ships), or raise success_radius."
    )
    short = (
        f"while the robot believed itself over {NEAR_MISS_M} m away. Check that those goals are "
        "in free space: a planner's tolerance lets the path end short. Then check the goal checker."
    )
    localisation = (
        "while the robot believed itself inside the radius and was truly outside. That is "
        "localisation error."
    )
    unclear = (
        "where NE is outside the radius. The record does not show where Nav2 believed that robot "
        "and goal were, so the cause is unknown."
    )


def miss_of(episode: Episode) -> Miss | None:
    """None unless Nav2 called the goal reached and NE lies outside the radius."""
    if episode.ne_m is None or episode.ne_m < episode.success_radius or not nav2_reached(episode):
        return None
    if (believed_m := believed_ne_m(episode)) is None:
        return Miss.unclear
    if believed_m < episode.success_radius:
        return Miss.localisation
    return Miss.tolerance if believed_m <= NEAR_MISS_M else Miss.short
