"""How the robot's own plans compare with what it drove."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.scoring.episodes.goals import PLAN_REACH_M, Target, apart_m
from navmetrics_ros.scoring.observations import Plan
from navmetrics_ros.scoring.tracking import polylines, rigid
from navmetrics_ros.scoring.tracking.locator import Locator

_MOST_SAMPLES_A_PLAN = 30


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
            not target.poses
            or apart_m(tuple(points[-1].tolist()), target.poses[-1]) <= PLAN_REACH_M
        ):
            own.append((plan.arrival, points))
    if not own:
        return PlanFigures(0, np.empty((0, 2)), None)
    total_m, count = 0.0, 0
    if believed is not None:
        borders = [*arrivals.searchsorted([arrival for arrival, _ in own]).tolist(), len(arrivals)]
        for (_, points), first, end in zip(own, borders, borders[1:], strict=False):
            if end > first:
                samples = believed[first : end : 1 + (end - first) // _MOST_SAMPLES_A_PLAN, :2]
                total_m += (end - first) * float(
                    polylines.distances_to_path(samples, points).mean()
                )
                count += end - first
    return PlanFigures(len(own), own[0][1].copy(), total_m / count if count else None)


def _in_frame(plan: Plan, locator: Locator) -> Floats | None:
    origin = locator.origin_of(plan.frame or locator.map_frame, plan.arrival)
    if origin is None or origin is rigid.IDENTITY:
        return None if origin is None else plan.points
    poses = np.repeat(rigid.IDENTITY, len(plan.points), axis=0)
    poses[:, :2] = plan.points
    return rigid.compose(origin, poses)[:, :2]
