"""The mask of Nav2's keepout filter, told from the masks of its other filters."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from navmetrics_ros.messages.grids import MAP, OCCUPANCY_GRID, GridReader
from navmetrics_ros.messages.names import is_keepout_name, is_mask_name
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role
from navmetrics_ros.scoring.observations import MapUpdate

_KEEPOUT_FILTER = 0
_LETHAL = 100
"""Lower values only make a cell dearer, and an unknown cell is left as it is."""


class _Filters:
    """A mask and its filter's info come on two topics, in either order."""

    def __init__(self) -> None:
        self.masks: dict[str, MapUpdate] = {}
        self.infos: dict[str, tuple[int, bool]] = {}
        """By the mask's topic as the info names it: its arrival, and whether it is keepout."""

    def is_keepout(self, topic: str) -> tuple[int, bool]:
        """Since when it has been known, and whether it is. Without info, the name decides."""
        told = (info for name, info in self.infos.items() if topic.endswith(name))
        return next(told, (0, is_keepout_name(topic)))


def _filters(reader: MessageReader) -> _Filters:
    filters: _Filters = reader.context.shared.setdefault("filters", _Filters())
    return filters


class MaskReader(GridReader):
    """An OccupancyGrid that may be a keepout mask. Its cells become 100 or 0."""

    def read_one(self, arrival: int, data: bytes) -> list[MapUpdate]:
        (update,) = super().read_one(arrival, data)
        cells = (update.grid.cells == _LETHAL) * np.int8(_LETHAL)
        mask = replace(update, grid=replace(update.grid, cells=cells), is_keepout=True)
        topic, filters = self.context.channel.topic, _filters(self)
        filters.masks[topic] = mask
        since, is_keepout = filters.is_keepout(topic)
        if not is_keepout:
            return []
        return [mask if is_keepout_name(topic) else replace(mask, arrival=max(arrival, since))]


class FilterInfoReader(MessageReader):
    """CostmapFilterInfo. It puts a mask that came before it into force, or out of it."""

    def read_one(self, arrival: int, data: bytes) -> list[MapUpdate]:
        cursor = self.cursor(data)
        cursor.header()
        is_keepout, name = cursor.take(1)[0] == _KEEPOUT_FILTER, cursor.frame()
        cursor.skip(8, align=4)
        cursor.finish()
        filters, found = _filters(self), []
        for topic, mask in filters.masks.items():
            if topic.endswith(f"/{name}") and filters.is_keepout(topic)[1] != is_keepout:
                grid = replace(mask.grid, cells=mask.grid.cells * np.int8(is_keepout))
                found.append(replace(mask, arrival=max(arrival, mask.arrival), grid=grid))
        filters.infos[f"/{name}"] = arrival, is_keepout
        return found


MASK = Role(
    "mask",
    {OCCUPANCY_GRID: MaskReader},
    max_bytes=MAP.max_bytes,
    search=lambda name, *_: is_mask_name(name),
    latched="usually",
    depth=2,
    record="publisher_qos",
    usual=("keepout_filter_mask",),
)
FILTER_INFO = Role(
    "filter_info",
    {"nav2_msgs/msg/CostmapFilterInfo": FilterInfoReader},
    search=lambda *_: True,
    latched="usually",
    record="publisher_qos",
    usual=("costmap_filter_info", "keepout_costmap_filter_info"),
)
