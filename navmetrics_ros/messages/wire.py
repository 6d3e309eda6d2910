"""Walking through one serialised message, in CDR of either byte order or in ROS 1's encoding."""

from __future__ import annotations

import math
import struct
from typing import Any

from navmetrics_ros.core.episode import Pose

MAX_PADDING_BYTES = 7
MAX_COORDINATE = 1e9
"""Beyond any place on Earth, yet small enough that no arithmetic on it overflows."""
POSE_BYTES = 56
COVARIANCE_BYTES = 288

_CDR_ORDERS = {b"\x00\x00": ">", b"\x00\x01": "<"}


class BadMessageError(ValueError):
    """A message that cannot be used. The text says why."""


class Cursor:
    """A position in a message that never passes its end.

    `looked_at` lists the byte ranges that were read and not merely skipped. Another message of
    the same size that agrees on those bytes would be walked in just the same way.
    """

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data = data
        self.is_cdr = encoding == "cdr"
        self.padding = MAX_PADDING_BYTES * self.is_cdr
        """How many bytes may follow the last field."""
        self.order = "<"
        self.offset = 0
        self.looked_at: list[tuple[int, int]] = []
        if self.is_cdr:
            if data[:2] not in _CDR_ORDERS or len(data) < 4:
                raise BadMessageError("it is not plain CDR")
            self.order = _CDR_ORDERS[data[:2]]
            self.offset = 4
            self.looked_at.append((0, 2))

    def skip(self, size: int, *, align: int = 1) -> int:
        """Pass `size` bytes and return where they start. An empty array has no padding."""
        start = self.offset
        if self.is_cdr and size:
            start += (4 - start) % align
        if start + size > len(self.data):
            raise BadMessageError("it is cut short or damaged")
        self.offset = start + size
        return start

    def take(self, size: int, *, align: int = 1) -> bytes:
        """Read `size` bytes."""
        start = self.skip(size, align=align)
        self.looked_at.append((start, self.offset))
        return self.data[start : self.offset]

    def numbers(self, code: str, count: int = 1) -> tuple[Any, ...]:
        """Read `count` numbers of one `struct` code."""
        size = struct.calcsize(code)
        return struct.unpack(f"{self.order}{count}{code}", self.take(size * count, align=size))

    def count(self) -> int:
        """Read the length of a sequence or a string."""
        return int.from_bytes(self.take(4, align=4), "little" if self.order == "<" else "big")

    def text(self) -> str:
        """Read a string."""
        data = self.take(self.count())
        if self.is_cdr and data:
            if data[-1]:
                raise BadMessageError("a string in it is damaged")
            data = data[:-1]
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise BadMessageError("a string in it is not UTF-8") from None

    def frame(self) -> str:
        """Read a frame name, without its leading slash."""
        return self.text().lstrip("/")

    def header(self) -> tuple[int, str]:
        """Read a std_msgs/Header: where its stamp lies, and its frame."""
        if not self.is_cdr:
            self.skip(4)
        return self.skip(8, align=4), self.frame()

    def skip_doubles(self, width: int) -> tuple[int, int]:
        """Pass a sequence whose items are `width` float64 each: where it starts, and its length."""
        count = self.count()
        return self.skip(8 * width * count, align=8), count

    def pose(self) -> Pose:
        """Read a geometry_msgs/Pose."""
        x, y, _, *quaternion = self.numbers("d", 7)
        return planar_pose(x, y, *quaternion)

    def finish(self, *, unread: int = 0) -> None:
        """Check that only padding is left, beyond at most `unread` bytes of further fields."""
        if len(self.data) - self.offset > unread + self.padding:
            raise BadMessageError("it is longer than its type allows")


def planar_pose(
    x: float, y: float, qx: float = 0.0, qy: float = 0.0, qz: float = 0.0, qw: float = 0.0
) -> Pose:
    """x, y and the yaw of a quaternion of any length; unknown if that is all zero."""
    if not math.hypot(x, y, qx, qy, qz, qw) < MAX_COORDINATE:
        raise BadMessageError("a pose in it is not finite")
    if not (qx or qy or qz or qw):
        return x, y, None
    return x, y, math.atan2(2 * (qw * qz + qx * qy), qw * qw + qx * qx - qy * qy - qz * qz)


def read_goal_pose(cursor: Cursor, *, has_rotation: bool = True) -> tuple[Pose, float]:
    """A Pose, or without rotation a Point, and its height."""
    x, y, z, *quaternion = cursor.numbers("d", 7 if has_rotation else 3)
    return planar_pose(x, y, *quaternion), checked_height(z)


def checked_height(z: float) -> float:
    """A goal's z, if it is a number."""
    if not abs(z) < MAX_COORDINATE:
        raise BadMessageError("a pose in it is not finite")
    return z
