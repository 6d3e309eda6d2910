"""Recoveries, from the log of Nav2's behaviour tree."""

from __future__ import annotations

import re

from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role
from navmetrics_ros.messages.wire import BadMessageError
from navmetrics_ros.scoring.observations import Available, Recovery

_RECOVERY = re.compile(
    r"clear\w*costmap.*|(spin|wait|back_?up|assisted_?teleop)[-_]?(recovery)?[-_]?\d*",
    re.IGNORECASE,
)
"""The log names a node but not its type. These are the types that Nav2's feedback counts."""
_MENTION = re.compile(rb"clear|spin|wait|back|assisted")
_STATES = ("IDLE", "RUNNING", "SUCCESS", "FAILURE", "SKIPPED")


class TreeLogReader(MessageReader):
    """Every goal leaves lines, so the log is available once one has been understood."""

    _is_understood = False

    def read_one(self, arrival: int, data: bytes) -> list[Available | Recovery]:
        if self._is_understood and not _MENTION.search(data.lower()):
            return []
        try:
            started = self._started(data, has_uid=True)
        except BadMessageError:  # Humble numbers no nodes.
            started = self._started(data, has_uid=False)
        found: list[Available | Recovery] = []
        if not self._is_understood:
            self._is_understood = True
            found.append(Available(arrival, "tree"))
        return found + [Recovery(arrival, "tree") for name in started if _RECOVERY.fullmatch(name)]

    def _started(self, data: bytes, *, has_uid: bool) -> list[str]:
        cursor, names = self.cursor(data), []
        cursor.skip(8)
        for _ in range(cursor.count()):
            cursor.skip(8, align=4)
            name = cursor.text()
            cursor.skip(2 * has_uid, align=2)
            before, after = cursor.text(), cursor.text()
            if before not in _STATES or after not in _STATES:
                raise BadMessageError("a node in it has no known status")
            if before == "IDLE" and after not in ("IDLE", "SKIPPED"):
                names.append(name)
        cursor.finish()
        return names


TREE = Role("tree", {"nav2_msgs/msg/BehaviorTreeLog": TreeLogReader}, topics=("behavior_tree_log",))
