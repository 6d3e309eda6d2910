"""How near a path came to the nearest of its goals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.scoring.episodes.goals import SAME_LEVEL_M, errors_m
from navmetrics_ros.scoring.tracking import polylines


def straight_m(points: Floats, goals: Floats) -> Floats:
    """The distance from each point to its nearest goal."""
    if len(goals) == 1:
        return np.asarray(np.linalg.norm(points - goals, axis=1))
    from scipy.spatial import cKDTree

    return np.asarray(cKDTree(goals, balanced_tree=False).query(points)[0])


def least(bounds_m: Floats, measure: Callable[[int], float | None]) -> float | None:
    """The least that `measure` gives for any row. It never gives less than the row's bound."""
    best_m = math.inf
    for row in np.argsort(bounds_m).tolist():
        if bounds_m[row] >= best_m:
            break
        if (length_m := measure(row)) is not None:
            best_m = min(best_m, length_m)
    return best_m if best_m < math.inf else None


def closest_m(points: Floats, breaks: Sequence[int], goals: Floats) -> float:
    """The least NE along a robot's rows of x, y, z. A step to a row in `breaks` was not driven."""
    if len(goals) == 1 and not np.abs(points[:, 2] - goals[0, 2]).max() > SAME_LEVEL_M:
        borders = [0, *(row for row in breaks if row), len(points)]
        pieces = [points[first:end] for first, end in pairwise(borders)]
        goal = np.full((1, len(pieces)), complex(*goals[0, :2]))
        return float(polylines.distances_to_paths(goal, pieces).min())
    bounds_m = straight_m(points[:, :2], goals[:, :2])
    return least(bounds_m, lambda row: float(errors_m(points[row].tolist(), goals).min())) or 0.0
