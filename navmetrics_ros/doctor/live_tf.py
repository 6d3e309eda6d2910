"""A second opinion on the TF chain, from the library that Nav2 itself uses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from navmetrics_ros.doctor.facts import FrameFacts, Link


def tf2_objection(frames: FrameFacts) -> str | None:
    """Why tf2_ros cannot place the robot on the map, given the transforms that were heard.

    Empty if it can. None if it is not installed, or there are no transforms to give it.
    """
    if not frames.links:
        return None
    try:
        from rclpy.time import Time
        from tf2_ros import Buffer, TransformException
    except ImportError:
        return None
    buffer = Buffer()
    for link in frames.links:
        insert = buffer.set_transform_static if link.is_static else buffer.set_transform
        for transform in _transforms(link):
            insert(transform, "navmetrics doctor")
    try:
        buffer.lookup_transform(frames.map_frame, frames.chain[0], Time())
    except TransformException as error:
        return " ".join(str(error).split())
    return ""


def _transforms(link: Link) -> Iterator[Any]:
    """In order of time and from the last clock only, since tf2 complains aloud of old data."""
    from geometry_msgs.msg import TransformStamped

    rows = {row[0]: row[1:] for row in link.samples.tolist()}
    last_s = link.samples[-1, 0]
    for stamp_s in sorted(each for each in rows if each >= 0 and last_s - 5 <= each <= last_s):
        message = TransformStamped(child_frame_id=link.child)
        message.header.frame_id = link.parent
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(int(stamp_s * 1e9), 10**9)
        at, turn = message.transform.translation, message.transform.rotation
        at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = rows[stamp_s]
        yield message
