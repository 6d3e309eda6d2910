"""The records of an MCAP file (https://mcap.dev/spec), located without an object for each."""

from __future__ import annotations

import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Ints, Mask
from navmetrics_ros.messages.layouts import gather
from navmetrics_ros.sources.bags.blocks import EMPTY, Block

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, CHUNK_INDEX = range(2, 9)
STATISTICS, DATA_END = 11, 15
PREFIX = struct.Struct("<BQ")
"""Every record starts with its opcode and the length of the rest."""
MESSAGE_HEAD = np.dtype(
    [
        ("opcode", "u1"),
        ("length", "<i8"),
        ("channel", "<u2"),
        ("sequence", "<u4"),
        ("log_time", "<i8"),
        ("publish_time", "<i8"),
    ]
)
_MIN_MESSAGE_LENGTH = MESSAGE_HEAD.itemsize - PREFIX.size
_INDEX_HEAD = struct.Struct("<BQHI")


@dataclass(frozen=True)
class Walk:
    """The whole records at the start of a buffer."""

    messages: Ints
    """The offset of each message record."""
    others: list[tuple[int, int, int]]
    """The opcode of each other record, with the start and end of its content."""
    end: int


def walk(data: bytes, *, stop_at: Collection[int] = ()) -> Walk:
    """Follow records until one is incomplete or invalid, or has an opcode in `stop_at`."""
    messages: list[int] = []
    others = []
    unpack, note, size, at = PREFIX.unpack_from, messages.append, len(data), 0
    last_start = size - PREFIX.size
    while at <= last_start:
        opcode, length = unpack(data, at)
        end = at + 9 + length
        if end > size:
            break
        if opcode == MESSAGE and length >= _MIN_MESSAGE_LENGTH:
            note(at)
        elif not is_plausible(opcode, length) or opcode in stop_at:
            break
        else:
            others.append((opcode, at + PREFIX.size, end))
        at = end
    return Walk(np.array(messages, np.int64), others, at)


def is_plausible(opcode: int, length: int) -> bool:
    """Whether a record could start so. Opcodes from 0x80 are for private use."""
    if opcode == MESSAGE:
        return length >= _MIN_MESSAGE_LENGTH
    return 0 < opcode <= DATA_END or opcode >= 0x80


def messages_at(data: bytes, offsets: Ints) -> Block:
    """The messages whose records start at these offsets."""
    if not len(offsets):
        return EMPTY
    width = MESSAGE_HEAD.itemsize
    heads = gather(data, offsets, "|u1", width).view(MESSAGE_HEAD)[:, 0]
    sizes = np.where(heads["opcode"] == MESSAGE, heads["length"] - _MIN_MESSAGE_LENGTH, -1)
    channels, times_ns = heads["channel"].astype(np.int64), heads["log_time"].astype(np.int64)
    return Block(channels, times_ns, offsets + width, sizes, data)


@dataclass(frozen=True, eq=False)
class Index:
    """What message index records say, in order of offset."""

    channels: Ints
    times_ns: Ints
    offsets: Ints


def read_indexes(indexes: Sequence[bytes], bases: Sequence[int]) -> Index | None:
    """Join the index records of chunks whose contents start at `bases`. None if any is broken."""
    tables, owners = [], []
    for index, base in zip(indexes, bases, strict=True):
        at = 0
        while at + _INDEX_HEAD.size <= len(index):
            opcode, length, channel, table_bytes = _INDEX_HEAD.unpack_from(index, at)
            start, at = at + _INDEX_HEAD.size, at + PREFIX.size + length
            if opcode != MESSAGE_INDEX or table_bytes % 16 or start + table_bytes > at:
                return None
            tables.append(index[start : start + table_bytes])
            owners.append((channel, base, table_bytes // 16))
        if at != len(index):
            return None
    if not any(tables):
        return None
    times_ns, offsets = np.frombuffer(b"".join(tables), "<i8").reshape(-1, 2).T
    channels, starts, counts = np.array(owners, np.int64).T
    offsets = offsets + np.repeat(starts, counts)
    order = np.argsort(offsets, kind="stable")
    return Index(np.repeat(channels, counts)[order], times_ns[order], offsets[order])


def indexed_messages(data: bytes, index_records: bytes) -> Block | None:
    """All messages of a chunk, by its message index records; None if the two disagree."""
    index = read_indexes([index_records], [0])
    if index is None or index.offsets[0] < 0:
        return None
    if index.offsets[-1] > len(data) - MESSAGE_HEAD.itemsize:
        return None
    limits = np.append(index.offsets[1:], len(data))
    return checked_messages(data, index.offsets, limits, index.channels, index.times_ns)


def checked_messages(
    data: bytes, offsets: Ints, limits: Ints, channels: Ints, times_ns: Ints
) -> Block | None:
    """The messages at these offsets, if each ends by its limit and is the one expected."""
    block = messages_at(data, offsets)
    fits = (block.sizes >= 0) & (block.sizes <= limits - block.starts)
    expected = (block.channels == channels) & (block.times_ns == times_ns)
    return block if np.all(fits & expected) else None


def is_among(channels: Ints, wanted: Collection[int]) -> Mask:
    """Like np.isin, but quick on few values: channel ids have 16 bits."""
    table = np.zeros(2**16, np.bool_)
    table[list(wanted)] = True
    return table[channels]


class Fields:
    """Reads the fields of a record in turn. Raises struct.error past its end."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self.position = 0

    def numbers(self, layout: str) -> tuple[int, ...]:
        """Integers, named by the letters of the struct module."""
        values = struct.unpack_from("<" + layout, self._content, self.position)
        self.position += struct.calcsize("<" + layout)
        return values

    def blob(self) -> bytes:
        """Bytes that follow their length."""
        (size,) = self.numbers("I")
        (value,) = struct.unpack_from(f"{size}s", self._content, self.position)
        self.position += size
        return bytes(value)

    def text(self) -> str:
        """A string."""
        return self.blob().decode(errors="replace")

    def by_channel(self) -> dict[int, int]:
        """A map from channel id to a count or an offset."""
        return dict(struct.iter_unpack("<HQ", self.blob()))
