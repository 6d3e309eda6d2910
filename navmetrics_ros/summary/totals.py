"""One run's figures, kept so that each new episode costs the same."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from navmetrics_ros.core.episode import FORMAT_VERSION, Episode
from navmetrics_ros.core.measures import (
    NAV2_REACHED,
    TABLE,
    Measure,
    custom_measure,
    has_verdict,
)
from navmetrics_ros.summary.counting import common_radius, counts, restated
from navmetrics_ros.summary.estimator import Estimate, Estimator
from navmetrics_ros.summary.misses import NEAR_MISS_M
from navmetrics_ros.summary.remarks import Remarks, about_unknown
from navmetrics_ros.summary.routes import RouteFinder


class Summary:
    """Add episodes, then ask for the content of summary.json. Every episode weighs the same."""

    def __init__(self, episodes: Iterable[Episode] = ()) -> None:
        self.remarks = Remarks()
        self._routes = RouteFinder()
        self._means = {measure.key: Estimator(measure) for measure in TABLE}
        self._custom: dict[str, Estimator] = {}
        self._waiting: dict[int, list[Episode]] = defaultdict(list)
        """By route, what the estimators have not had yet. They are quicker with many at once."""
        self._counts: Counter[str] = Counter()
        self._end_reasons: Counter[str] = Counter()
        self._radii: set[float] = set()
        self._excluded: list[dict[str, str]] = []
        self._sensed_collisions, self._sensed_m = 0, 0.0
        for episode in episodes:
            self.add(episode)

    def add(self, episode: Episode) -> None:
        """Count one episode."""
        if episode.excluded:
            self._excluded.append({"episode_id": episode.episode_id, "reason": episode.excluded})
            return
        episode = restated(episode)
        self.remarks.add(episode)
        self._radii.add(episode.success_radius)
        if not counts(episode):
            return
        route = self._routes.number(episode)
        self._waiting[route].append(episode)
        for name in episode.custom:
            if name not in self._custom:
                self._custom[name] = Estimator(custom_measure(name))
            self._custom[name].add([episode], route)
        if episode.collisions is not None and episode.path_length_m is not None:
            self._sensed_collisions += episode.collisions
            self._sensed_m += episode.path_length_m
        self._end_reasons[episode.end_reason] += 1
        self._counts["verdicts"] += has_verdict(episode)
        self._counts["failed_timeouts"] += episode.timed_out and episode.success is False
        if episode.ne_m is not None:
            self._counts["near_misses"] += episode.success_radius <= episode.ne_m <= NEAR_MISS_M

    def estimate(self, measure: Measure) -> Estimate:
        """One figure. Nav2's own are unknown in a run where it never gave a verdict."""
        for route, episodes in self._waiting.items():
            for each in self._means.values():
                each.add(episodes, route)
        self._waiting.clear()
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
    episodes = list(episodes)
    radius, notes = common_radius(episodes, success_radius)
    summary = Summary(restated(episode, radius) for episode in episodes).to_dict()
    return summary | {"notes": notes + summary["notes"]}
