"""What drives are drawn on: a map, the floors of a scene, or nothing."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.drawing import known_extent
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.report.listing import Listing
from navmetrics_ros.results.floors import load_floors
from navmetrics_ros.results.reading import load_stored_map, results_folder

_LOG = logging.getLogger(__name__)
MOST_MAPS = 12


@dataclass(frozen=True, eq=False)
class Ground:
    """One map or floor, seen from above."""

    name: str
    grid: Grid | None
    extent: tuple[float, float, float, float] | None = None
    """What a picture of it holds. The floors of a scene share theirs, so that stairs line up."""


class Grounds:
    """The most used maps, a floor at a time. The last ground is blank, for all other episodes."""

    def __init__(self, listing: Listing) -> None:
        self.all: list[Ground] = []
        self._maps: dict[str | None, tuple[int, list[float]]] = {}
        used = listing.episodes.where(listing.episodes.mask("map_id")).tally("map_id")
        self.left_out = max(0, len(used) - MOST_MAPS)
        for number, (map_id, _) in enumerate(used.most_common(MOST_MAPS), 1):
            floors = _stored(list(listing.report.folder_names), map_id)
            if floors:
                cuts_m = [(below[2] + above[1]) / 2 for below, above in pairwise(floors)]
                self._maps[map_id] = len(self.all), cuts_m
            for level, (grid, low_m, high_m) in enumerate(floors, 1):
                parts = [f"map {number}"] * (len(used) > 1)
                parts += [f"floor {level} ({low_m:.1f} to {high_m:.1f} m)"] * (len(floors) > 1)
                extent = grid.extent if len(floors) > 1 else known_extent(grid, margin_m=0.0)
                self.all.append(Ground(", ".join(parts), grid, extent))
        self.all.append(Ground("without a map", None))

    def has_floors(self, map_id: str | None) -> bool:
        """Whether a height is needed to choose among its grounds."""
        return map_id in self._maps and bool(self._maps[map_id][1])

    def under(self, map_id: str | None, heights_m: ArrayLike) -> Ints:
        """The place in `all` of the ground at each height."""
        first, cuts_m = self._maps.get(map_id, (len(self.all) - 1, []))
        return first + np.searchsorted(cuts_m, np.atleast_1d(heights_m))

    def at(self, map_id: str | None, height_m: float | None) -> int:
        """`under`, for one height."""
        first, cuts_m = self._maps.get(map_id, (len(self.all) - 1, []))
        return int(self.under(map_id, height_m or 0.0)[0]) if cuts_m else first


def _stored(folders: Sequence[Path], map_id: str) -> list[tuple[Grid, float, float]]:
    """Each floor's grid and range of heights, from the first folder that has them."""
    for folder in folders:
        try:
            if floors := load_floors(results_folder(folder), map_id):
                return [(floor.grid, floor.low_m, floor.high_m) for floor in floors]
            if grid := load_stored_map(folder, map_id):
                return [(grid, 0.0, 0.0)]
        except NavmetricsError as error:
            _LOG.warning("A map of %s is not drawn. %s", folder, error)
    return []
