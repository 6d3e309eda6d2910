"""Serialised messages, as both the node and the bag reader hand them over."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from navmetrics_ros.core.arrays import Ints, Mask


@dataclass(frozen=True)
class Channel:
    """A topic with one type."""

    topic: str
    """Absolute, such as /r1/odom."""
    type_name: str
    """In ROS 2's form, such as nav_msgs/msg/Odometry."""
    definition: str = ""
    """The message definition that a recording holds, if any."""
    encoding: Literal["cdr", "ros1"] = "cdr"


@dataclass(frozen=True, eq=False)
class RawMessages:
    """Messages of one channel in order of arrival, as slices of one buffer."""

    channel: Channel
    arrivals: Ints
    buffer: bytes
    starts: Ints
    sizes: Ints

    @classmethod
    def join(
        cls, channel: Channel, arrivals: Sequence[int] | Ints, messages: Sequence[bytes]
    ) -> RawMessages:
        """Pack separate messages."""
        sizes = np.fromiter(map(len, messages), np.int64, len(messages))
        times = np.asarray(arrivals, np.int64)
        return cls(channel, times, b"".join(messages), np.cumsum(sizes) - sizes, sizes)

    def __len__(self) -> int:
        return len(self.arrivals)

    def take(self, rows: slice | Mask) -> RawMessages:
        """Some of the messages."""
        return RawMessages(
            self.channel, self.arrivals[rows], self.buffer, self.starts[rows], self.sizes[rows]
        )

    def message(self, index: int) -> bytes:
        """The bytes of one message."""
        start = self.starts[index]
        return self.buffer[start : start + self.sizes[index]]
