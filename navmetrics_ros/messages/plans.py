"""nav_msgs/Path, without a Python object for each pose."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.messages.layouts import Pattern, gather
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role, is_default
from navmetrics_ros.messages.wire import (
    MAX_COORDINATE,
    POSE_BYTES,
    BadMessageError,
    Cursor,
    planar_pose,
)
from navmetrics_ros.scoring.observations import Plan

_Contents = tuple[str, Floats, tuple[float, ...]]
"""The frame, x and y of each pose, and the whole of the last."""


def _skip_pose(cursor: Cursor) -> tuple[str, int]:
    return cursor.header()[1], cursor.skip(POSE_BYTES, align=8)


@dataclass(frozen=True)
class _EvenLayout:
    """That of any plan of two or more poses whose frame names are equally long."""

    order: str
    frame: str
    count_offset: int
    first: int
    name_offset: int
    """Of the length of the second pose's frame name."""
    stride: int
    padding: int

    @classmethod
    def walk(cls, cursor: Cursor) -> _EvenLayout:
        frame, count_offset = cursor.header()[1], cursor.skip(4, align=4)
        pose_frame, first = _skip_pose(cursor)
        stamp, second = cursor.header()[0], cursor.skip(POSE_BYTES, align=8)
        offsets = count_offset, first, stamp + 8
        return cls(cursor.order, frame or pose_frame, *offsets, second - first, cursor.padding)

    def read(self, data: bytes) -> _Contents | None:
        """None if the rest of this plan is not laid out as its beginning is."""
        order, stride, name = self.order, self.stride, self.name_offset
        (count,) = struct.unpack_from(order + "I", data, self.count_offset)
        last = self.first + (count - 1) * stride
        if count < 2 or not 0 <= len(data) - last - POSE_BYTES <= self.padding:
            return None
        lengths: NDArray[Any] = np.ndarray((count - 1,), "V4", data, name, (stride,))
        if lengths.tobytes() != data[name : name + 4] * (count - 1):
            return None
        pairs: NDArray[Any] = np.ndarray((count, 1), "V16", data, self.first, (stride, 16))
        return (
            self.frame,
            pairs.copy().view(order + "f8"),
            struct.unpack_from(order + "7d", data, last),
        )


def _read_pose_by_pose(cursor: Cursor) -> _Contents | None:
    """Any plan. None if it is empty."""
    frame = cursor.header()[1]
    poses = [_skip_pose(cursor) for _ in range(cursor.count())]
    cursor.finish()
    if not poses:
        return None
    points = gather(cursor.data, np.array([at for _, at in poses]), cursor.order + "f8", 2)
    cursor.offset -= POSE_BYTES
    return frame or poses[0][0], points, cursor.numbers("d", 7)


class PlanReader(MessageReader):
    """The robot's plans. An empty one is none."""

    _pattern: Pattern[_EvenLayout] | None = None

    def read_one(self, arrival: int, data: bytes) -> list[Plan]:
        contents = self._read_evenly(data) or _read_pose_by_pose(self.cursor(data))
        if not contents:
            return []
        frame, points, (x, y, _, *quaternion) = contents
        if not np.abs(points).max() < MAX_COORDINATE:
            raise BadMessageError("a pose in it is not finite")
        end = planar_pose(x, y, *quaternion)
        return [Plan(arrival, frame, points.astype(np.float64, copy=False), end)]

    def _read_evenly(self, data: bytes) -> _Contents | None:
        if self._pattern is None or not self._pattern.fits(data):
            cursor = self.cursor(data)
            try:
                self._pattern = Pattern(_EvenLayout.walk(cursor), cursor)
            except BadMessageError:
                return None
        return self._pattern.layout.read(data)


PLAN = Role(
    "plan",
    {"nav_msgs/msg/Path": PlanReader},
    setting="plan_topic",
    search=lambda name, _, settings: (
        is_default(settings, "plan_topic") and bool(re.fullmatch(r"/move_base\w*/\w+/plan", name))
    ),
    subscribes_early=True,
    depth=30,
)
