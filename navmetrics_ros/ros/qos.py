"""The QoS with which each topic is read."""

from __future__ import annotations

from collections.abc import Collection

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_NAV2_LATCHES = {"map", "tf_static", "status", "rosout", "mask", "filter_info", "robot"}
_LATCHED = {*_NAV2_LATCHES, "amcl_pose", "estop"}
_DRIVERS = {"odom", "ground_truth", "contact", "scan", "laser", "teleop", "estop", "initialpose"}
_DEPTHS = {"map": 2, "mask": 2, "plan": 30, "scan": 200, "laser": 200}
_DEPTH = 20_000


def latched(depth: int) -> QoSProfile:
    """Reliable, and kept for those who come later."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def qos_for(role: str, offered: Collection[QoSProfile]) -> QoSProfile:
    """The most that every publisher offers; with no publisher yet, what is usual for the role.

    Drivers differ, so they are first met with best effort, which matches any.
    """
    reliable, kept = role not in _DRIVERS, role in _NAV2_LATCHES
    if offered:
        reliable = all(each.reliability == ReliabilityPolicy.RELIABLE for each in offered)
        kept = role in _LATCHED and all(
            each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offered
        )
    return QoSProfile(
        depth=_DEPTHS.get(role, _DEPTH),
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if kept else DurabilityPolicy.VOLATILE,
    )
