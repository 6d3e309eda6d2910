"""Why episodes failed, and how success depends on the radius."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from navmetrics_ros.core import causes
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.metrics import radii_needed_m
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.misses import NEAR_MISS_M, Miss, miss_of

SUCCESS, UNKNOWN = "success", "unknown"
OUTCOMES = {
    SUCCESS: "The robot ended within the success radius, whatever Nav2 said",
    UNKNOWN: "Where the robot ended is not known. This is neither a success nor a failure",
    "near miss": f"The robot stopped by itself outside the radius, within {NEAR_MISS_M} m",
    "stopped short": f"The robot stopped by itself over {NEAR_MISS_M} m from the goal",
    "mislocalised": "Nav2 called the goal reached, and the robot wrongly believed itself inside",
    "aborted": "The navigator gave up, as when planning or its recoveries failed",
    "canceled": "A person or a program withdrew the goal",
    "preempted": "A new goal replaced this one. Nav2 reports that as aborted",
    "timed out": "The time limit ran out",
    "interrupted": "The episode was cut short, as by a reset or the end of the recording",
}
"""Each with its meaning. All but the first two are failures."""


def outcome(episode: Episode) -> str:
    """How a failure ended, else success or unknown."""
    if episode.success is not False:
        return SUCCESS if episode.success else UNKNOWN
    if episode.timed_out or episode.end_reason == "timeout":
        return "timed out"
    if episode.end_reason not in ("succeeded", "stopped"):
        return episode.end_reason
    if miss_of(episode) is Miss.localisation:
        return "mislocalised"
    near = episode.ne_m is not None and episode.ne_m <= NEAR_MISS_M
    return "near miss" if near else "stopped short"


def diagnosis(episode: Episode) -> str | None:
    """The cause on record. An earlier release stored none, so its scores must tell."""
    return episode.cause or causes.cause_of(episode)


def cause_of(episode: Episode) -> str | None:
    """For a trend: `diagnosis`, or how a failure ended if no cause was stored and none shows."""
    cause = diagnosis(episode)
    is_untold = cause == UNKNOWN and not episode.cause and episode.success is False
    return outcome(episode) if is_untold else cause


def success_rates(
    episodes: Sequence[Episode], weights: Floats, radii_m: Floats
) -> tuple[Floats, Floats]:
    """The least and the most that SR would be at each radius. The radii ascend."""
    needed_m = Episodes.of(episodes).numbers(radii_needed_m)
    least, most = (
        np.bincount(first, weights, len(radii_m) + 1).cumsum()[:-1] / weights.sum()
        for first in np.searchsorted(radii_m, needed_m.T, side="right")
    )
    return least, most
