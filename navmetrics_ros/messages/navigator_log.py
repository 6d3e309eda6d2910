"""What the navigator says on /rosout."""

from __future__ import annotations

import re

from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.wire import planar_pose
from navmetrics_ros.scoring.observations import Goal

_BEGIN = b"Begin navigating"
_GOAL_LINE = re.compile(
    r"Begin navigating from current location (?:\([^)]*\) |through (\d{1,9}) poses )?"
    r"to \((-?\d+\.\d+), (-?\d+\.\d+)\)"
)


class LogReader(MessageReader):
    """The line with which our robot's bt_navigator starts on a goal."""

    def read_one(self, arrival: int, data: bytes) -> list[Goal]:
        if _BEGIN not in data:
            return []
        cursor = self.cursor(data)
        cursor.skip(9)  # The stamp and the level.
        logger, line = cursor.text(), cursor.text()
        cursor.text(), cursor.text(), cursor.count()  # The file, function and line number.
        cursor.finish()
        match = _GOAL_LINE.match(line)
        if not match or not self._is_our_navigator(logger):
            return []
        pose = planar_pose(float(match[2]), float(match[3]))
        return [Goal(arrival, "rosout", "", (pose,), complete=int(match[1] or 1) == 1)]

    def _is_our_navigator(self, logger: str) -> bool:
        """The logger of the node /a/b/bt_navigator is a.b.bt_navigator."""
        *namespace, node = logger.split(".")
        return "navigator" in node and namespace == self.context.namespace.split("/")[1:]
