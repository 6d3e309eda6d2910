"""Rigid transforms as rows of x, y, z and a quaternion x, y, z, w. One row broadcasts to many."""

from __future__ import annotations

import math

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
    return float(poses[row, 0]), float(poses[row, 1]), float(yaws(poses[[row]])[0])


def yaws(poses: Floats) -> Floats:
    """The heading of each pose's x axis."""
    x, y, z, w = poses[:, 3:7].T
    headings: Floats = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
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


def normalised(poses: Floats) -> Floats:
    """The poses with quaternions of unit length."""
    unit = poses.copy()
    length = np.sqrt((poses[:, 3:] ** 2).sum(axis=1, keepdims=True))
    unit[:, 3:] /= np.where(length > 0, length, 1.0)
    return unit


def blend(before: Floats, after: Floats, shares: Floats) -> Floats:
    """Interpolate as tf2 does: translation linearly, rotation by slerp along the shorter arc."""
    cosine = (before[:, 3:] * after[:, 3:]).sum(axis=1)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1.0)), 1e-9)
    weight_after = np.copysign(np.sin(shares * angle), cosine)
    mixed = before + (after - before) * shares[:, None]
    mixed[:, 3:] = (
        before[:, 3:] * np.sin((1 - shares) * angle)[:, None] + after[:, 3:] * weight_after[:, None]
    )
    return normalised(mixed)


def _columns(poses: Floats) -> list[float] | Floats:
    # Arithmetic on seven floats is many times quicker than on seven arrays of one.
    return poses[0].tolist() if len(poses) == 1 else poses.T
