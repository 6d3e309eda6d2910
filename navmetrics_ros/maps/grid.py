"""The occupancy grid."""

from __future__ import annotations

import hashlib
import struct
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navmetrics_ros.core.arrays import Floats, Mask

MAX_MAP_CELLS = 100_000_000
OCCUPIED = 100
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Grid:
    """A static map, laid out as in nav_msgs/OccupancyGrid."""

    cells: NDArray[np.int8]
    """Rows from the bottom of the map up: 100 is occupied, -1 unknown, the rest free."""
    resolution: float
    origin: tuple[float, float, float]
    """x, y of the first cell's outer corner, and a yaw that is ignored, as Nav2 ignores it."""

    @cached_property
    def id(self) -> str:
        """A digest that is the same for a map file and for the message made from it."""
        shape = struct.pack("<2q3f", *self.cells.shape, self.resolution, *self.origin[:2])
        digest = hashlib.sha256(shape)
        digest.update(np.ascontiguousarray(self.cells).data)
        return digest.hexdigest()[:16]

    @cached_property
    def cell_m(self) -> float:
        """The resolution as the shortest decimal that a message's float32 can stand for."""
        return float(str(np.float32(self.resolution)))

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Least x, greatest x, least y and greatest y, in metres."""
        rows, columns = self.cells.shape
        x, y, _ = self.origin
        return x, x + columns * self.cell_m, y, y + rows * self.cell_m

    def to_cells(self, points: ArrayLike) -> Floats:
        """Map positions as (column, row), in cell widths from the origin."""
        return (np.asarray(points, dtype=np.float64) - self.origin[:2]) / self.cell_m

    def occupied_on(self, other: Grid) -> Mask:
        """For each cell of another grid, whether its centre lies in an occupied cell of this."""
        picks = []
        for axis, count in enumerate(other.cells.shape[::-1]):
            centres_m = other.origin[axis] + (np.arange(count) + 0.5) * other.cell_m
            own = np.floor((centres_m - self.origin[axis]) / self.cell_m).astype(np.intp)
            picks.append(np.clip(own + 1, 0, self.cells.shape[1 - axis] + 1))
        occupied: Mask = np.pad(self.cells == OCCUPIED, 1)[np.ix_(picks[1], picks[0])]
        return occupied

    def to_metres(self, points: ArrayLike) -> Floats:
        """The inverse of `to_cells`."""
        return np.asarray(points, dtype=np.float64) * self.cell_m + self.origin[:2]
