"""Choosing routes on a map."""

from __future__ import annotations

import math
import random
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.geodesic import Geodesic, Route
from navmetrics_ros.maps.grid import OCCUPIED, UNKNOWN, Grid
from navmetrics_ros.maps.raster import inflate
from navmetrics_ros.trials.suite import Place, SuiteRoute, route_id

if TYPE_CHECKING:
    from navmetrics_ros.maps.space import FreeSpace

_POOL = 4000
_OFFERS = 4
_MOST_REFUSALS = 2000
_LENGTH_CLASSES = 4
_DETOUR_BORDERS = (1.05, 1.3)


@dataclass(frozen=True)
class Rules:
    """What routes to choose."""

    count: int
    seed: int
    robot_radius: float
    margin_m: float
    """Free space round the robot at each start and goal, beyond its radius."""
    min_length_m: float
    max_length_m: float
    chained: bool
    start: tuple[float, float] | None = None
    """Where the first route starts. It also chooses the part of the map."""


@dataclass(frozen=True, eq=False)
class Choice:
    """A route with its shortest path."""

    route: SuiteRoute
    path: Route

    @property
    def detour(self) -> float:
        """The shortest path over the straight line."""
        return self.path.length_m / math.dist(self.route.start[:2], self.route.goal[:2])


def choose_routes(grid: Grid, rules: Rules) -> list[Choice]:
    """Reachable routes, spread over length and detour ratio. The same seed gives the same ones.

    Each is the one of a few random offers whose class of length and detour is rarest so far. The
    last route of a chain leads back to the first start if it can, so trials can follow on.
    """
    chooser = _Chooser(grid, rules)
    choices: list[Choice] = []
    for number in range(rules.count):
        start = choices[-1].route.goal if choices and rules.chained else None
        if rules.start and not choices:
            start = (*rules.start, 0.0)
        home = choices[0].route.start if choices and rules.chained else None
        way_home = chooser.offer(start, home) if home and number == rules.count - 1 else None
        choices.append(way_home or chooser.next(start, home if number == rules.count - 2 else None))
    return choices


class _Chooser:
    """Draws only with `random()`, whose sequence Python keeps the same across versions."""

    def __init__(self, grid: Grid, rules: Rules) -> None:
        self._rules, self._draw = rules, random.Random(rules.seed).random
        self._geodesic = Geodesic(grid, robot_radius=rules.robot_radius)
        self._pool = self._places(grid)
        span_m = math.hypot(*np.ptp(self._pool, axis=0))
        self._class_m = (
            min(rules.max_length_m, 0.8 * span_m) - rules.min_length_m
        ) / _LENGTH_CLASSES
        self._classes: Counter[tuple[int, int]] = Counter()
        self._taken: set[str] = set()

    def next(self, start: Place | None, home: Place | None) -> Choice:
        """The next route from `start`; with `home`, if possible one that leaves a way back."""
        offers: list[Choice] = []
        for refusals in range(_MOST_REFUSALS):
            origin = start or self._place_near(None)
            offer = self.offer(origin, self._place_near(origin))
            insists = home is not None and refusals < _MOST_REFUSALS // 20
            if offer and not (insists and not self.offer(offer.route.goal, home)):
                offers.append(offer)
            if len(offers) == _OFFERS:
                break
        if not offers:
            raise NavmetricsError(
                f"After {len(self._taken)} routes, no new one of {self._rules.min_length_m:g} m to "
                f"{self._rules.max_length_m:g} m was found. Widen --min-length and --max-length, "
                "or lower --count or --margin."
            )
        best = min(offers, key=lambda offer: self._classes[self._class_of(offer)])
        self._classes[self._class_of(best)] += 1
        self._taken.add(best.route.id)
        return best

    def offer(self, start: Place | None, goal: Place | None) -> Choice | None:
        """The route, if it is new and its length is within the rules."""
        if not start or not goal or start[:2] == goal[:2] or route_id(start, goal) in self._taken:
            return None
        if math.dist(start[:2], goal[:2]) > self._rules.max_length_m:
            return None
        path = self._geodesic.route(start, goal)
        if not path or not self._rules.min_length_m <= path.length_m <= self._rules.max_length_m:
            return None
        return Choice(SuiteRoute(route_id(start, goal), start, goal), path)

    def _class_of(self, choice: Choice) -> tuple[int, int]:
        beyond_m = choice.path.length_m - self._rules.min_length_m
        length = min(int(beyond_m / max(self._class_m, 1e-9)), _LENGTH_CLASSES - 1)
        return length, sum(choice.detour > border for border in _DETOUR_BORDERS)

    def _place_near(self, origin: Place | None) -> Place:
        """A place whose distance from `origin` is drawn evenly, so that short routes occur too."""
        pool = self._pool
        if origin:
            reach_m = (
                self._rules.min_length_m + self._class_m * _LENGTH_CLASSES * 1.25 * self._draw()
            )
            near = pool[np.abs(pool - origin[:2]).sum(axis=1) <= 1.3 * reach_m]
            pool = near if len(near) > 1 else pool
        x, y = pool[int(self._draw() * len(pool))].tolist()
        return x, y, round((self._draw() * 2 - 1) * math.pi, 2) + 0.0

    def _places(self, grid: Grid) -> Floats:
        """Random places with room round them, all in the part of the map that the robot is in."""
        rules, space = self._rules, self._geodesic.space()
        if rules.start and not self._geodesic.is_free(rules.start):
            raise NavmetricsError(f"The start {rules.start} is not free space on the map. Move it.")
        # Unknown space may hide a wall, so the margin is kept from it too.
        reach = (rules.robot_radius + rules.margin_m) / grid.cell_m
        roomy = ~inflate(
            np.pad((grid.cells == OCCUPIED) | (grid.cells == UNKNOWN), 1, constant_values=True),
            reach,
        )
        cells = np.flatnonzero(roomy[1:-1, 1:-1] & space.free)
        drawn = (
            cells[[int(self._draw() * len(cells)) for _ in range(_POOL)]] if len(cells) else cells
        )
        rows, columns = np.divmod(drawn, grid.cells.shape[1])
        inside = _in_robots_part(
            space, columns, rows, grid.to_cells(rules.start) if rules.start else None
        )
        if not inside.any():
            raise NavmetricsError(
                f"The map has no place {rules.robot_radius + rules.margin_m:g} m clear of walls. "
                "Lower --margin or --robot-radius."
            )
        places: Floats = (
            grid.to_metres(np.column_stack((columns, rows))[inside] + 0.5).round(2) + 0.0
        )
        return places


def _in_robots_part(space: FreeSpace, columns: Ints, rows: Ints, start: Floats | None) -> Mask:
    """The start's part of the map, or else the largest that does not run off the map's edge.

    Where unknown grey has been read as free, the outside of a building is often the largest.
    """
    labels = space.regions.label(columns, rows)
    if start is None:
        border = space.free.copy()
        border[1:-1, 1:-1] = False
        outside = set(space.regions.label(*np.nonzero(border)[::-1]).tolist())
        counts = Counter(labels.tolist()).most_common()
        inner = [
            name for name, count in counts if name not in outside and count >= len(labels) / 20
        ]
        wanted = (inner or [name for name, _ in counts] or [-1])[0]
    else:
        wanted = space.regions.label(int(start[0]), int(start[1]))
    return np.isin(labels, wanted)
