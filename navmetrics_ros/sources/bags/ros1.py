"""Reads ROS 1 bags through rosbags, chunk by chunk so that file order is kept."""

from __future__ import annotations

import io
import struct
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rosbags.rosbag1.reader import Chunk, Header, Reader, ReaderError, RecordType, read_uint32

from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.sources.bags.blocks import EMPTY, Block
from navmetrics_ros.sources.bags.storage import (
    MAX_CHUNK_BYTES,
    Piece,
    Storage,
    StoredChannel,
    UnreadableFileError,
    check_size,
)

# What rosbags and the decompressors behind it raise on damaged input.
_DAMAGE = (
    ReaderError,
    AssertionError,
    ValueError,
    LookupError,
    RuntimeError,
    struct.error,
    MemoryError,
)


def survey(storage: Storage, source: Path) -> None:
    """Fill `storage` from the bag's index."""
    entries = defaultdict(list)
    try:
        with Reader(source) as reader:
            for connection in reader.connections:
                storage.channels[connection.id] = StoredChannel(
                    connection.topic,
                    connection.msgtype,
                    "ros1",
                    connection.msgdef.data,
                    connection.msgcount,
                )
                for time_ns, position, offset in reader.indexes[connection.id]:
                    entries[position].append((offset, connection.id, time_ns))
            chunks = dict(reader.chunks)
    except _DAMAGE as error:
        raise UnreadableFileError(
            f"The ROS 1 bag {storage.path} is cut off, damaged or encrypted "
            f"({str(error).rstrip('.')}). Mend a copy with `rosbag reindex`."
        ) from error
    for position in sorted(entries):
        offsets, channels, times_ns = np.array(sorted(entries[position]), np.int64).T
        chunk = _Chunk(storage, source, position, chunks[position], offsets, channels, times_ns)
        storage.pieces.append(Piece(int(times_ns.min()), int(times_ns.max()), chunk.load))


@dataclass(frozen=True, eq=False)
class _Chunk:
    storage: Storage
    source: Path
    position: int
    stored: Chunk
    offsets: Ints
    channels: Ints
    times_ns: Ints

    def load(self, wanted: Collection[int]) -> Block:
        rows = np.flatnonzero(np.isin(self.channels, list(wanted)))
        if not len(rows):
            return EMPTY
        with self.source.open("rb") as stream:
            stream.seek(self.position)
            size_bytes = max(Header.read(stream).get_uint32("size"), self.stored.datasize)
            check_size(self.storage.path, "chunk", size_bytes, MAX_CHUNK_BYTES)
            stream.seek(self.stored.datapos)
            data = stream.read(self.stored.datasize)
        try:
            records = io.BytesIO(self.stored.decompressor(data))
            messages = [_message_at(records, offset) for offset in self.offsets[rows].tolist()]
        except (*_DAMAGE, OSError):
            self.storage.report_lost(int(self.times_ns.min()), int(self.times_ns.max()))
            return EMPTY
        return Block.pack(self.channels[rows], self.times_ns[rows], messages)


def _message_at(records: io.BytesIO, offset: int) -> bytes:
    """A connection's first index entry may point at its connection record."""
    records.seek(offset)
    while Header.read(records).get_uint8("op") != RecordType.MSGDATA:
        records.seek(read_uint32(records), io.SEEK_CUR)
    return records.read(read_uint32(records))
