"""A subscription that no executor serves: its queue is emptied in one go, undecoded.

This is the only module that uses `Subscription.handle.take_message`, which rclpy does not promise
to keep. It has the same signature and result from Humble to Rolling.
"""

from __future__ import annotations

import time
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.utilities import get_rmw_implementation_identifier

_DATA, _INFO, _SENT = itemgetter(0), itemgetter(1), itemgetter("source_timestamp")


class _NeverExecuted(CallbackGroup):
    """Keeps its entities out of every executor's wait set."""

    def can_execute(self, entity: Any) -> bool:
        return False

    def beginning_execution(self, entity: Any) -> bool:
        return False

    def ending_execution(self, entity: Any) -> None:
        pass


class Drained(NamedTuple):
    """Serialised messages, with their times on the sender's system clock and on ours."""

    messages: list[bytes]
    sent_ns: list[int]
    received_ns: list[int]


class RawSubscription:
    """A queue that fills until it is drained."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile) -> None:
        self.qos, self.depth = qos, qos.depth
        self._created_ns = time.time_ns()
        self._node = node
        self._subscription = node.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=_NeverExecuted(), raw=True
        )
        self._handle = self._subscription.handle
        self._take = partial(self._handle.take_message, message_type, True)
        # Cyclone DDS does not say when a message was received, only when it was sent.
        by_sender = "cyclone" in get_rmw_implementation_identifier()
        self._received = _SENT if by_sender else itemgetter("received_timestamp")
        self.last_sent_ns = 0
        """When the newest message that was taken had been sent."""

    def drain(self, *, sent_after_ns: int = 0, without_past: bool = False) -> Drained:
        """The queued messages, without those sent by `sent_after_ns`.

        With `without_past`, of what a latching publisher sent before we came, only the last.
        """
        with self._handle:
            taken = list(islice(iter(self._take, None), self.depth))
        if not taken:
            return Drained([], [], [])
        if without_past and not self.last_sent_ns:
            past = sum(info["source_timestamp"] < self._created_ns for _, info in taken)
            del taken[: max(0, past - 1)]
        self.last_sent_ns = taken[-1][1]["source_timestamp"]
        if sent_after_ns:
            taken = [each for each in taken if each[1]["source_timestamp"] > sent_after_ns]
        messages, infos = list(map(_DATA, taken)), list(map(_INFO, taken))
        return Drained(messages, list(map(_SENT, infos)), list(map(self._received, infos)))

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)
