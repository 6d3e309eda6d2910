"""The velocity commands that reach the robot's base."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.messages.layouts import ColumnReader, gather
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.role import Role
from navmetrics_ros.messages.signals import TWIST_STAMPED, TeleopReader
from navmetrics_ros.messages.wire import MAX_COORDINATE, Cursor
from navmetrics_ros.scoring.observations import Readings


class CommandReader(ColumnReader[tuple[str, int]]):
    """Twist or TwistStamped."""

    def walk(self, cursor: Cursor) -> tuple[str, int]:
        return TeleopReader.walk(self, cursor)  # type: ignore[arg-type]

    def read(self, raw: RawMessages) -> list[Readings]:
        found = []
        for (order, offset), rows in self.groups(raw):
            speeds = gather(raw.buffer, raw.starts[rows] + offset, order + "f8", 6)[:, [0, 1, 5]]
            finite = (np.abs(speeds) < MAX_COORDINATE).all(axis=1)
            if not finite.all():
                self.context.drop(int((~finite).sum()), "a speed in it is not finite")
            found.append(Readings("velocity_command", raw.arrivals[rows[finite]], speeds[finite]))
        return found


VELOCITY_COMMAND = Role(
    "velocity_command",
    {"geometry_msgs/msg/Twist": CommandReader, TWIST_STAMPED: CommandReader},
    topics=("cmd_vel",),
    reliable=False,
)
