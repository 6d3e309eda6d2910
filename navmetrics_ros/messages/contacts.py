"""Contact sensors.

To add a type, write an ObjectReader like KobukiReader and list it in BY_TYPE. That is enough for
the node, and for every recording that holds the type's definition.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Ints, Mask
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.layouts import gather
from navmetrics_ros.messages.names import floor_by_name, is_bumper_name, is_contact_name, same_model
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.reader import ObjectReader, Reader
from navmetrics_ros.messages.role import Role
from navmetrics_ros.messages.signals import InstantReader, LevelReader
from navmetrics_ros.messages.switches import SwitchesReader
from navmetrics_ros.messages.wire import Cursor
from navmetrics_ros.scoring.observations import Signal

FLOOR_NORMAL_Z = 0.9
"""A unit normal with more than this along z, within 26 degrees of vertical, bears the robot."""

_HAZARD_BUMP = 1
_KOBUKI_BUMPERS = ("left", "center", "right")


class BoolReader(LevelReader):
    """A sensor that has ever said False reports a level. Until then each True is an instant."""

    _is_level = False
    _pressed = False

    def read(self, raw: RawMessages) -> list[Signal]:
        found = []
        for arrival, pressed in self.levels(raw):
            self._is_level |= not pressed
            if pressed != self._pressed or not self._is_level:
                found.append(Signal(arrival, "contact", raw.channel.topic, pressed, self._is_level))
            self._pressed = pressed
        return found


class EmptyReader(InstantReader[bool]):
    """Each message is a touch."""

    def walk(self, cursor: Cursor) -> bool:
        cursor.finish()
        return True

    def select(self, layout: bool, buffer: bytes, starts: Ints) -> bool:
        return layout


class CounterReader(ObjectReader):
    """Each rise is a touch. The first value is only the baseline, and a fall is a reset."""

    skips_repeats = True
    _count: int | None = None

    def adapt(self, arrival: int, message: Any) -> Iterator[Signal]:
        previous, self._count = self._count, int(message.data)
        if previous is not None and self._count > previous:
            yield Signal(arrival, "contact", self.context.channel.topic)


class KobukiReader(ObjectReader):
    """One message each time that one of three bumpers is pressed or released."""

    def adapt(self, arrival: int, message: Any) -> Iterator[Signal]:
        sensor = f"{self.context.channel.topic}:{_KOBUKI_BUMPERS[message.bumper]}"
        yield Signal(arrival, "contact", sensor, on=bool(message.state), held=True)


class HazardReader(EmptyReader):
    """Create 3 and TurtleBot 4: a bump is a touch, but a cliff or a stall is not."""

    def walk(self, cursor: Cursor) -> bool:
        cursor.header()
        bumped = False
        for _ in range(cursor.count()):
            cursor.header()
            bumped |= cursor.take(1)[0] == _HAZARD_BUMP
        cursor.finish()
        return bumped


@dataclass(frozen=True)
class _Pair:
    """Two touching bodies that their names do not rule out."""

    dtype: str
    normals_offset: int
    normal_count: int
    may_be_floor: bool


class GazeboReader(InstantReader[list[_Pair]]):
    """Gazebo Classic's ContactsState. Contact with the floor or with oneself is none."""

    def walk(self, cursor: Cursor) -> list[_Pair]:
        cursor.header()
        pairs = []
        floor_names = tuple(self.context.settings.floor_names)
        for _ in range(cursor.count()):
            bodies, normals = self.walk_pair(cursor)
            floors = {floor_by_name(body, floor_names) for body in bodies}
            if "yes" not in floors and not same_model(*bodies):
                pairs.append(_Pair(cursor.order + "f8", *normals, "maybe" in floors))
        cursor.finish()
        return pairs

    def walk_pair(self, cursor: Cursor) -> tuple[tuple[str, str], tuple[int, int]]:
        """The names of two bodies, and the offset and number of their contact normals."""
        cursor.skip(cursor.count())  # A text that holds the time.
        bodies = cursor.text(), cursor.text()
        cursor.skip_doubles(6)
        cursor.skip(48, align=8)
        cursor.skip_doubles(3)
        normals = cursor.skip_doubles(3)
        cursor.skip_doubles(1)
        return bodies, normals

    def select(self, layout: list[_Pair], buffer: bytes, starts: Ints) -> Mask | bool:
        touches: Mask | bool = False
        for pair in layout:
            if pair.normal_count:
                touches = touches | _pushes_sideways(pair, buffer, starts)
            elif not pair.may_be_floor:
                return True
        return touches


