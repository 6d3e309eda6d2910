"""Writing a stretch of a recording as one MCAP file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from navmetrics_ros import __version__
from navmetrics_ros.core.libraries import library
from navmetrics_ros.messages.raw import Channel
from navmetrics_ros.messages.topics import Source
from navmetrics_ros.sources.bags.observing import ANSWER_WAIT
from navmetrics_ros.sources.bags.recording import Recording

_OF_GOALS = {"status", "feedback", "introspection", "rosout", "goal", "goal_update", "plan"}
_OF_GOALS |= {"trial_goal", "command", "tree"}
"""Roles whose messages about a neighbouring goal would make another episode."""
_LATCHED_ROLES = {"tf_static", "map", "mask", "filter_info", "robot", "amcl_pose", "estop"}
_LATCHED_TYPES = ("nav_msgs/msg/OccupancyGrid", "nav2_msgs/msg/CostmapFilterInfo")
_LATCHED_NAMES = ("/tf_static", "/robot_description")
_FOREVER = {"sec": 9223372036, "nsec": 854775807}
_LATCHED_QOS = json.dumps(
    [
        {"history": 1, "depth": 100, "reliability": 1, "durability": 1, "liveliness": 1}
        | dict.fromkeys(("deadline", "lifespan", "liveliness_lease_duration"), _FOREVER)
        | {"avoid_ros_namespace_conventions": False}
    ]
)
"""Reliable and transient local, in the YAML that every rosbag2 from Humble on reads."""

Message = tuple[int, Channel, bytes]


@dataclass(frozen=True)
class Stretch:
    """Ranges of arrivals."""

    first: int
    last: int
    goals_first: int
    goals_last: int
    """The narrower range, for messages about goals."""
    status_first: int
    """From when action status no longer shows an earlier goal as running."""


def write_clip(recording: Recording, sources: list[Source], stretch: Stretch, to: IO[bytes]) -> int:
    """Every topic's messages in the stretch, led by the latched ones. Returns their number."""
    roles = {source.topic: source.role for source in sources}
    writer, count = library("mcap.writer").Writer(to), 0
    is_ros1 = any(channel.encoding == "ros1" for channel in recording.channels)
    writer.start("ros1" if is_ros1 else "ros2", f"navmetrics_ros {__version__}")
    # Empty topics too: a bumper that says nothing means no collisions.
    ids = {each: _register(writer, each, _is_latched(each, roles)) for each in recording.channels}
    for arrival, channel, data in _messages(recording, roles, stretch):
        writer.add_message(ids[channel], log_time=arrival, data=data, publish_time=arrival)
        count += 1
    writer.finish()
    return count


def _messages(recording: Recording, roles: dict[str, str], stretch: Stretch) -> Iterator[Message]:
    held: dict[object, tuple[Channel, bytes]] = {}
    last_read = stretch.last + ANSWER_WAIT * ("reference" in roles.values())
    newest = 0
    for batch in recording.batches({channel.topic for channel in recording.channels}):
        inside: list[Message] = []
        for raw in batch.messages:
            channel, role = raw.channel, roles.get(raw.channel.topic)
            first, last = stretch.first, last_read if role == "reference" else stretch.last
            if role in _OF_GOALS:
                first = stretch.status_first if role == "status" else stretch.goals_first
                last = stretch.goals_last
            low, high = raw.arrivals.searchsorted([first, last + 1]).tolist()
            inside += [
                (int(raw.arrivals[row]), channel, raw.message(row)) for row in range(low, high)
            ]
            if channel.topic.endswith("/tf_static") or role in ("robot", "command"):
                # These messages add to each other. Of the commands, only labels last.
                for data in map(raw.message, range(low)):
                    if role != "command" or b'"labels"' in data:
                        held[channel, data] = held.pop((channel, data), (channel, data))
            elif low and (_is_latched(channel, roles) or role == "footprint"):
                held[channel] = channel, raw.message(low - 1)
        for arrival, channel, data in sorted(inside, key=lambda message: message[0]):
            # The planner's late answer must not make the clip seem to go on without poses.
            newest = arrival if arrival <= stretch.last else newest
            yield from ((newest, *each) for each in held.values())
            held.clear()
            yield newest, channel, data
        if batch.until >= last_read:
            return


def _is_latched(channel: Channel, roles: dict[str, str]) -> bool:
    return (
        roles.get(channel.topic) in _LATCHED_ROLES
        or channel.type_name in _LATCHED_TYPES
        or channel.topic.endswith(_LATCHED_NAMES)
    )


def _register(writer: Any, channel: Channel, is_latched: bool) -> Any:
    if channel.encoding == "ros1":
        name, encoding = channel.type_name.replace("/msg/", "/"), "ros1msg"
        text, metadata = channel.definition, {"latching": str(int(is_latched))}
    else:
        name, text = channel.type_name, channel.definition or _standard(channel.type_name)
        encoding = "ros2idl" if text.lstrip("=\n").startswith("IDL: ") else "ros2msg"
        metadata = {"offered_qos_profiles": _LATCHED_QOS if is_latched else ""}
    schema = writer.register_schema(name, encoding, text.encode())
    return writer.register_channel(channel.topic, channel.encoding, schema, metadata)


def _standard(type_name: str) -> str:
    """Viewers need a definition, and Humble's sqlite3 files hold none."""
    from navmetrics_ros.sources.bags.types import standard_store

    with suppress(KeyError, library("rosbags.typesys").TypesysError):
        return str(standard_store("cdr").generate_msgdef(type_name, ros_version=2)[0])
    return ""
