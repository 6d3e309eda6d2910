"""One list of channels for all the files of a recording."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.messages.decoder import Warn
from navmetrics_ros.messages.raw import Channel
from navmetrics_ros.sources.bags.storage import Storage, StoredChannel

# Scripts that write bags often leave the serialisation format empty.
_READABLE = ("cdr", "", "ros1")


class ChannelTable:
    """One channel for each topic and type, numbered in order of first appearance."""

    def __init__(self, path: Path, storages: Sequence[Storage], warn: Warn) -> None:
        groups: dict[tuple[str, str], list[StoredChannel]] = {}
        foreign: dict[str, None] = {}
        for stored in (channel for storage in storages for channel in storage.channels.values()):
            if _is_readable(stored):
                groups.setdefault(_key(stored), []).append(stored)
            else:
                foreign[f"{stored.topic} ({stored.serialization})"] = None
        self._numbers = {key: number for number, key in enumerate(groups)}
        self.counts = {_channel(group): _count(group) for group in groups.values()}
        if foreign and not groups:
            raise NavmetricsError(
                f"The recording {path} holds no ROS messages, only {', '.join(foreign)}. "
                "Record it with `ros2 bag record`, which stores CDR."
            )
        if foreign:
            warn(f"{path}: not stored as CDR, so left out: {', '.join(foreign)}.")

    def numbers(self, storage: Storage, topics: Collection[str]) -> dict[int, int]:
        """The number of each channel on these topics, by its id in one file."""
        return {
            own_id: self._numbers[_key(stored)]
            for own_id, stored in storage.channels.items()
            if _is_readable(stored) and _key(stored)[0] in topics
        }


def _is_readable(stored: StoredChannel) -> bool:
    return stored.serialization.lower() in _READABLE


def _key(stored: StoredChannel) -> tuple[str, str]:
    """The absolute topic, and the type in ROS 2's form."""
    type_name = stored.type_name
    if type_name.count("/") == 1:
        type_name = type_name.replace("/", "/msg/")
    return "/" + stored.topic.removeprefix("/"), type_name


def _channel(group: list[StoredChannel]) -> Channel:
    definition = next((stored.definition for stored in group if stored.definition), "")
    is_ros1 = group[0].serialization == "ros1"
    return Channel(*_key(group[0]), definition, "ros1" if is_ros1 else "cdr")


def _count(group: list[StoredChannel]) -> int | None:
    counts = [stored.count for stored in group if stored.count is not None]
    return sum(counts) if len(counts) == len(group) else None
