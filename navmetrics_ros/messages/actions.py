"""Status, feedback and introspection of Nav2's two navigation actions."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from navmetrics_ros.core.arrays import merge
from navmetrics_ros.core.episode import Pose
from navmetrics_ros.messages import move_base
from navmetrics_ros.messages.layouts import ColumnReader, gather
from navmetrics_ros.messages.navigator_log import LogReader
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.reader import MessageReader, ObjectReader
from navmetrics_ros.messages.role import Role
from navmetrics_ros.messages.wire import (
    POSE_BYTES,
    BadMessageError,
    Cursor,
    checked_height,
    planar_pose,
    read_goal_pose,
)
from navmetrics_ros.scoring.observations import (
    Action,
    Feedback,
    Goal,
    GoalState,
    Observation,
    Status,
)

_FIRST_ENTRY_BYTES = 25
_ENTRY_BYTES = 28
"""Each later entry starts off the grid, so three bytes of padding follow its id."""
_LAST_STATUS_CODE = 6
_TRACKING_ERROR_BYTES = 8
"""Two float32 that Lyrical adds after distance_remaining."""

Stops = Sequence[tuple[str, Pose, float]]
"""Poses, each with its frame and its height."""


@lru_cache(maxsize=4096)
def _goal_state(order: str, entry: bytes) -> GoalState:
    goal_id, seconds, nanoseconds, status = struct.unpack(order + "16siIB", entry[:16] + entry[-9:])
    if status > _LAST_STATUS_CODE:
        raise BadMessageError(f"{status} is no goal status")
    return GoalState(goal_id.hex(), seconds + nanoseconds / 1e9, status)


def _action_goal(arrival: int, goal_id: str, stops: Stops) -> Goal:
    """A Goal has one frame, so of poses in several frames only the last is given."""
    frame, _, height_m = stops[-1]
    complete = all(each == frame for each, _, _ in stops)
    poses = tuple(pose for _, pose, _ in (stops if complete else stops[-1:]))
    return Goal(arrival, "action", frame, poses, complete, goal_id, height_m=height_m)


class StatusReader(MessageReader):
    """action_msgs/GoalStatusArray. Old goals, listed again and again, are decoded once."""

    def read_one(self, arrival: int, data: bytes) -> list[Status]:
        cursor = self.cursor(data)
        count = cursor.count()
        first = cursor.skip(count and _FIRST_ENTRY_BYTES + (count - 1) * _ENTRY_BYTES)
        cursor.finish()
        bounds = pairwise(
            [first, *range(first + _FIRST_ENTRY_BYTES, cursor.offset + 1, _ENTRY_BYTES)]
        )
        goals = [_goal_state(cursor.order, data[start:end]) for start, end in bounds]
        through = self.context.channel.topic.endswith("navigate_through_poses/_action/status")
        action: Action = "navigate_through_poses" if through else "navigate_to_pose"
        return [Status(arrival, action, tuple(goals))]


@dataclass(frozen=True)
class _FeedbackLayout:
    order: str
    goal_id: str
    recoveries_offset: int
    stops: Stops


def _read_waypoints(cursor: Cursor, *, after_bytes: int) -> Stops:
    cursor.skip(after_bytes)
    stops = []
    for _ in range(cursor.count()):
        cursor.skip(1)
        cursor.skip(4, align=4)
        stops.append((cursor.header()[1], *read_goal_pose(cursor)))
        cursor.skip(2, align=2)
        cursor.skip(cursor.count())
    cursor.finish()
    return stops


def _read_stops(cursor: Cursor) -> Stops:
    """What follows distance_remaining in NavigateThroughPoses, on any distribution."""
    start = cursor.offset
    # Lyrical comes first: Kilted's count lies on a number that changes in each Lyrical message.
    for after_bytes in (_TRACKING_ERROR_BYTES + 2, 2):
        try:
            return _read_waypoints(cursor, after_bytes=after_bytes)
        except BadMessageError:
            cursor.offset = start
    cursor.skip(2)
    cursor.finish()
    return ()


class FeedbackReader(ColumnReader[_FeedbackLayout]):
    """Recoveries for each goal and, where the feedback lists them, the goal's poses."""

    _told_goal_id = ""

    def walk(self, cursor: Cursor) -> _FeedbackLayout:
        goal_id = cursor.take(16).hex()
        cursor.header()
        cursor.skip(POSE_BYTES + 16, align=8)
        recoveries = cursor.skip(8)
        if "ThroughPoses" in self.context.channel.type_name:
            return _FeedbackLayout(cursor.order, goal_id, recoveries, _read_stops(cursor))
        cursor.finish(unread=_TRACKING_ERROR_BYTES)
        return _FeedbackLayout(cursor.order, goal_id, recoveries, ())

    def read(self, raw: RawMessages) -> list[Observation]:
        found: list[Observation] = []
        pieces: dict[str, list[tuple[NDArray[Any], ...]]] = {}
        for layout, indices in sorted(self.groups(raw), key=lambda group: group[1][0]):
            offsets = raw.starts[indices] + layout.recoveries_offset
            recoveries = gather(raw.buffer, offsets, layout.order + "i2")[:, 0].astype("i8")
            pieces.setdefault(layout.goal_id, []).append((indices, recoveries))
            if layout.stops and layout.goal_id != self._told_goal_id:
                self._told_goal_id = layout.goal_id
                arrival = int(raw.arrivals[indices[0]])
                found.append(_action_goal(arrival, layout.goal_id, layout.stops))
        for goal_id, parts in pieces.items():
            indices, recoveries = merge(parts)
            found.append(Feedback(goal_id, raw.arrivals[indices], recoveries))
        return found


