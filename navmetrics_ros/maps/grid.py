"""The occupancy grid."""

from __future__ import annotations

import hashlib
import struct
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

MAX_MAP_CELLS = 100_000_000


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
