"""Telling a navigator that has gone from one that we merely cannot hear."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

REDISCOVERY_S = 12.0
"""DDS forgets a process that stalls. Cyclone DDS announces it again every 8 s, Fast DDS every 3."""
STALL_S = 3.0
"""A loop that has not run for this long was suspended."""


class Look(NamedTuple):
    """What the node knows at one moment."""

    time_s: float
    """On a clock that runs while the computer sleeps."""
    episode: int | None
    """When the running episode began."""
    servers: Set[bytes]
    """The publishers of action status."""
    statuses: int
    poses: int
    """How many messages of status and of odometry have come so far."""


class ServerWatch:
    """Follows the action server of the running episode, from a look each second."""

    def __init__(self) -> None:
        self._last = Look(0.0, None, frozenset(), 0, 0)
        self._servers = self._last.servers
        self._away_s: float | None = None
        self.out_of_contact = False
        """It vanished while we heard nothing of the robot, so we may have missed its verdict."""

    def is_gone(self, look: Look) -> bool:
        """Whether it has stayed away past rediscovery, while we were awake and heard the robot.

        A publisher that takes its place in silence is a restarted Nav2. One that sends status, as
        a bridge does on reconnecting, speaks for the goal from then on.
        """
        last, self._last = self._last, look
        since_s = look.time_s - last.time_s
        in_contact = 0 <= since_s < STALL_S and look.poses > last.poses
        is_new = look.episode is None or look.episode != last.episode
        if is_new or look.statuses > last.statuses:
            self._servers = look.servers or self._servers
        if is_new or not self._servers or look.servers & self._servers:
            self._away_s, self.out_of_contact = None, False
        elif self._away_s is None:
            self._away_s, self.out_of_contact = 0.0, not in_contact
        else:
            self._away_s = self._away_s + since_s if in_contact else 0.0
        return (self._away_s or 0.0) >= REDISCOVERY_S
