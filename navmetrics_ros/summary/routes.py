"""Which episodes drove the same route: by their `route` label, else by start and goal."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np

from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.summary.episodes import Episodes

ROUTE_LABEL = "route"
GOAL_TOLERANCE_M = 0.3
START_TOLERANCE_M = 1.0
"""A robot starts where it stopped, which can be half a metre off on each side."""

_NOWHERE = math.nan, math.nan, None
_Ends = tuple[float, float, float, float]
"""Start and goal, in units of their tolerances."""


class RouteFinder:
    """Numbers the routes as their episodes come.

    An episode without the label joins the nearest route, labelled or not, whose first episode
    had its start and its goal within tolerance. One that lacks either is a route by itself. A new
    label takes over such a route if it has no label yet.
    """

    def __init__(self) -> None:
        self.names: list[str] = []
        self._labels: dict[str, int] = {}
        self._labelled, self._unlabelled = _KnownRoutes(), _KnownRoutes()
        self._taken_over: set[int] = set()

    def number(self, episode: Episode) -> int:
        """The episode's route, which is its place in `names`."""
        return self._number(_label(episode), _places(episode), lambda: episode.episode_id)

    def numbers(self, episodes: Episodes) -> Ints:
        """`number` for each."""
        places, ids = episodes.numbers(_places), cache(lambda: episodes.values("episode_id"))

        def number(row: int, label: str | None) -> int:
            return self._number(label, places[row].tolist(), lambda: ids()[row])

        known, labels = self._labels, enumerate(episodes.values(_label).tolist())
        return np.array([known[x] if x in known else number(row, x) for row, x in labels], np.int64)

    def _number(self, label: str | None, places: Sequence[float], name: Callable[[], str]) -> int:
        if label in self._labels:
            return self._labels[label]
        ends = _ends(places)
        near = self._unlabelled.near(ends)
        if label:
            near = [each for each in near if each[1] not in self._taken_over]
        else:
            near += self._labelled.near(ends)
        number = min(near)[1] if near else len(self.names)
        if not near:
            self.names.append(_name(places) if ends else f"episode {name()}")
            (self._labelled if label else self._unlabelled).add(ends, number)
        if label:
            self._labels[label], self.names[number] = number, str(label)
            self._taken_over.add(number)
        return number


def labels_with_two_goals(episodes: Sequence[Episode]) -> list[str]:
    """The route labels whose goals lie over a metre apart, as when two suites share their ids."""
    episodes = Episodes.of(episodes)
    labels, goals = episodes.values(_label), episodes.numbers(_places).reshape(-1, 4)[:, 2:]
    kept = labels.astype(bool) & ~np.isnan(goals[:, 0]) & ~episodes.mask(_has_several_goals)
    labels, goals, first = labels[kept], goals[kept], dict[str, int]()
    firsts = list(map(first.setdefault, labels.tolist(), range(len(labels))))
    return sorted(map(str, set(labels[np.hypot(*(goals - goals[firsts]).T) > 1.0])))


class _KnownRoutes:
    """A spatial hash. A route is filed in every cell within its reach, so a search reads one."""

    _CELL = 4

    def __init__(self) -> None:
        self._cells: dict[tuple[float, ...], list[tuple[_Ends, int]]] = defaultdict(list)

    def add(self, ends: _Ends | None, number: int) -> None:
        if ends:
            entry = ends, number
            for cell in product(*[{(x - 1) // self._CELL, (x + 1) // self._CELL} for x in ends]):
                self._cells[cell].append(entry)

    def near(self, ends: _Ends | None) -> list[tuple[float, int]]:
        """The routes within tolerance: how far off each is, and its number."""
        if not ends or not self._cells:
            return []
        found = []
        for other, number in self._cells.get(tuple([x // self._CELL for x in ends]), ()):
            goal_off = math.hypot(ends[2] - other[2], ends[3] - other[3])
            if goal_off <= 1:
                start_off = math.hypot(ends[0] - other[0], ends[1] - other[1])
                if start_off <= 1:
                    found.append((start_off + goal_off, number))
        return found


def _label(episode: Episode) -> str | None:
    return episode.labels.get(ROUTE_LABEL)


def _has_several_goals(episode: Episode) -> bool:
    return bool(flags := episode.flags) and Flag.several_goals.name in flags


def _places(episode: Episode) -> tuple[float, float, float, float]:
    """Start and goal, NaN where unknown."""
    start, goal = episode.start or _NOWHERE, episode.goal or _NOWHERE
    return start[0], start[1], goal[0], goal[1]


def _ends(places: Sequence[float]) -> _Ends | None:
    x0, y0, x1, y1 = places
    if math.isnan(x0 + x1):
        return None
    return (
        x0 / START_TOLERANCE_M,
        y0 / START_TOLERANCE_M,
        x1 / GOAL_TOLERANCE_M,
        y1 / GOAL_TOLERANCE_M,
    )


def _name(places: Sequence[float]) -> str:
    # Adding zero turns -0.0 into 0.0.
    x0, y0, x1, y1 = (round(x, 1) + 0.0 for x in places)
    return f"({x0}, {y0}) to ({x1}, {y1})"
