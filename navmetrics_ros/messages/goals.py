"""Goals from the goal topics, and from `goal_update`."""

from __future__ import annotations

from navmetrics_ros.messages import move_base
from navmetrics_ros.messages.poses import POSE_STAMPED
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role, is_default
from navmetrics_ros.messages.wire import read_goal_pose
from navmetrics_ros.scoring.observations import Goal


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


GOAL = Role(
    "goal",
    {
        POSE_STAMPED: GoalReader,
        "geometry_msgs/msg/PointStamped": GoalReader,
        move_base.GOAL: move_base.GoalReader,
    },
    setting="goal_topic",
    search=lambda name, _, settings: (
        name == "/move_base/goal"
        or (name == "/move_base_simple/goal" and is_default(settings, "goal_topic"))
    ),
    is_border=True,
    subscribes_early=True,
    usual=("move_base_simple/goal",),
)
GOAL_UPDATE = Role("goal_update", {POSE_STAMPED: GoalReader}, topics=("goal_update",))
