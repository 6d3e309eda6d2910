"""What an MCAP file says about itself: its channels, and the summary at its end."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from navmetrics_ros.sources.bags.mcap import records
from navmetrics_ros.sources.bags.mcap.chunks import Stretch
from navmetrics_ros.sources.bags.mcap.sparse import grouped
from navmetrics_ros.sources.bags.storage import MAX_CHUNK_BYTES, Storage, StoredChannel

_FOOTER = struct.Struct("<BQQQI8s")
_AFTER_CHECKED_BYTES = 12
"""The summary's checksum covers neither itself nor the closing magic."""


class ChannelRecords:
    """Collects schema and channel records."""

    def __init__(self) -> None:
        self._schemas: dict[int, tuple[str, str]] = {}
        self._channels: dict[int, tuple[int, str, str]] = {}

    def add(self, opcode: int, fields: records.Fields) -> None:
        """Take note of a record, if it is a schema or a channel."""
        if opcode == records.SCHEMA:
            (number,) = fields.numbers("H")
            name, _, definition = fields.text(), fields.text(), fields.text()
            self._schemas[number] = (name, definition)
        elif opcode == records.CHANNEL:
            number, schema = fields.numbers("HH")
            self._channels[number] = (schema, fields.text(), fields.text())

    def lacks_schemas(self) -> bool:
        """Whether a channel refers to a schema that has not been seen. Schema 0 means none."""
        return any(s and s not in self._schemas for s, _, _ in self._channels.values())

    def channels(self, counts: Mapping[int, int] | None) -> dict[int, StoredChannel]:
        """The channels by id."""
        channels = {}
        for number, (schema, topic, serialization) in self._channels.items():
            type_name, definition = self._schemas.get(schema, ("", ""))
            count = None if counts is None else counts.get(number, 0)
            channels[number] = StoredChannel(topic, type_name, serialization, definition, count)
        return channels


def read_summary(storage: Storage, source: Path) -> bool:
    """Fill `storage` from the summary. False, with nothing done, if that cannot be relied on."""
    with source.open("rb") as stream:
        data = _summary_bytes(stream)
    found = records.walk(data)
    described, counts = ChannelRecords(), None
    chunks: list[Stretch] = []
    channel_sets: dict[frozenset[int], frozenset[int]] = {}
    try:
        for opcode, start, end in found.others:
            fields = records.Fields(data[start:end])
            described.add(opcode, fields)
            if opcode == records.STATISTICS:
                fields.numbers("QHIIIIQQ")
                counts = fields.by_channel() or None
            elif opcode == records.CHUNK_INDEX:
                chunks.append(_chunk(storage, source, fields, channel_sets))
    except struct.error:
        return False
    channels = described.channels(counts)
    size_bytes = source.stat().st_size
    if (
        found.end != len(data)
        or not (chunks and channels)
        or described.lacks_schemas()
        or not all(used <= channels.keys() for used in channel_sets)
        or any(chunk.end + chunk.index_bytes > size_bytes for chunk in chunks)
    ):
        return False
    storage.channels = channels
    chunks.sort(key=lambda chunk: chunk.start)
    storage.pieces = list(grouped(chunks))
    return True


def _summary_bytes(stream: BinaryIO) -> bytes:
    footer_start = stream.seek(0, 2) - _FOOTER.size
    if footer_start < 0:
        return b""
    stream.seek(footer_start)
    footer = stream.read()[: _FOOTER.size]
    opcode, _, start, _, crc, magic = _FOOTER.unpack(footer)
    if (opcode, magic) != (records.FOOTER, records.MAGIC):
        return b""
    if not max(0, footer_start - MAX_CHUNK_BYTES) < start <= footer_start:
        return b""
    stream.seek(start)
    data = stream.read(footer_start - start)
    return data if crc in (0, zlib.crc32(footer[:-_AFTER_CHECKED_BYTES], zlib.crc32(data))) else b""


def _chunk(
    storage: Storage,
    source: Path,
    fields: records.Fields,
    channel_sets: dict[frozenset[int], frozenset[int]],
) -> Stretch:
    earliest_ns, latest_ns, start, length = fields.numbers("qqQQ")
    channels = frozenset(fields.by_channel())
    channels = channel_sets.setdefault(channels, channels)
    (index_bytes,) = fields.numbers("Q")
    extent = (start, start + length, earliest_ns, latest_ns)
    compressed = bool(fields.text())
    return Stretch(
        storage, source, *extent, channels, index_bytes=index_bytes, compressed=compressed
    )
