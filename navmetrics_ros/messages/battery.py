"""The power that the robot draws, from sensor_msgs/BatteryState."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.messages.layouts import ColumnReader, gather
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.role import Role
from navmetrics_ros.messages.wire import Cursor
from navmetrics_ros.scoring.observations import Readings

_CHARGING = 1
_NUMBERS_BYTES = 28


class BatteryReader(ColumnReader[tuple[str, int]]):
    """Voltage times current. What was not measured is NaN, and is no reading."""

    def walk(self, cursor: Cursor) -> tuple[str, int]:
        cursor.header()
        offset = cursor.skip(_NUMBERS_BYTES + 4, align=4)
        for width in (4, 4, 1, 1):  # The cells' voltages and temperatures, then two strings.
            cursor.skip(width * cursor.count())
        cursor.finish()
        return cursor.order, offset

    def read(self, raw: RawMessages) -> list[Readings]:
        found = []
        for (order, offset), rows in self.groups(raw):
            starts = raw.starts[rows] + offset
            volts, _, amperes = gather(raw.buffer, starts, order + "f4", 3).astype(float).T
            status = gather(raw.buffer, starts + _NUMBERS_BYTES, "|u1")[:, 0]
            watts = -volts * amperes
            known = np.isfinite(watts) & (status != _CHARGING)
            arrivals, topic = raw.arrivals[rows[known]], raw.channel.topic
            found.append(Readings("battery", arrivals, watts[known, None], topic))
        return found


BATTERY = Role(
    "battery",
    {"sensor_msgs/msg/BatteryState": BatteryReader},
    search=lambda *_: True,
    is_sensor=True,
    reliable=False,
    usual=("battery_state",),
)
