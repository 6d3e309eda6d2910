"""Goals from the goal topics, and from `goal_update`."""

from __future__ import annotations

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.messages.poses import POSE_STAMPED
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.wire import MAX_COORDINATE, BadMessageError, Cursor, planar_pose
from navmetrics_ros.scoring.observations import Goal


def read_goal_pose(cursor: Cursor, *, has_rotation: bool = True) -> tuple[Pose, float]:
    """A Pose, or without rotation a Point, and its height."""
    x, y, z, *quaternion = cursor.numbers("d", 7 if has_rotation else 3)
    return planar_pose(x, y, *quaternion), checked_height(z)


def checked_height(z: float) -> float:
    """A goal's z, if it is a number."""
    if not abs(z) < MAX_COORDINATE:
        raise BadMessageError("a pose in it is not finite")
    return z


class GoalReader(MessageReader):
    """PoseStamped or PointStamped."""

    def read_one(self, arrival: int, data: bytes) -> list[Goal]:
        cursor = self.cursor(data)
        _, frame = cursor.header()
        is_pose = self.context.channel.type_name == POSE_STAMPED
        pose, height_m = read_goal_pose(cursor, has_rotation=is_pose)
        cursor.finish()
        if self.context.role == "goal_update":
            return [Goal(arrival, "goal_update", frame, (pose,), height_m=height_m)]
        return [Goal(arrival, "topic", frame, (pose,), height_m=height_m)]
