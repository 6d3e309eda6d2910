"""Which episodes drove the same route: by their `route` label, else by start and goal."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import Flag

ROUTE_LABEL = "route"
GOAL_TOLERANCE_M = 0.3
START_TOLERANCE_M = 1.0
"""A robot starts where it stopped, which can be half a metre off on each side."""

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
        label = episode.labels.get(ROUTE_LABEL)
        if label in self._labels:
            return self._labels[label]
        ends = _ends(episode)
        near = self._unlabelled.near(ends)
        if label:
            near = [each for each in near if each[1] not in self._taken_over]
        else:
            near += self._labelled.near(ends)
        number = min(near)[1] if near else len(self.names)
        if not near:
            self.names.append(_name(episode))
            (self._labelled if label else self._unlabelled).add(ends, number)
        if label:
            self._labels[label], self.names[number] = number, str(label)
            self._taken_over.add(number)
        return number


def labels_with_two_goals(episodes: Sequence[Episode]) -> list[str]:
    """The route labels whose goals lie over a metre apart, as when two suites share their ids."""
    first: dict[str, tuple[float, float]] = {}
    doubtful = set()
    for episode in episodes:
        has_one_goal = Flag.several_goals.name not in episode.flags
        if (label := episode.labels.get(ROUTE_LABEL)) and episode.goal and has_one_goal:
            goal = episode.goal[:2]
            if math.dist(first.setdefault(label, goal), goal) > 1.0:
                doubtful.add(str(label))
    return sorted(doubtful)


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
