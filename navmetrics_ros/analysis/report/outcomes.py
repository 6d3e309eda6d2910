"""Why episodes failed, and how success depends on the radius."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from navmetrics_ros.analysis.report.content import Run
from navmetrics_ros.analysis.runs import group_name
from navmetrics_ros.arrays import Floats
from navmetrics_ros.results.summary import NEAR_MISS_M
from navmetrics_ros.scoring.episode import Episode

SUCCESS = "success"


def outcome(episode: Episode) -> str:
    """The cause of a failure in a few words, else success or unknown."""
    if episode.success is not False:
        return SUCCESS if episode.success else "unknown"
    if episode.timed_out:
        return "timed out"
    if episode.end_reason not in ("succeeded", "stopped"):
        return episode.end_reason
    near = episode.ne_m is not None and episode.ne_m <= NEAR_MISS_M
    return "near miss" if near else "stopped short"


def success_rates(
    episodes: Sequence[Episode], radii_m: Floats, weights: Sequence[float] | None = None
) -> Floats:
    """The share of the episodes that would succeed at each radius. Unknown ones never do."""
    needed_m = np.array([_radius_needed_m(episode) for episode in episodes])
    shares = None if weights is None else np.array(weights)
    return np.array([np.average(needed_m < radius_m, weights=shares) for radius_m in radii_m])


def route_weights(run: Run, by: Sequence[str]) -> list[float]:
    """Each episode's weight in a comparison: routes count alike, and so do the groups on each."""
    cells = [(route, group_name(e, by)) for route, e in zip(run.routes, run.episodes, strict=True)]
    trials = Counter(cells)
    groups = Counter(route for route, _ in trials)
    return [1 / (trials[cell] * groups[cell[0]]) for cell in cells]


def _radius_needed_m(episode: Episode) -> float:
    if episode.ne_m is None:
        return math.inf
    if episode.preset == "none":
        return episode.ne_m
    if episode.ne_geodesic_m is None or episode.end_reason not in ("succeeded", "stopped"):
        return math.inf
    return max(episode.ne_m, episode.ne_geodesic_m)
