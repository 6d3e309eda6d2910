"""Which episodes count, at what radius, and what their flags do to them."""

from __future__ import annotations

import math
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import COLLISIONS, NE, Flag
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.core.wording import listed

if TYPE_CHECKING:
    from navmetrics_ros.summary.episodes import Episodes

Doubts = tuple[tuple[str, frozenset[str]], ...]

_VOIDING = frozenset(flag.name for flag in Flag if flag.voids)
_NOTHING_TO_DO = Flag.nothing_to_do.name
_DOUBTS = {flag.name: frozenset(flag.doubts) for flag in Flag if flag.doubts}


def restated(episode: Episode, radius: float | None = None) -> Episode:
    """The episode by today's rules, whichever release stored it, and at this radius."""
    if radius is not None and radius != episode.success_radius:
        return rescore(episode, success_radius=radius)
    return rescore(episode) if _may_differ(episode) else episode


def all_restated(episodes: Episodes, radius: float | None = None) -> Episodes:
    """`restated` for each."""
    chosen = episodes.mask(_may_differ) & ~episodes.were_rescored()
    if radius is not None:
        chosen |= episodes.numbers("success_radius") != radius
    return episodes.rescored(chosen, partial(restated, radius=radius))


def _may_differ(episode: Episode) -> bool:
    """The rules differ only for a voided value, an unknown NE and a robot that drove nowhere."""
    drove_nowhere = (episode.path_length_m or 0.0) < episode.success_radius
    return episode.ne_m is None or drove_nowhere or not _VOIDING.isdisjoint(episode.flags)


def counts(episode: Episode) -> bool:
    """Whether a restated episode goes into the means."""
    return not episode.excluded and _NOTHING_TO_DO not in episode.flags


def has_ne(episode: Episode) -> bool:
    """Whether NE is known."""
    return episode.ne_m is not None


def doubts_of(episode: Episode) -> Doubts:
    """Its doubting flags, each with what it doubts, unless a person has since measured that."""
    flags = episode.flags
    if not flags or _DOUBTS.keys().isdisjoint(flags):
        return ()
    settled = {NE} if episode.pose_source == "measured" else set()
    if Flag.collisions_annotated.name in flags:
        settled.add(COLLISIONS)
    return tuple((flag, _DOUBTS[flag] - settled) for flag in flags if flag in _DOUBTS)


def flag_counts(episodes: Episodes) -> Counter[str]:
    """How many episodes have each flag."""
    found: Counter[str] = Counter()
    for flags, count in episodes.tally("flags").items():
        for flag in flags:
            found[flag] += count
    return found


def custom_names(episodes: Episodes) -> list[str]:
    """Those of the user's own metrics, sorted."""
    return sorted({name for names in episodes.tally(_custom_names) for name in names})


def _custom_names(episode: Episode) -> tuple[str, ...]:
    return tuple(episode.custom)


def common_radius(episodes: Episodes, wanted: float | None) -> tuple[float, list[str]]:
    """The radius to score at, and what the reader should know about it."""
    if wanted is not None and not 0 < wanted < math.inf:
        raise NavmetricsError(f"The success radius is {wanted:g}. Give a distance above 0 m.")
    kept = episodes.where(~episodes.mask("excluded"))
    radii = sorted(kept.tally("success_radius"))
    radius = min(radii, default=Episode.success_radius) if wanted is None else wanted
    if radii in ([], [radius]):
        return radius, []
    note = f"Scored at a success radius of {listed(radii)} m, and rescored here at {radius:g} m"
    notes = [note + (", the smallest. --success-radius sets another." if wanted is None else ".")]
    if (kept.numbers("success_radius")[kept.values("end_reason") == "stopped"] != radius).any():
        notes.append(
            "Some episodes ended when the robot rested within the old radius. "
            "Rescoring does not move those endings."
        )
    return radius, notes
