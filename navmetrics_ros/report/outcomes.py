"""Why episodes failed, and how success depends on the radius."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from navmetrics_ros.analysis.selection import value_of
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.metrics import success
from navmetrics_ros.summary.misses import NEAR_MISS_M, Miss, miss_of

SUCCESS = "success"


def outcome(episode: Episode) -> str:
    """The cause of a failure in a few words, else success or unknown."""
    if episode.success is not False:
        return SUCCESS if episode.success else "unknown"
    if episode.timed_out:
        return "timed out"
    if episode.end_reason not in ("succeeded", "stopped"):
        return episode.end_reason
    if miss_of(episode) is Miss.localisation:
        return "mislocalised"
    near = episode.ne_m is not None and episode.ne_m <= NEAR_MISS_M
    return "near miss" if near else "stopped short"


def cause_of(episode: Episode) -> str | None:
    """The cause on record, else how a failure ended. None where nothing went wrong."""
    if cause := value_of(episode, "cause"):
        return str(cause)
    return outcome(episode) if episode.success is False else None


def success_rates(
    episodes: Sequence[Episode], weights: Floats, radii_m: Floats
) -> tuple[Floats, Floats]:
    """The least and the most that SR would be at each radius."""
    needed_m = np.array([_radii_needed_m(episode) for episode in episodes])
    rates = np.array([np.average(needed_m < m, axis=0, weights=weights) for m in radii_m])
    return rates[:, 0], rates[:, 1]


def _radii_needed_m(episode: Episode) -> tuple[float, float]:
    """The radii above which the episode surely succeeds, and above which it may."""
    straight_m = -math.inf if episode.ne_m is None else episode.ne_m
    at_any_radius = success(replace(episode, success_radius=math.inf))
    if not at_any_radius:
        return math.inf, straight_m if at_any_radius is None else math.inf
    needed_m = max(straight_m, 0.0 if episode.preset == "none" else episode.ne_geodesic_m or 0.0)
    return needed_m, needed_m