def _pushes_sideways(pair: _Pair, buffer: bytes, starts: Ints) -> Mask:
    """Where a normal is not vertical. With no usable normal, the names decide."""
    normals = gather(buffer, starts + pair.normals_offset, pair.dtype, 3 * pair.normal_count)
    squares = normals.reshape(len(starts), -1, 3) ** 2
    lengths = squares.sum(axis=2)
    sideways = (squares[..., 2] < FLOOR_NORMAL_Z**2 * lengths).any(axis=1)
    unknown = ~(lengths > 0).any(axis=1)
    return np.asarray(sideways if pair.may_be_floor else sideways | unknown)


class GzReader(GazeboReader):
    """The Contacts message of ros_gz."""

    def walk_pair(self, cursor: Cursor) -> tuple[tuple[str, str], tuple[int, int]]:
        bodies = self._entity(cursor), self._entity(cursor)
        cursor.skip_doubles(3)
        normals = cursor.skip_doubles(3)
        cursor.skip_doubles(1)
        for _ in range(cursor.count()):
            cursor.header()
            for _body in range(2):
                cursor.skip(cursor.count())
                cursor.skip(4, align=4)
            cursor.skip(96, align=8)
        return bodies, normals

    def _entity(self, cursor: Cursor) -> str:
        cursor.skip(8, align=8)
        name = cursor.text()
        cursor.skip(1)
        return name


BY_TYPE: dict[str, type[Reader]] = {
    "gazebo_msgs/msg/ContactsState": GazeboReader,
    "ros_gz_interfaces/msg/Contacts": GzReader,
    "ros_ign_interfaces/msg/Contacts": GzReader,
    "irobot_create_msgs/msg/HazardDetectionVector": HazardReader,
    "kobuki_ros_interfaces/msg/BumperEvent": KobukiReader,
    "kobuki_msgs/msg/BumperEvent": KobukiReader,
}
"""Types that are contact sensors whatever the topic is called."""

BY_NAME: dict[str, type[Reader]] = {
    "std_msgs/msg/Bool": BoolReader,
    "std_msgs/msg/Empty": EmptyReader,
    **{
        f"std_msgs/msg/{sign}Int{bits}": CounterReader
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
}
"""Types that are contact sensors where the topic's name or a setting says so."""

_NOT_PLAIN = re.compile(
    r"(sensor|geometry|nav|nav2|map|visualization|diagnostic|lifecycle|action|actionlib|tf2)_msgs/"
    r"|(rcl_interfaces|dynamic_reconfigure|bond)/|std_msgs/msg/(String|Header)$|\w+/(action|srv)/"
)


def _is_contact(name: str, type_name: str, settings: Settings) -> bool:
    is_named = is_contact_name if type_name in BY_NAME else is_bumper_name
    return not any(settings.collision_topics) and (type_name in BY_TYPE or is_named(name))


CONTACT = Role(
    "contact",
    BY_NAME | BY_TYPE,
    other_reader=lambda type_name: None if _NOT_PLAIN.match(type_name) else SwitchesReader,
    setting="collision_topics",
    search=_is_contact,
    is_sensor=True,
    announcement="Collisions are taken from",
    available="contact",
    is_counted=True,
    reliable=False,
    record="publisher_qos",
    usual=("bumper", "bumper_states", "collision", "contact", "contacts", "hazard_detection"),
)
