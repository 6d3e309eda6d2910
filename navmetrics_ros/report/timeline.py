"""An episode's speed, distance to go and height over time, from its stored path."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.flags import Flag

_MOST_STEPS = 80
_SHORTEST_STEP_S = 0.5
"""Over less, the noise of a pose would pass for speed."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """Values at even steps from `first` to `last`: seconds, or points if there is no clock."""

    first: float
    last: float
    speeds_mps: Floats | None
    """The mean over each step, so one fewer than the others. NaN at a jump or a gap."""
    to_go_m: Floats | None
    """In a straight line."""
    heights_m: Floats | None


def timeline_of(episode: Episode, paths: Paths) -> Timeline | None:
    """None if the path spans no time."""
    times = paths.driven[:, 0]
    if len(times) < 2 or not times[-1] > times[0]:
        return None
    first, last = float(times[0]), float(times[-1])
    steps = min(_MOST_STEPS, max(1, int((last - first) / _SHORTEST_STEP_S)))
    finer = min(20, max(1, int((last - first) / steps / _SHORTEST_STEP_S)))
    at = np.linspace(first, last, steps * finer + 1)
    columns = [*paths.driven[:, 1:].T, *([] if paths.heights_m is None else [paths.heights_m])]
    points = np.array([np.interp(at, times, column) for column in columns])
    step_s, speeds_mps = (last - first) / steps, None
    if episode.duration_s is not None:
        moves_m = np.sqrt(np.square(points[:, 1:] - points[:, :-1]).sum(axis=0))
        speeds_mps = moves_m.reshape(steps, finer).sum(axis=1) / step_s
        for row in _unseen(episode, paths):
            left, right = (times[row - 1 : row + 1] - first) / step_s
            speeds_mps[max(0, math.ceil(left) - 1) : int(right) + 1] = np.nan
    points = points[:, ::finer]
    heights_m = points[2] if len(points) > 2 else None
    return Timeline(first, last, speeds_mps, _to_go_m(episode, points), heights_m)


def _unseen(episode: Episode, paths: Paths) -> list[int]:
    """The rows that were reached by a jump, or across a gap in the poses."""
    rows = [row for row in paths.breaks if 0 < row < len(paths.driven)]
    if Flag.path_unseen.name in episode.flags:
        rows += (np.flatnonzero(np.diff(paths.driven[:, 0]) > 2 * _SHORTEST_STEP_S) + 1).tolist()
    return rows


def _to_go_m(episode: Episode, points: Floats) -> Floats | None:
    """Height counts if it does in the episode's NE."""
    goal, goal_m = episode.goal, episode.goal_height_m
    if not goal:
        return None
    planar_m: Floats = np.hypot(points[0] - goal[0], points[1] - goal[1])
    heights_m = points[2] if len(points) > 2 else episode.final_height_m
    if goal_m is None or heights_m is None:
        return planar_m
    spatial_m: Floats = np.hypot(planar_m, heights_m - goal_m)
    ne_m = episode.ne_m
    is_planar = ne_m is not None and abs(planar_m[-1] - ne_m) + 0.01 < abs(spatial_m[-1] - ne_m)
    return planar_m if is_planar else spatial_m
