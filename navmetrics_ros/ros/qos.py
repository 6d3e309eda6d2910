"""The QoS with which each topic is read."""

from __future__ import annotations

from collections.abc import Collection

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from navmetrics_ros.messages.topics import roles


def latched(depth: int) -> QoSProfile:
    """Reliable, and kept for those who come later."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def qos_for(role_name: str, offered: Collection[QoSProfile]) -> QoSProfile:
    """The most that every publisher offers; with no publisher yet, what is usual for the role."""
    role = roles()[role_name]
    reliable, kept = role.reliable, role.latched == "usually"
    if offered:
        reliable = all(each.reliability == ReliabilityPolicy.RELIABLE for each in offered)
        kept = role.latched != "never" and all(
            each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offered
        )
    return QoSProfile(
        depth=role.depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if kept else DurabilityPolicy.VOLATILE,
    )
