"""Reads one stretch of an MCAP file: a chunk, or records that lie outside any."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from navmetrics_ros.sources.bags.blocks import EMPTY, Block
from navmetrics_ros.sources.bags.compression import unpack_chunk
from navmetrics_ros.sources.bags.mcap import records
from navmetrics_ros.sources.bags.storage import MAX_CHUNK_BYTES, Piece, Storage, check_size

_MAX_HEAD_BYTES = 128


@dataclass(frozen=True, slots=True)
class ChunkHead:
    """What a chunk record says before its content."""

    size_bytes: int
    crc: int
    compression: str
    start: int
    end: int


def read_chunk_head(stream: BinaryIO, start: int) -> ChunkHead | None:
    """The head of the chunk at `start`, or None if there is no sound one."""
    stream.seek(start)
    fields = records.Fields(stream.read(_MAX_HEAD_BYTES))
    try:
        opcode, length, _, _, size_bytes, crc = fields.numbers("BQQQQI")
        compression = fields.text()
        (stored_bytes,) = fields.numbers("Q")
    except struct.error:
        return None
    if opcode != records.CHUNK or fields.position + stored_bytes != records.PREFIX.size + length:
        return None
    if not compression and size_bytes != stored_bytes:
        return None
    content = start + fields.position
    return ChunkHead(size_bytes, crc, compression, content, content + stored_bytes)


def read_chunk(path: Path, stream: BinaryIO, head: ChunkHead, data_end: int) -> tuple[bytes, bool]:
    """A chunk's records, and whether they are all there.

    A chunk that runs past `data_end`, where the file was cut, gives those before the cut. One
    that fails its checksum gives none, since any of them could be wrong.
    """
    check_size(path, "chunk", max(head.size_bytes, head.end - head.start), MAX_CHUNK_BYTES)

    def content(end: int) -> bytes:
        stream.seek(head.start)
        data = stream.read(max(0, end - head.start))
        if head.compression:
            return unpack_chunk(path, data, head.compression, head.size_bytes)
        return data

    if head.end <= data_end or head.crc:
        data = content(head.end)
        if len(data) == head.size_bytes and (not head.crc or head.crc == zlib.crc32(data)):
            return data, True
    return content(data_end) if head.end > data_end else b"", False


@dataclass(frozen=True, slots=True)
class Stretch:
    """Bytes `start` to `end` of a file."""

    storage: Storage
    source: Path
    start: int
    end: int
    earliest_ns: int
    latest_ns: int
    channels: frozenset[int]
    """The ids of the channels within; empty if they are not known."""
    chunked: bool = True
    index_bytes: int = 0
    """The size of the message index records that follow."""
    compressed: bool = False

    def piece(self) -> Piece:
        """This stretch as the format-free reader sees it."""
        return Piece(self.earliest_ns, self.latest_ns, self.load)

    def load(self, wanted: Collection[int]) -> Block:
        """The messages of the channels with these ids."""
        if self.channels and self.channels.isdisjoint(wanted):
            return EMPTY
        with self.source.open("rb", buffering=0) as stream:
            block = self._read(stream)
        return block.take(records.is_among(block.channels, wanted))

    def _read(self, stream: BinaryIO) -> Block:
        if not self.chunked:
            stream.seek(self.start)
            data = stream.read(self.end - self.start)
            return records.messages_at(data, records.walk(data).messages)
        head = read_chunk_head(stream, self.start)
        data, whole = (
            read_chunk(self.storage.path, stream, head, self.end) if head else (b"", False)
        )
        stream.seek(self.end)
        index = stream.read(self.index_bytes)
        block = records.indexed_messages(data, index)
        if block is not None:
            return block
        was_cut = head is not None and head.end > self.end
        unchecked = head is not None and not (head.crc or head.compression)
        may_end_in_zeros = unchecked and index.startswith(b"\0")
        found = records.walk(data)
        if was_cut or (whole and found.end == len(data) and not may_end_in_zeros):
            return records.messages_at(data, found.messages)
        self.storage.report_lost(self.earliest_ns, self.latest_ns)
        # The damage may begin inside the last record that could be followed.
        return records.messages_at(data, found.messages[:-1])
