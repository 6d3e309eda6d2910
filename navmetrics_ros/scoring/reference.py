"""The shortest path of a trip: the exact geodesic, or the reference planner's answer."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import SAME_RADIUS_M, Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.limits import SearchLimitError
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import Observation, PlannerAnswer
from navmetrics_ros.scoring.tracking import polylines
from navmetrics_ros.scoring.tracking.series import NEVER

if TYPE_CHECKING:
    from navmetrics_ros.maps.geodesic import Geodesic
    from navmetrics_ros.maps.route import Route

AGREEMENT = 0.05
_SAME_STOP_M = 0.05
_REMEMBERED_ANSWERS = 256


class Router(Protocol):
    """A map or a scene."""

    def route(self, start: Floats, goal: Floats) -> Route | None:
        """From a row of x, y and perhaps height to the nearest of one or more such rows."""


@dataclass(frozen=True, eq=False)
class Reference:
    """A shortest path; `length_m` is None and `points` empty when there is none."""

    length_m: float | None = None
    source: str | None = None
    points: Floats = field(default_factory=lambda: np.empty((0, 2)))
    flags: frozenset[Flag] = frozenset()


@dataclass(frozen=True)
class _MapKey:
    ids: tuple[object, ...]
    grid: Grid = field(compare=False)
    keepout: Grid | None = field(compare=False)


def geodesic_for(grid: Grid, robot_radius: float, keepout: Grid | None = None) -> Geodesic:
    """The process's geodesic for this map, so that many episodes and bags prepare it once."""
    return _geodesic(_MapKey((grid.id, keepout and keepout.id), grid, keepout), robot_radius)


@lru_cache(maxsize=1)
def _geodesic(key: _MapKey, robot_radius: float) -> Geodesic:
    from navmetrics_ros.maps.geodesic import Geodesic

    return Geodesic(key.grid, robot_radius=robot_radius, keepout=key.keepout)


def passed_a_narrower_gap(geodesic: Geodesic, trip: Trip) -> bool:
    """Whether the robot drove between walls that the disc would have to go round."""
    xy, cell_m = trip.driven[:, 1:], geodesic.grid.cell_m
    clearance_m = geodesic.clearance(xy)
    tight = np.flatnonzero(np.diff(clearance_m < geodesic.robot_radius + cell_m))
    arcs_m = polylines.arc_lengths(xy)
    for before, last in itertools.pairwise(tight.tolist()):
        # A track through the wall itself is the localiser's mistake, or a jump.
        least_m = clearance_m[before + 1 : last + 1].min()
        is_driven = not any(before < row <= last + 1 for row in trip.breaks)
        if cell_m < least_m < geodesic.robot_radius and is_driven:
            round_m = geodesic_through(geodesic, xy[[before]], xy[[last + 1]]).length_m
            if round_m is None or round_m > 1.5 * (arcs_m[last + 1] - arcs_m[before]) + 0.5:
                return True
    return False


def geodesic_through(router: Router, stops: Floats, goals: Floats) -> Reference:
    """The exact shortest path through each stop in turn, and on to the nearest of the goals."""
    try:
        found = [router.route(a, b) for a, b in zip(stops, [*stops[1:], goals], strict=True)]
    except SearchLimitError:
        return Reference(flags=frozenset({Flag.route_too_complex}))
    legs = [leg for leg in found if leg is not None]
    if len(legs) < len(found):
        return Reference(flags=frozenset({Flag.no_route}))
    flags = {Flag.endpoint_moved for leg in legs if leg.endpoint_moved}
    flags |= {Flag.through_unknown for leg in legs if leg.through_unknown}
    path = np.concatenate([leg.points[:, :2] for leg in legs])
    return Reference(sum(leg.length_m for leg in legs), "geodesic", path, frozenset(flags))


def choose(geodesic: Reference, answer: PlannerAnswer | None, *, expected: bool) -> Reference:
    """The planner's path, unless it is missing or over 5% longer than the geodesic."""
    if answer is None or answer.points is None:
        why = Flag.planner_unavailable if answer is None else Flag.planner_failed
        flags = {why} if expected or answer else set()
        return Reference(
            geodesic.length_m, geodesic.source, geodesic.points, geodesic.flags | flags
        )
    planned_m = polylines.length_m(answer.points)
    planned = Reference(planned_m, "nav2", answer.points, geodesic.flags)
    if geodesic.length_m is None:
        # The geodesic proves that there is no route, and a planner that found one slipped through.
        if Flag.no_route in geodesic.flags:
            return Reference(flags=geodesic.flags | {Flag.planner_disagrees})
        return planned
    if abs(planned_m - geodesic.length_m) <= AGREEMENT * geodesic.length_m + 1e-9:
        return planned
    shorter = planned if planned_m < geodesic.length_m else geodesic
    flags = {*geodesic.flags, Flag.planner_disagrees}
    return Reference(shorter.length_m, shorter.source, shorter.points, frozenset(flags))


class AnswerBook:
    """The planner's recent answers, to be reused when map, radius and stops match."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._answers: deque[PlannerAnswer] = deque()

    def notice(self, observations: Iterable[Observation]) -> None:
        """Remember the answers among these, unless the geodesic was asked for."""
        if self._settings.shortest_path != "geodesic":
            self._answers.extend(each for each in observations if isinstance(each, PlannerAnswer))

    def take_all(self) -> list[PlannerAnswer]:
        """The answers, which are then forgotten."""
        answers, self._answers = list(self._answers), deque()
        return answers

    def find(self, trip: Trip, *, until: int = NEVER) -> PlannerAnswer | None:
        """Of the answers that came by `until`, the one with the nearest stops, if within 5 cm."""
        if trip.grid is None or trip.stops is None or trip.keepout:
            return None
        best, best_m = None, _SAME_STOP_M
        for answer in list(self._answers):
            same = answer.map_id == trip.grid.id and answer.stops.shape == trip.stops.shape
            same &= abs(answer.robot_radius - trip.episode.robot_radius) <= SAME_RADIUS_M
            if same and answer.arrival <= until:
                off_m = float(np.abs(answer.stops - trip.stops).max())
                if off_m < best_m:
                    best, best_m = answer, off_m
        return best

    def forget_old(self, *, failures: bool = False) -> None:
        """Keep the book from growing; with `failures`, let the planner try those again."""
        for answer in list(self._answers) if failures else ():
            if answer.points is None:
                self._answers.remove(answer)
        while len(self._answers) > _REMEMBERED_ANSWERS:
            self._answers.popleft()
