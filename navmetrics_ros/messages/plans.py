"""nav_msgs/Path, without a Python object for each pose."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.messages.layouts import gather
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role, is_default
from navmetrics_ros.messages.wire import MAX_COORDINATE, POSE_BYTES, BadMessageError, Cursor
from navmetrics_ros.scoring.observations import Plan


def _skip_pose(cursor: Cursor) -> tuple[str, int]:
    return cursor.header()[1], cursor.skip(POSE_BYTES, align=8)


def _evenly_spaced(cursor: Cursor, count: int) -> tuple[int, int] | None:
    """The first offset and the stride of the next `count` poses, if their frame names are equally
    long. The cursor, which must stand just after a pose, then moves past them."""
    start = cursor.offset
    stamp, _ = cursor.header()
    first = cursor.skip(POSE_BYTES, align=8)
    stride = cursor.offset - start
    cursor.offset = start
    if start + count * stride > len(cursor.data):
        return None
    lengths: NDArray[Any] = np.ndarray((count,), "V4", cursor.data, stamp + 8, (stride,))
    if lengths.tobytes() != cursor.data[stamp + 8 : stamp + 12] * count:
        return None
    cursor.skip(count * stride)
    return first, stride


def _read_points(cursor: Cursor, count: int) -> tuple[str, Floats]:
    """The first pose's frame, and x, y of all `count` poses."""
    frame, first = _skip_pose(cursor)
    spacing = _evenly_spaced(cursor, count - 1) if count > 1 else None
    if spacing:
        second, stride = spacing
        offsets = np.arange(second - stride, second + stride * (count - 1), stride)
        offsets[0] = first
    else:
        offsets = np.array([first, *(_skip_pose(cursor)[1] for _ in range(count - 1))])
    points = gather(cursor.data, offsets, cursor.order + "f8", 2)
    return frame, points.astype(np.float64, copy=False)


class PlanReader(MessageReader):
    """The robot's plans. An empty one is none."""

    def read_one(self, arrival: int, data: bytes) -> list[Plan]:
        cursor = self.cursor(data)
        _, frame = cursor.header()
        count = cursor.count()
        if not count:
            cursor.finish()
            return []
        pose_frame, points = _read_points(cursor, count)
        cursor.finish()
        if not np.abs(points).max() < MAX_COORDINATE:
            raise BadMessageError("a pose in it is not finite")
        cursor.offset -= POSE_BYTES
        return [Plan(arrival, frame or pose_frame, points, cursor.pose()[2])]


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
