"""nav_msgs/OccupancyGrid, as a view of the message's own bytes."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.maps.grid import MAX_MAP_CELLS, Grid
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role
from navmetrics_ros.messages.wire import MAX_COORDINATE, BadMessageError
from navmetrics_ros.scoring.observations import MapUpdate

OCCUPANCY_GRID = "nav_msgs/msg/OccupancyGrid"


class GridReader(MessageReader):
    """Published maps. The resolution is the shortest decimal of its float32, such as 0.05."""

    def read_one(self, arrival: int, data: bytes) -> list[MapUpdate]:
        cursor = self.cursor(data)
        _, frame = cursor.header()
        cursor.skip(8, align=4)
        (resolution,) = cursor.numbers("f")
        width, height = cursor.numbers("I", 2)
        x, y, yaw = cursor.pose()
        count = cursor.count()
        if width * height > MAX_MAP_CELLS:
            raise BadMessageError(
                f"its {width} x {height} cells are over the limit of {MAX_MAP_CELLS:,}"
            )
        if count != width * height or not count:
            raise BadMessageError(f"it holds {count} cells for a map of {width} x {height}")
        if not 1 / MAX_COORDINATE < resolution < MAX_COORDINATE:
            raise BadMessageError(f"its resolution is {resolution}")
        cells = np.frombuffer(data, np.int8, count, cursor.skip(count)).reshape(height, width)
        cursor.finish()
        grid = Grid(cells, float(str(np.float32(resolution))), (x, y, yaw or 0.0))
        return [MapUpdate(arrival, frame, grid)]


MAP = Role(
    "map",
    {OCCUPANCY_GRID: GridReader},
    max_bytes=128 << 20,
    setting="map_topic",
    subscribes_early=True,
    latched="usually",
    depth=2,
    record="publisher_qos",
)
