"""Rigid transforms as rows of x, y, z and a unit quaternion x, y, z, w. One row stands for many."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Pose

IDENTITY: Floats = np.array([[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]])


def from_planar(x: float, y: float, yaw: float) -> Floats:
    """One pose on the floor."""
    return np.array([[x, y, 0.0, 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)]])


def to_planar(poses: Floats | None, row: int) -> Pose | None:
    """x, y and yaw of one row, if there are poses."""
    if poses is None:
        return None
    x, y, _, *quaternion = poses[row, :7].tolist()
    return x, y, math.atan2(*_heading(*quaternion))


def yaws(poses: Floats) -> Floats:
    """The heading of each pose's x axis."""
    headings: Floats = np.arctan2(*_heading(*poses[:, 3:7].T))
    return headings


def compose(outer: Floats, inner: Floats) -> Floats:
    """`inner`, which is given in the frame `outer`, in the frame that `outer` is given in."""
    tx, ty, tz, x, y, z, w = _columns(outer)
    px, py, pz, a, b, c, d = _columns(inner)
    ux, uy, uz = 2 * (y * pz - z * py), 2 * (z * px - x * pz), 2 * (x * py - y * px)
    columns = (
        tx + px + w * ux + y * uz - z * uy,
        ty + py + w * uy + z * ux - x * uz,
        tz + pz + w * uz + x * uy - y * ux,
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )
    return np.array(columns).reshape(7, -1).T


def invert(poses: Floats) -> Floats:
    """The transforms that undo these."""
    back = poses * (0, 0, 0, -1, -1, -1, 1)
    return compose(back, poses * (-1, -1, -1, 0, 0, 0, 0) + IDENTITY)


def blend(before: Floats, after: Floats, shares: Floats) -> Floats:
    """Interpolate as tf2 does: translation linearly, rotation by slerp along the shorter arc."""
    first, second = before[:, 3:].T, after[:, 3:].T
    cosine = (first * second).sum(axis=0)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1.0)), 1e-9)
    turn = first * np.sin(angle - shares * angle)
    turn += second * np.copysign(np.sin(shares * angle), cosine)
    mixed = before + (after - before) * shares[:, None]
    mixed[:, 3:] = (turn / np.sin(angle)).T
    return mixed


def _heading(x: Any, y: Any, z: Any, w: Any) -> tuple[Any, Any]:
    """The y and x of a quaternion's x axis."""
    return 2 * (w * z + x * y), w * w + x * x - y * y - z * z


def _columns(poses: Floats) -> list[float] | Floats:
    # Arithmetic on seven floats is many times quicker than on seven arrays of one.
    return poses[0].tolist() if len(poses) == 1 else poses.T
