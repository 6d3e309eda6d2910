"""Odometry, stamped poses and TF, as columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Floats, Ints, Mask, merge
from navmetrics_ros.messages.layouts import ColumnReader, gather
from navmetrics_ros.messages.names import is_odometry_name
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.role import Role, is_default
from navmetrics_ros.messages.wire import COVARIANCE_BYTES, MAX_COORDINATE, POSE_BYTES, Cursor
from navmetrics_ros.scoring.observations import Poses

ODOMETRY = "nav_msgs/msg/Odometry"
POSE_STAMPED = "geometry_msgs/msg/PoseStamped"
POSE_WITH_COVARIANCE = "geometry_msgs/msg/PoseWithCovarianceStamped"

_ROUNDING = 1e-12
_BYTES_AFTER_POSE = {
    ODOMETRY: COVARIANCE_BYTES + 48 + COVARIANCE_BYTES,
    POSE_STAMPED: 0,
    POSE_WITH_COVARIANCE: COVARIANCE_BYTES,
}

Edge = tuple[str, str]
Columns = tuple[NDArray[Any], ...]
"""Message indices, stamps and poses."""


@dataclass(frozen=True, eq=False)
class _Layout:
    order: str
    edges: list[Edge]
    stamp_offsets: Ints
    pose_offsets: Ints
    """Both hold one row an edge."""


def _layout(order: str, records: list[tuple[Edge, int, int]]) -> _Layout:
    offsets = np.array([record[1:] for record in records], np.int64).reshape(-1, 2)
    return _Layout(order, [record[0] for record in records], offsets[:, :1], offsets[:, 1:])


def _length_errors(values: Floats) -> Floats:
    quaternions = values[..., 3:]
    errors: Floats = np.abs(np.einsum("...i,...i", quaternions, quaternions) - 1.0)
    return errors


def _scale_to_unit_length(values: Floats, askew: Mask) -> None:
    """A quaternion that is all zero means no rotation."""
    quaternions = values[askew, 3:]
    quaternions[np.linalg.norm(quaternions, axis=1) < 1e-9] = (0.0, 0.0, 0.0, 1.0)
    values[askew, 3:] = quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)


class PoseReader(ColumnReader[_Layout]):
    """Odometry, PoseStamped or PoseWithCovarianceStamped: one Poses for each pair of frames."""

    quaternion_tolerance = np.inf
    """How far from 1 a squared length may be."""

    def walk(self, cursor: Cursor) -> _Layout:
        type_name = self.context.channel.type_name
        stamp, frame = cursor.header()
        child = cursor.frame() if type_name == ODOMETRY else ""
        pose = cursor.skip(POSE_BYTES + _BYTES_AFTER_POSE[type_name], align=8)
        cursor.finish()
        return _layout(cursor.order, [((frame, child), stamp, pose)])

    def read(self, raw: RawMessages) -> list[Poses]:
        stream: Any = self.context.role
        return [
            Poses(stream, *edge, raw.arrivals[indices], stamps_s, values, raw.channel.topic)
            for edge, (indices, stamps_s, values) in self._columns(raw).items()
        ]

    def _columns(self, raw: RawMessages) -> dict[Edge, Columns]:
        pieces: dict[Edge, list[Columns]] = {}
        for layout, indices in self.groups(raw):
            if not layout.edges:
                continue
            starts = raw.starts[indices]
            times = gather(raw.buffer, starts + layout.stamp_offsets, layout.order + "i4", 2)
            stamps_s = times[..., 0] + times[..., 1] / 1e9
            values = gather(raw.buffer, starts + layout.pose_offsets, layout.order + "f8", 7)
            values = values.astype(np.float64, copy=False)
            usable = self._usable(values)
            for row, edge in enumerate(layout.edges):
                columns: Columns = (indices, stamps_s[row], values[row])
                if usable is not None:
                    columns = tuple(column[usable[row]] for column in columns)
                if len(columns[0]):
                    pieces.setdefault(edge, []).append(columns)
        return {edge: merge(parts) for edge, parts in pieces.items()}

    def _usable(self, values: Floats) -> Mask | None:
        """Which poses to keep, or None for all. Mends in place those that can be mended."""
        is_finite = values.max() < MAX_COORDINATE and values.min() > -MAX_COORDINATE
        if is_finite and _length_errors(values).max() <= _ROUNDING:
            return None
        usable: Mask = np.asarray((np.abs(values) < MAX_COORDINATE).all(axis=-1))
        values[~usable] = 0.0
        errors = _length_errors(values)
        usable &= errors < self.quaternion_tolerance
        _scale_to_unit_length(values, usable & (errors > _ROUNDING))
        if not usable.all():
            reason = "a pose in it is not finite, or its quaternion is not of unit length"
            self.context.drop(int((~usable).any(axis=0).sum()), reason)
        return usable


class TransformReader(PoseReader):
    """TFMessage: one Poses an edge. What tf2 would refuse is left out."""

    quaternion_tolerance = 0.01

    def walk(self, cursor: Cursor) -> _Layout:
        records = []
        for _ in range(cursor.count()):
            stamp, frame = cursor.header()
            child = cursor.frame()
            pose = cursor.skip(POSE_BYTES, align=8)
            if frame and child and frame != child:
                records.append(((frame, child), stamp, pose))
        cursor.finish()
        return _layout(cursor.order, records)


_POSES = dict.fromkeys((ODOMETRY, POSE_STAMPED, POSE_WITH_COVARIANCE), PoseReader)
_TRANSFORMS = dict.fromkeys(("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"), TransformReader)

ODOM = Role(
    "odom",
    _POSES,
    when=lambda settings: settings.odom_topic != "tf",
    setting="odom_topic",
    search=lambda name, type_name, settings: (
        type_name == ODOMETRY and is_default(settings, "odom_topic") and is_odometry_name(name)
    ),
    subscribes_early=True,
    reliable=False,
    usual=("odometry/filtered",),
)
GROUND_TRUTH = Role(
    "ground_truth",
    _POSES,
    setting="ground_truth_topic",
    announcement="Ground truth is taken from",
    reliable=False,
)
AMCL_POSE = Role(
    "amcl_pose",
    {POSE_WITH_COVARIANCE: PoseReader, **_POSES},
    setting="amcl_topic",
    subscribes_early=True,
    latched="if_offered",
    record="publisher_qos",
)
TF = Role("tf", _TRANSFORMS, topics=("tf",), subscribes_early=True)
TF_STATIC = Role(
    "tf_static",
    _TRANSFORMS,
    topics=("tf_static",),
    subscribes_early=True,
    latched="usually",
    record="publisher_qos",
)
