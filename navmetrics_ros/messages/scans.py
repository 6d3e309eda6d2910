"""sensor_msgs/LaserScan, as one array of ranges for a whole batch."""

from __future__ import annotations

from functools import partial

import numpy as np

from navmetrics_ros.core.arrays import Ints, Mask
from navmetrics_ros.core.settings import DEFAULTS
from navmetrics_ros.messages.layouts import ColumnReader, gather
from navmetrics_ros.messages.names import laser_rank
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.role import Role, is_default
from navmetrics_ros.messages.signals import InstantReader
from navmetrics_ros.messages.wire import Cursor
from navmetrics_ros.scoring.observations import Scans

LASER_SCAN = "sensor_msgs/msg/LaserScan"

_Layout = tuple[str, str, tuple[float, float, float, float], int, int, int]


class _ScanLayouts(ColumnReader[_Layout]):
    def walk(self, cursor: Cursor) -> _Layout:
        stamp, frame = cursor.header()
        first_rad, _, step_rad = cursor.numbers("f", 3)
        cursor.skip(8)  # The timing, which many drivers vary from scan to scan.
        near_m, far_m = cursor.numbers("f", 2)
        count = cursor.count()
        offset = cursor.skip(4 * count)
        cursor.skip(4 * cursor.count())
        cursor.finish()
        return cursor.order, frame, (first_rad, step_rad, near_m, far_m), stamp, offset, count


class ScanReader(_ScanLayouts, InstantReader[_Layout]):
    """An instant when two neighbouring beams read below scan_collision_range.

    Zeros, NaN, infinities and readings below the scanner's range_min are no readings.
    """

    kind = "scan_contact"

    def select(self, layout: _Layout, buffer: bytes, starts: Ints) -> Mask | bool:
        order, _, (_, _, range_min_m, _), _, offset, count = layout
        if count < 2:
            return False
        ranges_m = gather(buffer, starts + offset, order + "f4", count)
        near = ranges_m >= range_min_m if range_min_m > 0 else ranges_m > 0
        near &= ranges_m < self.context.settings.scan_collision_range
        return np.asarray((near[:, 1:] & near[:, :-1]).any(axis=1))


class LaserReader(_ScanLayouts):
    """One Scans for each frame and geometry."""

    def read(self, raw: RawMessages) -> list[Scans]:
        found = []
        for (order, frame, geometry, stamp, offset, count), rows in self.groups(raw):
            if count:
                starts = raw.starts[rows]
                times = gather(raw.buffer, starts + stamp, order + "i4", 2)
                ranges_m = gather(raw.buffer, starts + offset, order + "f4", count)
                stamps_s = times[:, 0] + times[:, 1] / 1e9
                found.append(Scans(frame, *geometry, raw.arrivals[rows], stamps_s, ranges_m))
        return found


_laser = partial(
    Role,
    setting="scan_topic",
    search=lambda name, _, settings: is_default(settings, "scan_topic"),
    rank=lambda name: (name != f"/{DEFAULTS.scan_topic}", laser_rank(name)),
    is_sensor=True,
    reliable=False,
    depth=200,
)
SCAN = _laser(
    "scan",
    {LASER_SCAN: ScanReader},
    when=lambda settings: settings.scan_collision_range > 0,
    available="scan_contact",
    is_counted=True,
)
LASER = _laser(
    "laser",
    {LASER_SCAN: LaserReader},
    when=lambda settings: settings.scan_check == "on",
    checks_type=False,
    announcement="The laser is",
)
