"""Goals from a topic."""

from __future__ import annotations

from navmetrics_ros.messages.poses import POSE_STAMPED
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.wire import planar_pose
from navmetrics_ros.scoring.observations import Goal


class GoalReader(MessageReader):
    """PoseStamped or PointStamped."""

    def read_one(self, arrival: int, data: bytes) -> list[Goal]:
        cursor = self.cursor(data)
        _, frame = cursor.header()
        if self.context.channel.type_name == POSE_STAMPED:
            pose = cursor.pose()
        else:
            pose = planar_pose(*cursor.numbers("d", 3)[:2])
        cursor.finish()
        return [Goal(arrival, "topic", frame, (pose,))]
