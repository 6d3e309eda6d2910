"""Things that are on or off: switches, teleoperation, the laser and the collision monitor."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Ints, Mask, merge
from navmetrics_ros.messages.layouts import ColumnReader, Layout, gather
from navmetrics_ros.messages.names import is_teleop_name
from navmetrics_ros.messages.poses import POSE_WITH_COVARIANCE
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role, is_default
from navmetrics_ros.messages.wire import COVARIANCE_BYTES, BadMessageError, Cursor
from navmetrics_ros.scoring.observations import Signal

TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"

THINNING_NS = 5_000_000
"""Of a sensor's touches, the first in each such span of arrival time is kept."""


class InstantReader(ColumnReader[Layout]):
    """An instant for each message that `select` picks."""

    kind: Any = "contact"
    span_ns = THINNING_NS
    _last_span: int | None = None

    @abstractmethod
    def select(self, layout: Layout, buffer: bytes, starts: Ints) -> Mask | bool:
        """Which of these messages are instants; one answer may serve for all."""

    def read(self, raw: RawMessages) -> list[Signal]:
        pieces = []
        for layout, indices in self.groups(raw):
            chosen = self.select(layout, raw.buffer, raw.starts[indices])
            if chosen is not False:
                pieces.append((indices if chosen is True else indices[chosen],))
        found = []
        for arrival in raw.arrivals[merge(pieces)[0]].tolist() if pieces else ():
            if arrival // self.span_ns != self._last_span:
                self._last_span = arrival // self.span_ns
                found.append(Signal(arrival, self.kind, self.context.channel.topic))
        return found


class LevelReader(ColumnReader[bool]):
    """std_msgs/Bool."""

    def walk(self, cursor: Cursor) -> bool:
        (value,) = cursor.take(1)
        cursor.finish()
        if value > 1:
            raise BadMessageError(f"{value} is neither true nor false")
        return bool(value)

    def levels(self, raw: RawMessages) -> list[tuple[int, bool]]:
        """Arrivals and values, less each False that follows a False in this batch."""
        pieces = [(indices, np.full(len(indices), level)) for level, indices in self.groups(raw)]
        if not pieces:
            return []
        indices, levels = merge(pieces)
        keep = levels.copy()
        keep[1:] |= levels[:-1]
        keep[0] = True
        return list(zip(raw.arrivals[indices[keep]].tolist(), levels[keep].tolist(), strict=True))


class EstopReader(LevelReader):
    """The emergency stop, each time that it is engaged or released."""

    _engaged = False

    def read(self, raw: RawMessages) -> list[Signal]:
        found = []
        for arrival, level in self.levels(raw):
            engaged = level == self.context.settings.estop_engaged
            if engaged != self._engaged:
                self._engaged = engaged
                found.append(Signal(arrival, "estop", raw.channel.topic, engaged, held=True))
        return found


class TeleopReader(InstantReader[tuple[str, int]]):
    """Twist or TwistStamped: an instant for each command to move."""

    kind = "teleop"
    span_ns = 1

    def walk(self, cursor: Cursor) -> tuple[str, int]:
        if self.context.channel.type_name == TWIST_STAMPED:
            cursor.header()
        offset = cursor.skip(48, align=8)
        cursor.finish()
        return cursor.order, offset

    def select(self, layout: tuple[str, int], buffer: bytes, starts: Ints) -> Mask:
        order, offset = layout
        speeds = gather(buffer, starts + offset, order + "f8", 6)
        finite = np.asarray(np.isfinite(speeds).all(axis=1))
        if not finite.all():
            self.context.drop(int((~finite).sum()), "a speed in it is not finite")
        return np.asarray(finite & (speeds != 0).any(axis=1))


class InitialPoseReader(MessageReader):
    """A person, or a program, tells the localiser where the robot is."""

    def read_one(self, arrival: int, data: bytes) -> list[Signal]:
        cursor = self.cursor(data)
        cursor.header()
        cursor.pose()
        cursor.skip(COVARIANCE_BYTES)
        cursor.finish()
        return [Signal(arrival, "initialpose", self.context.channel.topic)]


class MonitorReader(MessageReader):
    """The collision monitor starts to avoid something, or stops the robot for lack of data."""

    _state = ""

    def read_one(self, arrival: int, data: bytes) -> list[Signal]:
        cursor = self.cursor(data)
        (action,), polygon = cursor.take(1), cursor.text()
        cursor.finish()
        state: Any = "sensor_fault" if polygon == "invalid source" else "avoidance"
        previous, self._state = self._state, state if action else ""
        is_new = self._state and self._state != previous
        return [Signal(arrival, state, self.context.channel.topic)] if is_new else []


ESTOP = Role(
    "estop",
    {"std_msgs/msg/Bool": EstopReader},
    setting="estop_topic",
    subscribes_early=True,
    reliable=False,
    latched="if_offered",
    record="publisher_qos",
)
TELEOP = Role(
    "teleop",
    {"geometry_msgs/msg/Twist": TeleopReader, TWIST_STAMPED: TeleopReader},
    setting="teleop_topics",
    search=lambda name, _, settings: is_default(settings, "teleop_topics") and is_teleop_name(name),
    is_sensor=True,
    announcement="Takeovers are taken from",
    reliable=False,
)
INITIALPOSE = Role(
    "initialpose",
    {POSE_WITH_COVARIANCE: InitialPoseReader},
    topics=("initialpose",),
    subscribes_early=True,
    reliable=False,
)
COLLISION_MONITOR = Role(
    "collision_monitor",
    {"nav2_msgs/msg/CollisionMonitorState": MonitorReader},
    search=lambda *_: True,
    is_sensor=True,
    available="collision_monitor",
    is_counted=True,
    usual=("collision_monitor_state",),
)
