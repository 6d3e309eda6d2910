"""One run's figures, kept so that each new episode costs the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, reduce
from operator import add
from typing import Any

import numpy as np

from navmetrics_ros.core.episode import FORMAT_VERSION, Episode
from navmetrics_ros.core.measures import (
    NAV2_REACHED,
    TABLE,
    Measure,
    custom_measure,
    has_verdict,
)
from navmetrics_ros.summary.counting import (
    all_restated,
    common_radius,
    counts,
    custom_names,
)
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.estimator import Batch, Estimate, Estimator
from navmetrics_ros.summary.misses import NEAR_MISS_M
from navmetrics_ros.summary.remarks import Remarks, about_unknown
from navmetrics_ros.summary.routes import RouteFinder


class Summary:
    """Add episodes, then ask for the content of summary.json. Every episode weighs the same."""

    def __init__(
        self, episodes: Iterable[Episode] = (), measures: Iterable[Measure] = TABLE
    ) -> None:
        """`to_dict` needs every measure of the table."""
        self.remarks = Remarks()
        self._routes = RouteFinder()
        self._means = {measure.key: Estimator(measure) for measure in measures}
        self._custom: dict[str, Estimator] = {}
        self._counts: Counter[str] = Counter()
        self._end_reasons: Counter[str] = Counter()
        self._radii: set[float] = set()
        self._excluded: list[dict[str, str]] = []
        self._sensed_collisions = self._sensed_m = 0.0
        self.add(episodes)

    def add(self, episodes: Iterable[Episode]) -> None:
        """Count more episodes."""
        if not (episodes := Episodes.of(episodes)):
            return
        excluded = episodes.mask("excluded")
        self._excluded += episodes.where(excluded).map(_exclusion)
        episodes = all_restated(episodes.where(~excluded))
        self.remarks.add(episodes)
        self._radii.update(episodes.tally("success_radius"))
        episodes = episodes.where(episodes.mask(counts))
        for name in custom_names(episodes):
            self._custom.setdefault(name, Estimator(_where_scored(name)))
        batch = Batch(episodes, self._routes.numbers(episodes))
        for estimator in (*self._means.values(), *self._custom.values()):
            estimator.add(batch)
        collisions, driven_m = episodes.numbers("collisions"), episodes.numbers("path_length_m")
        sensed = ~np.isnan(collisions + driven_m)
        self._sensed_collisions += float(collisions[sensed].sum())
        # One by one, so that the rounding does not depend on how the episodes came.
        self._sensed_m = reduce(add, driven_m[sensed].tolist(), self._sensed_m)
        self._end_reasons.update(episodes.tally("end_reason"))
        ne_m, failed = episodes.numbers("ne_m"), episodes.numbers("success") == 0
        for name, found in (
            ("verdicts", episodes.mask(has_verdict)),
            ("failed_timeouts", episodes.mask("timed_out") & failed),
            ("near_misses", (episodes.numbers("success_radius") <= ne_m) & (ne_m <= NEAR_MISS_M)),
        ):
            self._counts[name] += int(found.sum())

    def estimate(self, measure: Measure) -> Estimate:
        """One figure. Nav2's own are unknown in a run where it never gave a verdict."""
        if measure.key == NAV2_REACHED.key and not self._counts["verdicts"]:
            return Estimate()
        estimator = self._means.get(measure.key) or self._custom.get(measure.key)
        return estimator.estimate() if estimator else Estimate()

    def to_dict(self) -> dict[str, Any]:
        """Each mean with its `_n`, `_ci95` and `_bounds`, the counts, and notes for the reader."""
        figures = {m.key: self.estimate(m) for m in TABLE}
        summary: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "episodes": self.remarks.counted + self.remarks.nothing_to_do,
            "nothing_to_do": self.remarks.nothing_to_do,
            "routes": len(self._routes.names),
            "success_radius": next(iter(self._radii)) if len(self._radii) == 1 else None,
        }
        for key, found in figures.items():
            summary |= _fields(key, found) | {f"{key}_bounds": _bounds(found)}
        notes = [*about_unknown(figures), *self.remarks.sentences()]
        if len(self._radii) > 1:
            notes.append("The success radii differ. `navmetrics summary` rescores them alike.")
        per_km = 1000 * self._sensed_collisions / self._sensed_m if self._sensed_m > 0.01 else None
        return summary | {
            "collisions_per_km": per_km,
            "custom": {
                key: value
                for name, estimator in sorted(self._custom.items())
                for key, value in _fields(name, estimator.estimate()).items()
            },
            "ne_sources": dict(self.remarks.ne_sources),
            "doubts": {key: found.doubts for key, found in figures.items() if found.doubts},
            "failed_timeouts": self._counts["failed_timeouts"],
            "near_misses": self._counts["near_misses"],
            "end_reasons": dict(sorted(self._end_reasons.items())),
            "flags": dict(sorted(self.remarks.flags.items())),
            "excluded": list(self._excluded),
            "notes": notes,
        }


@cache
def _where_scored(name: str) -> Measure:
    """A metric of the user's own, over the episodes that were scored with it."""
    return replace(custom_measure(name), over=lambda episode: name in episode.custom)


def _exclusion(episode: Episode) -> dict[str, Any]:
    return {"episode_id": episode.episode_id, "reason": episode.excluded}


def _fields(key: str, found: Estimate) -> dict[str, Any]:
    interval = found.interval and list(found.interval)
    return {key: found.mean, f"{key}_n": found.n, f"{key}_ci95": interval}


def _bounds(found: Estimate) -> list[float | None] | None:
    """The mean over all episodes when some are unknown. An amount has no upper bound."""
    if found.bounds:
        return list(found.bounds)
    return [found.least_over_all, None] if found.unknown and found.n else None


def summarise(
    episodes: Iterable[Episode], *, success_radius: float | None = None
) -> dict[str, Any]:
    """The summary of some episodes, as in summary.json. Excluded ones are listed, not counted.

    They are scored at `success_radius`, or at the smallest among them.
    """
    episodes = Episodes.of(episodes)
    radius, notes = common_radius(episodes, success_radius)
    summary = Summary(all_restated(episodes, radius)).to_dict()
    return summary | {"notes": notes + summary["notes"]}
