"""What a reader must know about one run's episodes before quoting its figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from navmetrics_ros.core.episode import TRUE_POSES
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.measures import MAIN
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.counting import counts, flag_counts, has_ne
from navmetrics_ros.summary.misses import Miss, miss_of

if TYPE_CHECKING:
    from navmetrics_ros.summary.episodes import Episodes
    from navmetrics_ros.summary.estimator import Estimate

_SOURCES = {"true": "true", "laser": "checked by laser", "believed": "only believed"}
_REMEDIES = {
    Flag.goal_inferred: " Record /rosout, or send goals with `navmetrics run`.",
    Flag.no_goal: " Record /rosout and plan, or send goals with `navmetrics run`.",
    Flag.goal_frame_unknown: " Check that tf and tf_static are published and recorded.",
    Flag.no_map: " Give the map file with the map setting (--map).",
    Flag.no_map_frame: " Check that tf and tf_static are published and recorded.",
    Flag.no_odometry: " Check that odometry is published and recorded.",
    Flag.recording_damaged: " Consider excluding them.",
    Flag.start_missed: " Start the node or the recorder before the first goal.",
}


class Remarks:
    """Running counts over restated episodes, and the sentences that follow from them."""

    def __init__(self, episodes: Episodes | None = None) -> None:
        self.counted = self.nothing_to_do = 0
        self.flags: Counter[str] = Counter()
        self.ne_sources = dict.fromkeys(_SOURCES, 0)
        self._misses: Counter[Miss | None] = Counter()
        if episodes:
            self.add(episodes)

    def add(self, episodes: Episodes) -> None:
        """Take note of more episodes."""
        kept = episodes.where(episodes.mask(counts))
        self.counted += len(kept)
        self.nothing_to_do += len(episodes) - len(kept) - int(episodes.mask("excluded").sum())
        self.flags.update(flag_counts(kept))
        self._misses.update(kept.tally(miss_of))
        for source, count in kept.where(kept.mask(has_ne)).tally("pose_source").items():
            kind = "true" if source in TRUE_POSES else "believed"
            self.ne_sources["laser" if source == "scan" else kind] += count

    def sentences(self) -> Iterator[str]:
        """What is in no mean, advice, help, and each flag that bears on the figures."""
        if self.nothing_to_do:
            yield (
                f"{count_of(self.nothing_to_do, 'episode')} began inside the radius and drove "
                "nowhere. No mean holds such an episode."
            )
        for miss in Miss:
            if count := self._misses[miss]:
                yield f"Nav2 called {count_of(count, 'goal')} reached {miss.value}"
        if assisted := self.flags[Flag.assisted.name]:
            yield f"{assisted:,} of the successes had help: a takeover, teleport or relocalisation."
        for flag in Flag:
            if self.flags[flag.name] and (flag.voids or flag.doubts or flag in _REMEDIES):
                yield (
                    f"{self.flags[flag.name]:,} of {count_of(self.counted, 'episode')}, "
                    f"{flag.name}: {flag.value}{_REMEDIES.get(flag, '')}"
                )


def about_sources(ne_sources: Mapping[str, int]) -> Iterator[str]:
    """How many NEs are true, checked by laser, or only believed."""
    if parts := [f"{_SOURCES[kind]} in {count:,}" for kind, count in ne_sources.items() if count]:
        yield f"NE is {listed(parts)} of {count_of(sum(ne_sources.values()), 'episode')}."


def about_unknown(figures: Mapping[str, Estimate]) -> Iterator[str]:
    """Which of the main figures are unknown in some episodes, and what is given instead."""
    ranges: dict[str, list[str]] = {}
    for measure in MAIN:
        found = figures[measure.key]
        where = f"{found.unknown:,} of {count_of(found.n + found.unknown, 'episode')}"
        if found.unknown and measure.share:
            ranges.setdefault(where, []).append(measure.name)
        elif found.unknown and found.n:
            bound = f" Over all it is {found.least_over_all:.3f} or more." if found.mean else ""
            yield f"{measure.name}: unknown in {where}, which the mean leaves out.{bound}"
    for where, names in ranges.items():
        yield f"{listed(names)}: unknown in {where}, so given as the least and the most possible."
