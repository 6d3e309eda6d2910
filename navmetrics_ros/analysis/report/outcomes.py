"""Why episodes failed, and how success depends on the radius."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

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


def success_rates(episodes: Sequence[Episode], radii_m: Floats) -> Floats:
    """The share of the episodes that would succeed at each radius. Unknown ones never do."""
    needed_m = np.sort([_radius_needed_m(episode) for episode in episodes])
    return np.searchsorted(needed_m, radii_m, side="left") / len(episodes)


def _radius_needed_m(episode: Episode) -> float:
    if episode.ne_m is None:
        return math.inf
    if episode.preset == "none":
        return episode.ne_m
    if episode.ne_geodesic_m is None or episode.end_reason not in ("succeeded", "stopped"):
        return math.inf
    return max(episode.ne_m, episode.ne_geodesic_m)