def _stop(stamped: Any) -> tuple[str, Pose, float]:
    at, turn = stamped.pose.position, stamped.pose.orientation
    pose = planar_pose(at.x, at.y, turn.x, turn.y, turn.z, turn.w)
    return stamped.header.frame_id.lstrip("/"), pose, checked_height(at.z)


class IntrospectionReader(ObjectReader):
    """Events of the send_goal service. A request that both ends report is one goal."""

    _last_request = ("", -1)

    def adapt(self, arrival: int, message: Any) -> Iterator[Goal]:
        for request in message.request:
            goal_id = bytes(request.goal_id.uuid).hex()
            goal = request.goal
            poses = (
                [goal.pose] if hasattr(goal, "pose") else getattr(goal.poses, "goals", goal.poses)
            )
            stops = [_stop(each) for each in poses]
            last_id, last_event = self._last_request
            if stops and (goal_id != last_id or message.info.event_type == last_event):
                self._last_request = (goal_id, message.info.event_type)
                yield _action_goal(arrival, goal_id, stops)


_ACTIONS = {"navigate_to_pose": "NavigateToPose", "navigate_through_poses": "NavigateThroughPoses"}

STATUS = Role(
    "status",
    {"action_msgs/msg/GoalStatusArray": StatusReader, move_base.STATUS: move_base.StatusReader},
    topics=tuple(f"{each}/_action/status" for each in _ACTIONS),
    search=lambda name, *_: name == "/move_base/status",
    available="status",
    is_border=True,
    subscribes_early=True,
    latched="usually",
)
FEEDBACK = Role(
    "feedback",
    {f"nav2_msgs/action/{each}_FeedbackMessage": FeedbackReader for each in _ACTIONS.values()},
    topics=tuple(f"{each}/_action/feedback" for each in _ACTIONS),
)
INTROSPECTION = Role(
    "introspection",
    {f"nav2_msgs/action/{each}_SendGoal_Event": IntrospectionReader for each in _ACTIONS.values()},
    topics=tuple(f"{each}/_action/send_goal/_service_event" for each in _ACTIONS),
)
ROSOUT = Role(
    "rosout",
    {"rcl_interfaces/msg/Log": LogReader},
    topics=("/rosout",),
    subscribes_early=True,
    latched="usually",
)
