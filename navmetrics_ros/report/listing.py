"""Which episodes and routes a report shows in full, when there are too many for all."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np

from navmetrics_ros.analysis.loading import Loaded
from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.report.content import MOST_ROUTES, Report
from navmetrics_ros.report.outcomes import SUCCESS, UNKNOWN

MOST_EPISODES = 2000
_WORSE = {"ne_m": 1, "collisions": 1, "spl": -1, "duration_s": 1}
"""The fields by which an episode can be the worst, and the direction."""
_SUCCESS = {SUCCESS: 1, UNKNOWN: None}
_T = TypeVar("_T", bound=Hashable)


class Listing:
    """Every counted episode of every run, one row each."""

    def __init__(self, report: Report) -> None:
        self.report, runs = report, report.runs
        every = Loaded.joined([run.counted for run in runs])
        self.episodes, self.found_in, self.numbers = every.episodes, every.found_in, every.numbers
        self.outcomes = list(chain.from_iterable(run.outcomes for run in runs))
        self.causes = list(chain.from_iterable(run.causes for run in runs))
        self.routes = np.concatenate([run.routes for run in runs])
        self.runs = np.repeat(np.arange(len(runs)), [len(run.episodes) for run in runs])
        self._success = np.array([_SUCCESS.get(each, 0) for each in self.outcomes], dtype=float)

    @cached_property
    def repeated_routes(self) -> list[int]:
        """Those driven more than once: the worst disagreement first, then the most failures."""
        found, names = self.report.comparison, self.report.route_names
        worst = {each.route: at for at, each in enumerate(found.disagreements if found else ())}
        failures = np.bincount(self.routes, self._success == 0).tolist()
        repeated = np.flatnonzero(np.bincount(self.routes) > 1).tolist()
        return sorted(repeated, key=lambda x: (worst.get(names[x], len(worst)), -failures[x]))

    @property
    def shown_routes(self) -> list[int]:
        """The routes that get a picture."""
        return self.repeated_routes[:MOST_ROUTES]

    @cached_property
    def listed(self) -> list[int]:
        """The rows that are shown in full: all, or the worst of each run, outcome and cause.

        Successes get a tenth of the room, and whatever the others leave.
        """
        if len(self.episodes) <= MOST_EPISODES:
            return list(range(len(self.episodes)))
        kinds = np.array(coded(zip(self.runs.tolist(), self.outcomes, self.causes, strict=True))[1])
        badness = [sign * self.episodes.numbers(field) for field, sign in _WORSE.items()]
        ranks = np.minimum.reduce([_ranks(kinds, each) for each in badness])
        on_route = _ranks(self.routes * len(self.report.runs) + self.runs, badness[0])
        ranks[(on_route == 0) & np.isin(self.routes, self.shown_routes) & (ranks > 0)] = 1
        order = np.argsort(ranks, kind="stable")
        good, others = order[self._success[order] == 1], order[self._success[order] != 1]
        others = others[: MOST_EPISODES - min(len(good), MOST_EPISODES // 10)]
        return sorted([*others.tolist(), *good[: MOST_EPISODES - len(others)].tolist()])


def coded(values: Iterable[_T]) -> tuple[list[_T], list[int]]:
    """The distinct values, and each value's place among them."""
    places: dict[_T, int] = {}
    codes = [places.setdefault(value, len(places)) for value in values]
    return list(places), codes


def _ranks(groups: Ints, values: Floats) -> Ints:
    """From 0 for the greatest of its group. Unknown values come last."""
    order = np.lexsort([-values, groups])
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
