"""Picks small messages from between large ones, such as images, without reading those."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.sources.bags.blocks import EMPTY, Block, gather
from navmetrics_ros.sources.bags.mcap import records
from navmetrics_ros.sources.bags.mcap.chunks import Stretch, read_chunk_head
from navmetrics_ros.sources.bags.storage import BATCH_BYTES, Piece

_GROUP_BYTES = 16 * 2**20
_GROUP_INDEX_BYTES = 32 * 2**10
"""About 2,000 messages, which is enough to pay for the fixed cost of a piece."""
_SKIP_BYTES = 16 * 2**10


def grouped(chunks: Iterable[Stretch]) -> Iterator[Piece]:
    """The chunks as pieces: a batch that is one read, or more if they hold few messages."""
    group: list[Stretch] = []
    index_bytes = 0
    for chunk in chunks:
        index_bytes += chunk.index_bytes
        most_bytes = BATCH_BYTES if index_bytes > _GROUP_INDEX_BYTES else _GROUP_BYTES
        if group and (
            not (_can_be_picked(chunk) and _can_be_picked(group[0]))
            or chunk.end - group[0].start > most_bytes
        ):
            yield _piece(group)
            group, index_bytes = [], chunk.index_bytes
        group.append(chunk)
    if group:
        yield _piece(group)


def _can_be_picked(chunk: Stretch) -> bool:
    return bool(chunk.channels and chunk.index_bytes) and not chunk.compressed


def _piece(chunks: list[Stretch]) -> Piece:
    if len(chunks) == 1:
        return chunks[0].piece()
    earliest_ns = min(chunk.earliest_ns for chunk in chunks)
    return Piece(earliest_ns, max(chunk.latest_ns for chunk in chunks), _Group(chunks).load)


@dataclass(frozen=True, slots=True)
class _Group:
    """Uncompressed chunks that have message indexes."""

    chunks: list[Stretch]

    def load(self, wanted: Collection[int]) -> Block:
        chunks = [chunk for chunk in self.chunks if not chunk.channels.isdisjoint(wanted)]
        if not chunks:
            return EMPTY
        with chunks[0].source.open("rb", buffering=0) as stream:
            entries = _entries(stream, chunks)
            block = None if entries is None else _pick(stream, *entries, wanted)
        if block is None:
            return Block.join([chunk.load(wanted).trimmed() for chunk in chunks])
        return block


def _entries(stream: BinaryIO, chunks: list[Stretch]) -> tuple[records.Index, Ints] | None:
    """All messages by position in the file, each with the furthest that its record may reach.

    None if the chunks must be read whole: they have checksums to verify, or are damaged.
    """
    indexes, bases, ends = [], [], []
    for chunk in chunks:
        head = read_chunk_head(stream, chunk.start)
        if head is None or head.crc or head.compression or head.end != chunk.end:
            return None
        stream.seek(chunk.end)
        indexes.append(stream.read(chunk.index_bytes))
        bases.append(head.start)
        ends.append(head.end)
    index = records.read_indexes(indexes, bases)
    if index is None or index.offsets[0] < bases[0] or index.offsets[-1] >= ends[-1]:
        return None
    chunk_ends = np.array(ends)[np.searchsorted(ends, index.offsets, side="right")]
    return index, np.minimum(np.append(index.offsets[1:], ends[-1]), chunk_ends)


def _pick(
    stream: BinaryIO, index: records.Index, limits: Ints, wanted: Collection[int]
) -> Block | None:
    """The wanted messages, or None if they are not as the index says."""

    def read(start: int, end: int) -> bytes:
        stream.seek(start)
        return stream.read(end - start)

    rows = np.flatnonzero(records.is_among(index.channels, wanted))
    offsets, ends = index.offsets[rows], limits[rows]
    if not len(rows) or np.any(ends - offsets < records.MESSAGE_HEAD.itemsize):
        return None
    is_dense = 2 * (ends - offsets).sum() > ends[-1] - offsets[0]
    gap_bytes = _GROUP_BYTES if is_dense else _SKIP_BYTES
    # The next record's opcode is read too: where it is zero, damage may reach into this one.
    data, starts = gather(offsets, ends + 1, read, gap_bytes=gap_bytes)
    ends = starts + ends - offsets
    if ends[-1] >= len(data) or not np.frombuffer(data, np.uint8)[ends].all():
        return None
    return records.checked_messages(data, starts, ends, index.channels[rows], index.times_ns[rows])
