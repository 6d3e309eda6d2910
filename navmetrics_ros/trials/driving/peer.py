"""Another process that the runner depends on."""

from __future__ import annotations

import time

from navmetrics_ros.ros.server_watch import REDISCOVERY_S
from navmetrics_ros.trials.driving.connection import Connection


class Peer:
    """Whoever publishes a topic when this is made."""

    def __init__(self, connection: Connection, topic: str) -> None:
        self._connection, self._topic = connection, topic
        self.identities = connection.publishers(topic)
        self._missed_s: float | None = None

    @property
    def is_listed(self) -> bool:
        """Whether DDS lists it at this moment, and no other."""
        return self._connection.publishers(self._topic) == self.identities

    @property
    def is_lost(self) -> bool:
        """Whether another has appeared, or it has stayed away for longer than a stall explains."""
        if listed := self._connection.publishers(self._topic):
            self._missed_s = None
            return listed != self.identities
        self._missed_s = self._missed_s or time.monotonic()
        return min(time.monotonic() - self._missed_s, self._connection.awake_s) >= REDISCOVERY_S
