"""A shortest path, on a map or in a scene."""

from __future__ import annotations

from dataclasses import dataclass

from navmetrics_ros.core.arrays import Floats

MAX_ENDPOINT_MOVE_M = 0.5


@dataclass(frozen=True, eq=False)
class Route:
    """A shortest path."""

    length_m: float
    points: Floats
    """On a map, n x 2: the start, each bend, and the goal. In a scene, n x 3 along the surface."""
    endpoint_moved: bool
    """An end was too near a wall; the stretch from it to free space is part of the route."""
    through_unknown: bool = False
    """There is no route over known cells alone."""
    goal_index: int = 0
    """Which of the goals it reaches."""
