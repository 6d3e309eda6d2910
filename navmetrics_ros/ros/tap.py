"""One topic that the node reads, with the messages that have not been decoded yet."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile

from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.topics import Source
from navmetrics_ros.ros.message_types import message_class
from navmetrics_ros.ros.qos import qos_for
from navmetrics_ros.ros.raw_subscription import RawSubscription

_EASY_MESSAGES = 1000
_EASY_BYTES = 500_000


class Tap:
    """Follows its publishers' QoS, and changes over without losing or repeating a message."""

    def __init__(self, node: Node, source: Source, offered: Collection[QoSProfile]) -> None:
        self.sources = [source]
        """The roles in which the topic is read."""
        self.channel = Channel(source.topic, source.type_name)
        self.count = 0
        self._node, self._class = node, message_class(source.type_name)
        self._current = self._subscribe(qos_for(source.role, offered))
        self._outgoing: RawSubscription | None = None
        self._messages: list[bytes] = []
        self._arrivals: list[int] = []
        self._newest = 0

    def adapt(self, offered: Collection[QoSProfile]) -> None:
        """Subscribe anew if the publishers call for another QoS."""
        wanted, now = qos_for(self.sources[0].role, offered), self._current.qos
        if offered and (wanted.reliability, wanted.durability) != (now.reliability, now.durability):
            if self._outgoing is None:
                self._outgoing = self._current
            else:
                self._current.close()
            self._current = self._subscribe(wanted)

    def drain(self, *, offset_ns: int, earliest: int, latest: int) -> float:
        """Empty the queue, and return its load: up to 1 is easy, in messages and in memory.

        Their times are moved by `offset_ns` onto the arrival clock, and into [earliest, latest]
        should the system clock have jumped or a sender's be wrong.
        """
        if self._outgoing is None:
            messages, times = self._current.drain(without_past=self.sources[0].role == "status")
        else:
            messages, times = self._change_over(self._outgoing)
        if not messages:
            return 0.0
        arrivals = [time + offset_ns for time in times]
        earliest = max(earliest, self._newest + 1)
        if arrivals[0] < earliest or arrivals[-1] > latest or arrivals != sorted(arrivals):
            order = np.arange(len(arrivals))
            inside = np.clip(arrivals, earliest, max(earliest, latest))
            arrivals = (np.maximum.accumulate(inside - order) + order).tolist()
        self._messages += messages
        self._arrivals += arrivals
        self._newest, self.count = arrivals[-1], self.count + len(messages)
        if self.sources[0].role == "map":  # Only the newest matters, so there is no hurry.
            return 0.0
        easy = min(
            _EASY_MESSAGES, self._current.qos.depth / 4, _EASY_BYTES / (len(messages[-1]) + 1)
        )
        return len(messages) / max(easy, 1)

    def take(self) -> RawMessages | None:
        """The messages drained since the last call."""
        if not self._messages:
            return None
        raw = RawMessages.join(self.channel, self._arrivals, self._messages)
        self._messages, self._arrivals = [], []
        return raw

    def close(self) -> None:
        """Unsubscribe."""
        for subscription in filter(None, (self._current, self._outgoing)):
            subscription.close()

    def _change_over(self, outgoing: RawSubscription) -> tuple[list[bytes], list[int]]:
        """The old subscription serves until the new one has delivered something newer."""
        messages, times = outgoing.drain()
        more, later = self._current.drain(sent_after_ns=outgoing.last_sent_ns)
        if self._current.last_sent_ns and self._current.last_sent_ns >= outgoing.last_sent_ns:
            outgoing.close()
            self._outgoing = None
        return messages + more, times + later

    def _subscribe(self, qos: QoSProfile) -> RawSubscription:
        return RawSubscription(self._node, self._class, self.channel.topic, qos)
