"""The robot's radius, from the footprint that Nav2 plans with."""

from __future__ import annotations

import math

import numpy as np

from navmetrics_ros.core.arrays import Floats, merge
from navmetrics_ros.messages.layouts import ColumnReader, gather
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.role import Role
from navmetrics_ros.messages.wire import BadMessageError, Cursor
from navmetrics_ros.scoring.observations import Robot

_CHANGE_M = 0.005
_FARTHEST_M = 2**15
"""Beyond this, a float32 places a corner no better than to 4 mm."""


def inscribed_radii(polygons: Floats) -> Floats:
    """From each polygon's centroid to its nearest edge; NaN if it has no area.

    The last two axes are the corners and their x, y. Where a polygon lies changes nothing.
    """
    starts = polygons - polygons[..., :1, :]
    ends = np.roll(starts, -1, axis=-2)
    areas = starts[..., :1] * ends[..., 1:] - starts[..., 1:] * ends[..., :1]
    with np.errstate(all="ignore"):
        centroids = ((starts + ends) * areas).sum(axis=-2) / (3 * areas.sum(axis=-2))
        edges, offsets = ends - starts, centroids[..., None, :] - starts
        along = (offsets * edges).sum(axis=-1) / np.maximum((edges**2).sum(axis=-1), 1e-18)
        misses = offsets - along.clip(0, 1)[..., None] * edges
    return np.asarray(np.linalg.norm(misses, axis=-1).min(axis=-1))


def whole_centimetres(radius_m: float) -> float:
    """Rounded down from 3 mm short, so that Nav2's stock 0.22 m stays that with its padding."""
    return math.floor((radius_m + 0.003) * 100) / 100


class FootprintReader(ColumnReader[tuple[str, int, int]]):
    """PolygonStamped, which moves with the robot: a radius, to the centimetre, when it changes."""

    _radius_m = -1.0

    def walk(self, cursor: Cursor) -> tuple[str, int, int]:
        cursor.header()
        count = cursor.count()
        offset = cursor.skip(12 * count)
        cursor.finish()
        if count < 3:
            raise BadMessageError("it has fewer than three corners")
        return cursor.order, offset, count

    def read(self, raw: RawMessages) -> list[Robot]:
        pieces = []
        for (order, offset, count), rows in self.groups(raw):
            points = gather(raw.buffer, raw.starts[rows] + offset, order + "f4", 3 * count)
            polygons = points.reshape(len(rows), count, 3)[..., :2].astype(np.float64)
            radii_m = inscribed_radii(polygons)
            usable = np.isfinite(radii_m) & (np.abs(polygons).max(axis=(1, 2)) < _FARTHEST_M)
            if not usable.all():
                reason = "it has no area, or lies too far from the origin to be measured"
                self.context.drop(int((~usable).sum()), reason)
            pieces.append((raw.arrivals[rows[usable]], radii_m[usable]))
        found = []
        columns = [column.tolist() for column in merge(pieces)] if pieces else []
        for arrival, radius_m in zip(*columns, strict=True):
            if abs(radius_m - self._radius_m) > _CHANGE_M:
                self._radius_m = radius_m
                found.append(Robot(arrival, radius_m=whole_centimetres(radius_m)))
        return found


FOOTPRINT = Role(
    "footprint",
    {"geometry_msgs/msg/PolygonStamped": FootprintReader},
    when=lambda settings: settings.robot_radius is None,
    topics=("global_costmap/published_footprint",),
    search=lambda name, *_: name == "/move_base/global_costmap/footprint",
)
