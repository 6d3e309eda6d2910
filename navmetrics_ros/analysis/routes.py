"""Which episodes drove the same route: by their `route` label, else by start and goal."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from navmetrics_ros.arrays import Ints
from navmetrics_ros.scoring.episode import Episode

ROUTE_LABEL = "route"
GOAL_TOLERANCE_M = 0.3
START_TOLERANCE_M = 1.0
"""A robot starts where it stopped, which can be half a metre off on each side."""

_Ends = tuple[float, float, float, float]
"""Start and goal, in units of their tolerances."""


@dataclass(frozen=True, eq=False)
class Routes:
    """The route of each episode."""

    number: Ints
    names: list[str]
    """By route number."""


def find_routes(episodes: Sequence[Episode]) -> Routes:
    """Number the routes.

    An episode without the label joins the nearest route, labelled or not, whose first episode
    had its start and its goal within tolerance. One that lacks either is a route by itself.
    """
    labels = [episode.labels.get(ROUTE_LABEL) for episode in episodes]
    known, names = _KnownRoutes(), list[str]()
    labelled: dict[str, int] = {}
    for label, episode in zip(labels, episodes, strict=True):
        if label and label not in labelled:
            labelled[label] = len(names)
            names.append(str(label))
            if ends := _ends(episode):
                known.add(ends, labelled[label])
    numbers = []
    for label, episode in zip(labels, episodes, strict=True):
        ends = None if label else _ends(episode)
        number = labelled[label] if label else known.nearest(ends) if ends else None
        if number is None:
            number = len(names)
            names.append(_name(episode))
            if ends:
                known.add(ends, number)
        numbers.append(number)
    return Routes(np.array(numbers, dtype=np.int64), names)


def labels_with_two_goals(episodes: Sequence[Episode]) -> list[str]:
    """The route labels whose goals lie over a metre apart, as when two suites share their ids."""
    first: dict[str, tuple[float, float]] = {}
    doubtful = set()
    for episode in episodes:
        if (label := episode.labels.get(ROUTE_LABEL)) and episode.goal:
            goal = episode.goal[:2]
            if math.dist(first.setdefault(label, goal), goal) > 1.0:
                doubtful.add(str(label))
    return sorted(doubtful)


class _KnownRoutes:
    """A spatial hash. A route is filed in every cell within its reach, so a search reads one."""

    _CELL = 4

    def __init__(self) -> None:
        self._cells: dict[tuple[float, ...], list[tuple[_Ends, int]]] = defaultdict(list)

    def add(self, ends: _Ends, number: int) -> None:
        entry = ends, number
        for cell in product(*[{(x - 1) // self._CELL, (x + 1) // self._CELL} for x in ends]):
            self._cells[cell].append(entry)

    def nearest(self, ends: _Ends) -> int | None:
        best, least = None, math.inf
        for other, number in self._cells.get(tuple([x // self._CELL for x in ends]), ()):
            goal_off = math.hypot(ends[2] - other[2], ends[3] - other[3])
            if goal_off <= 1:
                start_off = math.hypot(ends[0] - other[0], ends[1] - other[1])
                if start_off <= 1 and start_off + goal_off < least:
                    best, least = number, start_off + goal_off
        return best


def _ends(episode: Episode) -> _Ends | None:
    start, goal = episode.start, episode.goal
    if not start or not goal:
        return None
    return (
        start[0] / START_TOLERANCE_M,
        start[1] / START_TOLERANCE_M,
        goal[0] / GOAL_TOLERANCE_M,
        goal[1] / GOAL_TOLERANCE_M,
    )


def _name(episode: Episode) -> str:
    if not episode.start or not episode.goal:
        return f"episode {episode.episode_id}"
    # Adding zero turns -0.0 into 0.0.
    x0, y0, x1, y1 = (round(x, 1) + 0.0 for x in (*episode.start[:2], *episode.goal[:2]))
    return f"({x0}, {y0}) to ({x1}, {y1})"
