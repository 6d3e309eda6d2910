"""Planar poses: how far apart two are, and as a message or text."""

from __future__ import annotations

import math

from geometry_msgs.msg import Pose as PoseMessage

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.scoring.episodes.goals import apart_m


def is_near(one: Pose, other: Pose, *, within_m: float, within_rad: float) -> bool:
    """A missing yaw matches any."""
    turn = 0.0 if one[2] is None or other[2] is None else one[2] - other[2]
    return apart_m(one, other) <= within_m and abs(math.remainder(turn, math.tau)) <= within_rad


def pose_message(pose: Pose) -> PoseMessage:
    """A missing yaw is 0."""
    message, half = PoseMessage(), (pose[2] or 0.0) / 2
    message.position.x, message.position.y = float(pose[0]), float(pose[1])
    message.orientation.z, message.orientation.w = math.sin(half), math.cos(half)
    return message


def pose_text(pose: Pose) -> str:
    """For a person."""
    facing = "" if pose[2] is None else f" facing {round(math.degrees(pose[2]))} degrees"
    return f"({pose[0]:.2f}, {pose[1]:.2f}){facing}"
