"""What our robot's Nav2 says on /rosout about its goals and its troubles."""

from __future__ import annotations

import re
from typing import Any

from navmetrics_ros.messages import complaints
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.wire import planar_pose
from navmetrics_ros.scoring.observations import Complaint, Goal, Observation, Recovery, Remark

_LONGEST_LINE = 200
_POINT = r"\((-?\d+\.\d+), (-?\d+\.\d+)\)"
_GOAL_LINE = re.compile(
    rf"Begin navigating from current location (?:{_POINT} |\([^)]*\) |through (\d{{1,9}}) poses )?"
    rf"to {_POINT}"
)
_REMARKS: dict[str, Any] = {
    "Goal succeeded": "succeeded",
    "Goal canceled": "canceled",
    "Goal failed": "failed",
    "Navigation succeeded": "succeeded",
    "Navigation canceled": "canceled",
    "Navigation failed": "failed",
    "Aborting handle": "aborting",
    "Received goal preemption request": "preempting",
    "Failed to transform a goal pose": "unplaceable",
    "Initial robot pose is not available": "unplaceable",
    "BT file not found": "unplaceable",
    "Activating": "restarted",
}
_REMARK = re.compile(rf"(?:\[\w+\] \[ActionServer\] )?({'|'.join(_REMARKS)})")
_RECOVERY = re.compile(
    r"Running (spin|backup|back_up|wait)$|Received request to clear entirely the (\w+)"
)
_OF_INTEREST = re.compile(
    "|".join(
        ["Begin navigating", "Running ", "to clear entirely", *_REMARKS, complaints.ANY]
    ).encode()
)


class LogReader(MessageReader):
    """The navigator's goals and verdicts, the recoveries that it calls for, and complaints."""

    def read_one(self, arrival: int, data: bytes) -> list[Observation]:
        if not _OF_INTEREST.search(data):
            return []
        cursor = self.cursor(data)
        seconds, nanoseconds = cursor.numbers("i", 2)
        cursor.skip(1)  # The level.
        logger, line = cursor.text(), cursor.text()
        cursor.text(), cursor.text(), cursor.count()  # The file, function and line number.
        cursor.finish()
        stamp_s = seconds + nanoseconds / 1e9
        # The logger of the node /a/b/bt_navigator is a.b.bt_navigator.
        *namespace, node = logger.split(".")
        ours = self.context.namespace.split("/")[1:]
        if match := _RECOVERY.match(line):
            is_ours = namespace == ours or (match[2] and namespace == [*ours, node])
            return [Recovery(arrival, "rosout")] if is_ours else []
        if what := complaints.kind_of(node, line):
            # A costmap is a node in a namespace of its own name.
            is_ours = namespace in (ours, [*ours, node])
            return [Complaint(arrival, what, line[:_LONGEST_LINE])] if is_ours else []
        if "navigator" not in node or namespace != ours:
            return []
        if match := _REMARK.match(line):
            return [Remark(arrival, stamp_s, _REMARKS[match[1]])]
        if not (match := _GOAL_LINE.match(line)):
            return []
        return [
            Goal(
                arrival,
                "rosout",
                "",
                (planar_pose(float(match[4]), float(match[5])),),
                complete=int(match[3] or 1) == 1,
                stamp_s=stamp_s,
                sent_from=(float(match[1]), float(match[2])) if match[1] else None,
                through_poses=bool(match[3]),
            )
        ]
