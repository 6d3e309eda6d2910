"""ROS 1's move_base action, told as Nav2 would tell it."""

from __future__ import annotations

from hashlib import blake2b

from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.wire import BadMessageError, Cursor, read_goal_pose
from navmetrics_ros.scoring.observations import Goal, GoalState, Status

STATUS = "actionlib_msgs/msg/GoalStatusArray"
GOAL = "move_base_msgs/msg/MoveBaseActionGoal"

_ACCEPTED, _EXECUTING, _CANCELING, _SUCCEEDED, _CANCELED, _ABORTED = range(1, 7)
_CODES = {
    0: _ACCEPTED,  # PENDING
    1: _EXECUTING,  # ACTIVE
    2: _CANCELED,  # PREEMPTED
    3: _SUCCEEDED,
    4: _ABORTED,
    5: _ABORTED,  # REJECTED
    6: _CANCELING,  # PREEMPTING
    7: _CANCELING,  # RECALLING
    8: _CANCELED,  # RECALLED
}
_REPLACED = "because another goal was rec"
"""Only its text tells a goal that was replaced from one that was canceled. Nav2 aborts those."""


def _read_goal_id(cursor: Cursor) -> tuple[str, float]:
    """An actionlib GoalID: its text as 32 hex digits, or empty if it has none, and its stamp."""
    seconds, nanoseconds = cursor.numbers("I", 2)
    name = cursor.text()
    return name and blake2b(name.encode(), digest_size=16).hexdigest(), seconds + nanoseconds / 1e9


class StatusReader(MessageReader):
    """The array is sent five times a second, and passed on when it has changed."""

    _goals: tuple[GoalState, ...] | None = None

    def read_one(self, arrival: int, data: bytes) -> list[Status]:
        cursor = self.cursor(data)
        cursor.header()
        goals = tuple(self._read_state(cursor) for _ in range(cursor.count()))
        cursor.finish()
        previous, self._goals = self._goals, goals
        return [] if goals == previous else [Status(arrival, "navigate_to_pose", goals)]

    def _read_state(self, cursor: Cursor) -> GoalState:
        goal_id, stamp_s = _read_goal_id(cursor)
        (code,), text = cursor.take(1), cursor.text()
        if code not in _CODES:
            raise BadMessageError(f"{code} is no status that a server gives")
        return GoalState(goal_id, stamp_s, _ABORTED if _REPLACED in text else _CODES[code])


class GoalReader(MessageReader):
    """A goal from RViz has no id until the server gives it one, so it is like a topic's."""

    def read_one(self, arrival: int, data: bytes) -> list[Goal]:
        cursor = self.cursor(data)
        cursor.header()
        goal_id, _ = _read_goal_id(cursor)
        _, frame = cursor.header()
        pose, height_m = read_goal_pose(cursor)
        cursor.finish()
        if goal_id:
            return [Goal(arrival, "action", frame, (pose,), goal_id=goal_id, height_m=height_m)]
        return [Goal(arrival, "topic", frame, (pose,), height_m=height_m)]
