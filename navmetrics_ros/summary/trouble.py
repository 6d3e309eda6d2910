"""Where on the map things go wrong."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from navmetrics_ros.core.causes import cause_of, first_fault
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.summary.episodes import Episodes

_REACH_M = 1.0
PLACELESS = ("canceled", "preempted")

Point = tuple[float, float]


@dataclass(frozen=True)
class Spot:
    """A place where several episodes went wrong."""

    map_id: str | None
    x: float
    y: float
    numbers: list[int]
    causes: Counter[str]


def place_of_cause(episode: Episode) -> Point | None:
    """Where the cause first showed, or else where the episode ended."""
    fault = first_fault(episode)
    x, y = (fault.get("x"), fault.get("y")) if fault else (episode.final or (None, None))[:2]
    return None if x is None or y is None else (x, y)


def trouble_spots(episodes: Episodes, numbers: Sequence[int], *, limit: int = 5) -> list[Spot]:
    """The busiest places at which two or more of these numbered episodes went wrong."""
    cells: dict[tuple[str | None, int, int], dict[int, Point]] = defaultdict(dict)
    cause = dict(zip(numbers, episodes.values(cause_of), strict=True))
    places_m = episodes.map(place_of_cause)
    for number, map_id, at in zip(numbers, episodes.values("map_id"), places_m, strict=True):
        if at and cause[number] not in (None, *PLACELESS):
            cells[map_id, int(at[0] // _REACH_M), int(at[1] // _REACH_M)][number] = at

    def around(key: tuple[str | None, int, int]) -> dict[int, Point]:
        centre = _centre(cells[key])
        near = (cells.get((key[0], key[1] + i, key[2] + j), {}) for i, j in _NEIGHBOURS)
        return {
            n: at for cell in near for n, at in cell.items() if math.dist(at, centre) <= _REACH_M
        }

    spots: list[Spot] = []
    while cells and len(spots) < limit:
        key, places = max(((key, around(key)) for key in cells), key=lambda each: len(each[1]))
        if len(places) < 2:
            break
        causes = Counter(str(cause[number]) for number in places)
        spots.append(Spot(key[0], *_centre(places), sorted(places), causes))
        left = ((k, {n: at for n, at in c.items() if n not in places}) for k, c in cells.items())
        cells = {k: cell for k, cell in left if cell}
    return spots


_NEIGHBOURS = list(product((-1, 0, 1), repeat=2))


def _centre(places: Mapping[int, Point]) -> Point:
    return fmean(x for x, _ in places.values()), fmean(y for _, y in places.values())
