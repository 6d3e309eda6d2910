"""How the robot's own plans compare with what it drove."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Points, as_complex
from navmetrics_ros.scoring.episodes.goals import PLAN_REACH_M, Target, apart_m
from navmetrics_ros.scoring.observations import Plan
from navmetrics_ros.scoring.tracking import polylines, rigid
from navmetrics_ros.scoring.tracking.locator import Locator

_MOST_SAMPLES_A_PLAN = 30
_CORNERS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class PlanFigures:
    """The plans that led to an episode's goal."""

    count: int
    first: Floats
    deviation_m: float | None
    """Mean distance from the robot to the plan in force, over the distance driven."""


def measure_plans(
    plans: list[Plan], target: Target, locator: Locator, arrivals: Ints, believed: Floats | None
) -> PlanFigures:
    """Plans that end elsewhere were made for another client or goal, and are left out."""
    own = []
    for plan in plans:
        points = _in_frame(plan, locator)
        if points is not None and (
            not target.poses or apart_m(points[-1].tolist(), target.poses[-1]) <= PLAN_REACH_M
        ):
            own.append((plan.arrival, points))
    if not own:
        return PlanFigures(0, np.empty((0, 2)), None)
    deviation_m = None if believed is None else _deviation_m(own, arrivals, as_complex(believed))
    return PlanFigures(len(own), own[0][1].copy(), deviation_m)


def _deviation_m(plans: list[tuple[int, Floats]], arrivals: Ints, places: Points) -> float | None:
    borders = [*arrivals.searchsorted([arrival for arrival, _ in plans]).tolist(), len(arrivals)]
    group: list[tuple[Floats, int, int]] = []
    total_m, corners = 0.0, 0
    for (_, points), first, end in zip(plans, borders, borders[1:], strict=False):
        if end > first:
            group.append((points, first, end))
            corners += len(points)
        if group and (corners > _CORNERS_AT_ONCE or end == len(arrivals)):
            total_m += _summed_deviation_m(group, places)
            group, corners = [], 0
    count = len(arrivals) - borders[0]
    return total_m / count if count else None


def _summed_deviation_m(group: list[tuple[Floats, int, int]], places: Points) -> float:
    """Each plan comes with the rows of the places for which it was in force."""
    paths, *borders = zip(*group, strict=True)
    firsts, ends = np.array(borders)
    counts = ends - firsts
    most = min(counts.max(), _MOST_SAMPLES_A_PLAN)
    rows = firsts + np.arange(most)[:, None] * (1 + counts // _MOST_SAMPLES_A_PLAN)
    is_own = rows < ends
    distances_m = polylines.distances_to_paths(places.take(rows, mode="clip"), paths) * is_own
    return float((distances_m.sum(axis=0) * counts / is_own.sum(axis=0)).sum())


def _in_frame(plan: Plan, locator: Locator) -> Floats | None:
    origin = locator.origin_of(plan.frame or locator.map_frame, plan.arrival)
    if origin is None or origin is rigid.IDENTITY:
        return None if origin is None else plan.points
    poses = np.repeat(rigid.IDENTITY, len(plan.points), axis=0)
    poses[:, :2] = plan.points
    return rigid.compose(origin, poses)[:, :2]
