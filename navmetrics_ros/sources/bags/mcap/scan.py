"""Surveys an MCAP file that has no usable summary: unchunked, unindexed, cut off or damaged."""

from __future__ import annotations

import contextlib
import re
import struct
from collections import Counter
from pathlib import Path
from typing import BinaryIO

import numpy as np

from navmetrics_ros.sources.bags.mcap import records
from navmetrics_ros.sources.bags.mcap.chunks import Stretch, read_chunk, read_chunk_head
from navmetrics_ros.sources.bags.mcap.summary import ChannelRecords
from navmetrics_ros.sources.bags.storage import MAX_CHUNK_BYTES, PIECE_BYTES, Storage, check_size

_CHUNK_START = re.compile(rb"\x06(?=.{4}\0{4}.{28}(?:\x04\0{3}zstd|\x03\0{3}lz4|\0{4}))", re.DOTALL)
_CHUNK_START_BYTES = 45
_STOPS = (records.CHUNK, records.DATA_END, records.FOOTER)


def scan(storage: Storage, source: Path) -> None:
    """Fill `storage` by reading the whole file."""
    with source.open("rb") as stream:
        _Scan(storage, source, stream).run()


class _Scan:
    def __init__(self, storage: Storage, source: Path, stream: BinaryIO) -> None:
        self._storage, self._source, self._stream = storage, source, stream
        self._described = ChannelRecords()
        self._counts: Counter[int] = Counter()
        self._end = self._end_of_data()
        self._closed = self._read(self._end - len(records.MAGIC), self._end) == records.MAGIC

    def run(self) -> None:
        at: int | None = len(records.MAGIC)
        while at is not None:
            at = self._step(at)
        self._storage.channels = self._described.channels(self._counts)
        if not self._counts.keys() <= self._storage.channels.keys():
            self._storage.report("has lost the names of some topics, which cannot be read")

    def _step(self, at: int) -> int | None:
        """Survey what starts at `at`, and return where to go on."""
        prefix = self._read(at, at + records.PREFIX.size)
        if len(prefix) < records.PREFIX.size:
            self._storage.report_cut()
            return None
        opcode, length = records.PREFIX.unpack(prefix)
        end: int = at + records.PREFIX.size + length
        if (opcode, length) in ((records.DATA_END, 4), (records.FOOTER, 20)):
            return None
        if opcode == records.CHUNK:
            return self._chunk(at) or self._recover(at)
        if opcode in _STOPS or not records.is_plausible(opcode, length) or end > self._end:
            return self._recover(at)
        if opcode in (records.SCHEMA, records.CHANNEL, records.MESSAGE):
            return self._loose_records(at, end)
        return end

    def _chunk(self, at: int) -> int | None:
        head = read_chunk_head(self._stream, at)
        if head is None:
            return None
        data, whole = read_chunk(self._storage.path, self._stream, head, self._end)
        found = records.walk(data)
        if head.end <= self._end and not (whole and found.end == len(data)):
            self._storage.report_hole(f"at byte {at:,}")
        else:
            self._note(data, found, at, head.end if whole else self._end, chunked=True)
        return head.end

    def _loose_records(self, at: int, first_end: int) -> int:
        check_size(self._storage.path, "message", first_end - at, MAX_CHUNK_BYTES)
        data = self._read(at, max(first_end, at + PIECE_BYTES))
        found = records.walk(data, stop_at=_STOPS)
        following = self._read(at + found.end, at + found.end + 1)
        if following == b"\0" and len(found.messages):
            # The zeros may begin inside the last message.
            found = records.Walk(found.messages[:-1], found.others, found.end)
        end = at + found.end
        if len(found.messages):
            last = records.messages_at(data, found.messages[-1:])
            end = at + int(last.starts[0] + last.sizes[0])
        self._note(data, found, at, end, chunked=False)
        return at + found.end

    def _note(
        self, data: bytes, found: records.Walk, start: int, end: int, *, chunked: bool
    ) -> None:
        for opcode, first, last in found.others:
            with contextlib.suppress(struct.error):
                self._described.add(opcode, records.Fields(data[first:last]))
        block = records.messages_at(data, found.messages)
        if len(block):
            channels, counts = np.unique(block.channels, return_counts=True)
            self._counts.update(dict(zip(channels.tolist(), counts.tolist(), strict=True)))
            span_ns = int(block.times_ns.min()), int(block.times_ns.max())
            used = frozenset(channels.tolist())
            stretch = Stretch(self._storage, self._source, start, end, *span_ns, used, chunked)
            self._storage.pieces.append(stretch.piece())

    def _recover(self, at: int) -> int | None:
        """Report damage at `at`, and find the next chunk after it."""
        for start in range(at + 1, self._end, PIECE_BYTES):
            window = self._read(start, start + PIECE_BYTES + _CHUNK_START_BYTES)
            for match in _CHUNK_START.finditer(window):
                if read_chunk_head(self._stream, start + match.start()):
                    self._storage.report_hole(f"at byte {at:,}")
                    return start + match.start()
        if self._closed:
            self._storage.report(f"cannot be read past byte {at:,} of {self._end:,}")
        else:
            self._storage.report_cut()
        return None

    def _read(self, start: int, end: int) -> bytes:
        self._stream.seek(max(0, start))
        return self._stream.read(max(0, min(end, self._end) - start))

    def _end_of_data(self) -> int:
        """The file's size, less the zeros that a power cut leaves at its end."""
        end = self._stream.seek(0, 2)
        while end:
            start = self._stream.seek(max(0, end - PIECE_BYTES))
            if kept := len(self._stream.read(end - start).rstrip(b"\0")):
                return start + kept
            end = start
        return 0
