"""The goals of one search, of which any will do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints

_Found = TypeVar("_Found")
_DISCS_A_SIDE = 6


@dataclass(frozen=True)
class Goals:
    """One row for each goal and triangle that holds it."""

    points: Floats
    """n x 2, on the mesh."""
    moves: Floats
    """What remains to go from there."""
    triangles: Ints

    def by_triangle(self) -> dict[int, Ints]:
        """The rows in each triangle."""
        order = np.argsort(self.triangles, kind="stable")
        triangles = self.triangles[order]
        firsts = [0, *(np.flatnonzero(triangles[1:] != triangles[:-1]) + 1).tolist(), len(order)]
        return {int(triangles[a]): order[a:b] for a, b in pairwise(firsts)}

    def discs(self) -> list[tuple[float, float, float]]:
        """The x, y and radius of a few discs that cover the goals, to lead the search."""
        if len(self.points) <= _DISCS_A_SIDE:
            return [(x, y, 0.0) for x, y in self.points.tolist()]
        xs, ys = self.points.T
        side = max(np.ptp(xs), np.ptp(ys)) / _DISCS_A_SIDE + 1e-6
        columns, rows = (((each - each.min()) / side).astype(np.intp) for each in (xs, ys))
        groups = rows * _DISCS_A_SIDE + columns
        order = np.argsort(groups.astype(np.uint8), kind="stable")
        firsts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        lows, highs = (
            each.reduceat(self.points[order], firsts) for each in (np.minimum, np.maximum)
        )
        radii = np.hypot(*(highs - lows).T) / 2
        return list(zip(*((lows + highs) / 2).T.tolist(), radii.tolist(), strict=True))


def nearest(bounds: Floats, search: Callable[[Ints], tuple[float, _Found] | None]) -> _Found | None:
    """What `search` finds among all the goals, given the least that each one's length can be.

    The length to the likeliest goal rules out most others, which then need no place on the mesh.
    """
    numbers = np.flatnonzero(np.isfinite(bounds))
    if not len(numbers):
        return None
    likeliest = numbers[[bounds[numbers].argmin()]]
    found = search(likeliest)
    if found:
        numbers = numbers[bounds[numbers] < found[0] - 1e-9]
    if (numbers != likeliest).any():
        found = search(numbers)
    return found[1] if found else None
