"""Which episodes count, at what radius, and what their flags do to them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import COLLISIONS, NE, Flag
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.core.wording import listed

_VOIDING = frozenset(flag.name for flag in Flag if flag.voids)
_DOUBTS = {flag.name: frozenset(flag.doubts) for flag in Flag if flag.doubts}


def restated(episode: Episode, radius: float | None = None) -> Episode:
    """The episode by today's rules, whichever release stored it, and at this radius.

    The rules differ only for a voided value, an unknown NE and a robot that drove nowhere, so
    the rest are spared the work.
    """
    if radius is not None and radius != episode.success_radius:
        return rescore(episode, success_radius=radius)
    drove_nowhere = (episode.path_length_m or 0.0) < episode.success_radius
    if episode.ne_m is None or drove_nowhere or not _VOIDING.isdisjoint(episode.flags):
        return rescore(episode)
    return episode


def counts(episode: Episode) -> bool:
    """Whether a restated episode goes into the means."""
    return not episode.excluded and Flag.nothing_to_do.name not in episode.flags


def doubts_on(episode: Episode, measurements: Sequence[str]) -> list[str]:
    """The flags that doubt any of these measurements, unless a person has since made it."""
    flags = [flag for flag in episode.flags if flag in _DOUBTS]
    if not flags:
        return flags
    wanted = set(measurements)
    if episode.pose_source == "measured":
        wanted.discard(NE)
    if Flag.collisions_annotated.name in episode.flags:
        wanted.discard(COLLISIONS)
    return [flag for flag in flags if _DOUBTS[flag] & wanted]


def common_radius(episodes: Sequence[Episode], wanted: float | None) -> tuple[float, list[str]]:
    """The radius to score at, and what the reader should know about it."""
    if wanted is not None and not 0 < wanted < math.inf:
        raise NavmetricsError(f"The success radius is {wanted:g}. Give a distance above 0 m.")
    kept = [episode for episode in episodes if not episode.excluded]
    radii = sorted({episode.success_radius for episode in kept})
    radius = min(radii, default=Episode.success_radius) if wanted is None else wanted
    if radii in ([], [radius]):
        return radius, []
    note = f"Scored at a success radius of {listed(radii)} m, and rescored here at {radius:g} m"
    notes = [note + (", the smallest. --success-radius sets another." if wanted is None else ".")]
    if any(e.end_reason == "stopped" and e.success_radius != radius for e in kept):
        notes.append(
            "Some episodes ended when the robot rested within the old radius. "
            "Rescoring does not move those endings."
        )
    return radius, notes
