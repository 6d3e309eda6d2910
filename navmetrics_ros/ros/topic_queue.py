"""One topic that the node reads, with the messages that have not been decoded yet."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile

from navmetrics_ros.messages.grids import OCCUPANCY_GRID
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.topics import Source, roles
from navmetrics_ros.ros.clock import ArrivalClock
from navmetrics_ros.ros.late_poses import Timing, in_sent_order
from navmetrics_ros.ros.message_types import message_class
from navmetrics_ros.ros.qos import qos_for
from navmetrics_ros.ros.raw_subscription import Drained, RawSubscription
from navmetrics_ros.scoring.tracking.series import NEVER, rising

_EASY_MESSAGES = 1000
_EASY_BYTES = 500_000


class TopicQueue:
    """Follows its publishers' QoS, and changes over without losing or repeating a message."""

    def __init__(self, node: Node, source: Source, offered: Collection[QoSProfile]) -> None:
        self.sources = [source]
        """The roles in which the topic is read."""
        self.role = roles()[source.role]
        self.is_map = OCCUPANCY_GRID in self.role.readers
        """A map is too large to keep waiting, and only the newest matters."""
        self.channel = Channel(source.topic, source.type_name)
        self.count = 0
        self._node, self._class = node, message_class(source.type_name)
        self._current = self._subscribe(qos_for(source.role, offered))
        self._outgoing: RawSubscription | None = None
        self._messages: list[bytes] = []
        self._sent: list[int] = []
        self._arrivals: list[int] = []
        self._newest = self._newest_taken = 0
        self._least_delay = NEVER

    @property
    def timings(self) -> list[Timing]:
        """Those of the messages that have not been taken."""
        return list(map(Timing, self._sent, self._arrivals))

    def adapt(self, offered: Collection[QoSProfile]) -> None:
        """Subscribe anew if the publishers call for another QoS."""
        wanted, now = qos_for(self.role.name, offered), self._current.qos
        if offered and (wanted.reliability, wanted.durability) != (now.reliability, now.durability):
            if self._outgoing is None:
                self._outgoing = self._current
            else:
                self._current.close()
            self._current = self._subscribe(wanted)

    def drain(self, clock: ArrivalClock, *, after: int) -> float:
        """Empty the queue, and return its load: up to 1 is easy, in messages and in memory.

        Their times are moved onto the arrival clock, and to between `after` and now should the
        system clock have jumped or a sender's be wrong.
        """
        if self._outgoing is None:
            drained = self._current.drain(without_past=self.role.name == "status")
        else:
            drained = self._change_over(self._outgoing)
        messages, sent, times = drained
        if not messages:
            return 0.0
        offset_ns = clock.offset()
        arrivals = [time + offset_ns for time in times]
        earliest, latest = max(after, self._newest) + 1, clock.now()
        if arrivals[0] < earliest or arrivals[-1] > latest or arrivals != sorted(arrivals):
            arrivals = rising(np.minimum(arrivals, latest), earliest=earliest).tolist()
        self._messages += messages
        self._sent += sent
        self._arrivals += arrivals
        self._least_delay = min(self._least_delay, arrivals[-1] - sent[-1])
        self._newest, self.count = arrivals[-1], self.count + len(messages)
        if self.is_map:
            return 0.0
        easy = min(_EASY_MESSAGES, self._current.depth / 4, _EASY_BYTES / (len(messages[-1]) + 1))
        return len(messages) / max(easy, 1)

    def take(self, events: Sequence[Timing] = ()) -> RawMessages | None:
        """The messages drained since the last call, before any events that were sent later."""
        if not self._messages:
            return None
        sent, arrivals, delay = self._sent, self._arrivals, self._least_delay
        if recent := [event for event in events if event.arrival > sent[0] + delay]:
            moved = in_sent_order(sent, arrivals, recent, least_delay=delay)
            arrivals = rising(moved, earliest=self._newest_taken + 1).tolist()
        raw = RawMessages.join(self.channel, arrivals, self._messages)
        self._messages, self._sent, self._arrivals, self._newest_taken = [], [], [], arrivals[-1]
        return raw

    def close(self) -> None:
        """Unsubscribe."""
        for subscription in filter(None, (self._current, self._outgoing)):
            subscription.close()

    def _change_over(self, outgoing: RawSubscription) -> Drained:
        """The old subscription serves until the new one has delivered something newer."""
        older = outgoing.drain()
        newer = self._current.drain(sent_after_ns=outgoing.last_sent_ns)
        if self._current.last_sent_ns and self._current.last_sent_ns >= outgoing.last_sent_ns:
            outgoing.close()
            self._outgoing = None
        return Drained(
            older.messages + newer.messages,
            older.sent_ns + newer.sent_ns,
            older.received_ns + newer.received_ns,
        )

    def _subscribe(self, qos: QoSProfile) -> RawSubscription:
        return RawSubscription(self._node, self._class, self.channel.topic, qos)
