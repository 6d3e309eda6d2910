"""Reads rosbag2's sqlite3 storage, with SQLite packing many rows into one."""

from __future__ import annotations

import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from navmetrics_ros.bags.blocks import EMPTY, Block
from navmetrics_ros.bags.storage import (
    MAX_MESSAGE_BYTES,
    PIECE_BYTES,
    Piece,
    Storage,
    StoredChannel,
    check_size,
)
from navmetrics_ros.errors import NavmetricsError

MAGIC = b"SQLite format 3\0"
JOURNAL_SUFFIXES = ("-wal", "-journal")
_MAX_PIECE_ROWS = 32768
_MAX_ID = 2**62

_SURVEY = """
SELECT min(timestamp), max(timestamp), total(length(data)), group_concat(topic_id)
FROM messages NOT INDEXED WHERE id BETWEEN ? AND ?
"""
_PACKED = """
SELECT group_concat(timestamp - ?), group_concat(length(data) << 16 | topic_id),
    CAST(group_concat(data, '') AS BLOB)
"""
_PLAIN = "SELECT topic_id, timestamp, CAST(data AS BLOB) "
_ROWS = "FROM messages NOT INDEXED WHERE id BETWEEN ? AND ? AND topic_id IN ({})"


def journals(path: Path) -> list[Path]:
    """The files beside a database that hold changes not yet settled in it."""
    beside = (path.with_name(path.name + suffix) for suffix in JOURNAL_SUFFIXES)
    return [file for file in beside if file.is_file() and file.stat().st_size]


def settle(source: Path, copy: Path) -> None:
    """Copy a database and apply its journal, which SQLite cannot do without writing."""
    for file in (source, *journals(source)):
        shutil.copyfile(file, copy.with_name(copy.name + file.name.removeprefix(source.name)))
    with closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA journal_mode = DELETE")


def survey(storage: Storage, source: Path) -> None:
    """Fill `storage` from one pass over the rows, which leaves large blobs unread."""
    with closing(_connect(source)) as database:
        topics = _topics(storage.path, database)
        counts = _survey_rows(storage, source, database)
    storage.channels = {n: StoredChannel(*topic, counts[n]) for n, topic in topics.items()}


def _connect(source: Path) -> sqlite3.Connection:
    # An immutable database gets no lock, -shm or -wal file.
    database = sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
    database.text_factory = lambda text: text.decode(errors="replace")
    # This lets SQLite open a file that is shorter than its header says.
    database.execute("PRAGMA writable_schema = ON")
    return database


def _topics(path: Path, database: sqlite3.Connection) -> dict[int, tuple[str, str, str, str]]:
    kinds = "SELECT name FROM sqlite_master WHERE type = 'table'"
    tables = {name for (name,) in database.execute(kinds)}
    if not {"topics", "messages"} <= tables:
        raise NavmetricsError(
            f"{path} is a SQLite database without a bag's tables, topics and messages. "
            "Check that it is the right file."
        )
    definitions = {}
    if "message_definitions" in tables:
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = {kind: str(text) for kind, text in database.execute(query) if text}
    rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
    return {
        number: (str(name), str(kind), str(serialization), definitions.get(kind, ""))
        for number, name, kind, serialization in rows
    }


def _survey_rows(storage: Storage, source: Path, database: sqlite3.Connection) -> Counter[int]:
    """Cut the table into pieces by id. A range that is too big or damaged is halved."""
    counts: Counter[int] = Counter()
    rows, lost = 1024, False
    first = _next_id(database, -_MAX_ID)
    while first is not None:
        last = first + rows - 1
        found = _survey_range(database, first, last)
        if rows > 1 and (found is None or found[2] > 2 * PIECE_BYTES):
            rows //= 2
            continue
        if found is None:
            lost = True
        else:
            earliest_ns, latest_ns, size_bytes, topic_counts = found
            if lost:
                before_ns = storage.pieces[-1].latest_ns if storage.pieces else earliest_ns
                storage.report_lost(before_ns, earliest_ns)
            counts.update(topic_counts)
            stretch = _Rows(storage, source, first, last, earliest_ns, latest_ns, size_bytes)
            storage.pieces.append(Piece(earliest_ns, latest_ns, stretch.load))
            rows = max(1, min(2 * rows, rows * PIECE_BYTES // (size_bytes + 1), _MAX_PIECE_ROWS))
            lost = False
        try:
            first = _next_id(database, last + 1)
        except sqlite3.DatabaseError:
            first, lost = _next_readable_id(database, last + 1), True
    if lost or _is_short(source):
        storage.report_cut()
    return counts


def _survey_range(
    database: sqlite3.Connection, first: int, last: int
) -> tuple[int, int, int, dict[int, int]] | None:
    """Earliest and latest log time, bytes, and messages by topic; None if the range is damaged."""
    try:
        earliest, latest, size, topics = database.execute(_SURVEY, (first, last)).fetchone()
    except sqlite3.DatabaseError:
        return None
    if not isinstance(earliest, int) or not isinstance(latest, int) or topics is None:
        return None
    numbers, counts = np.unique(_integers(topics), return_counts=True)
    return earliest, latest, int(size), dict(zip(numbers.tolist(), counts.tolist(), strict=True))


def _next_id(database: sqlite3.Connection, start: int) -> int | None:
    row = database.execute("SELECT id FROM messages WHERE id >= ? LIMIT 1", (start,)).fetchone()
    return max(int(row[0]), start) if row else None


def _next_readable_id(database: sqlite3.Connection, start: int) -> int | None:
    """The first row past a damaged page, sought in steps that grow by a sixteenth."""
    step = 1
    while step < _MAX_ID:
        try:
            return _next_id(database, start + step)
        except sqlite3.DatabaseError:
            step += 1 + step // 16
    return None


def _is_short(source: Path) -> bool:
    """Whether the file has fewer pages than its header says."""
    with source.open("rb") as stream:
        page_bytes, pages = struct.unpack(">16xH10xI", stream.read(32))
    return bool(source.stat().st_size < pages * (65536 if page_bytes == 1 else page_bytes))


def _integers(text: str) -> Any:
    return np.fromstring(text, np.int64, sep=",")


@dataclass(frozen=True, slots=True)
class _Rows:
    """The rows with ids from `first` to `last`."""

    storage: Storage
    source: Path
    first: int
    last: int
    earliest_ns: int
    latest_ns: int
    size_bytes: int

    def load(self, wanted: Collection[int]) -> Block:
        rows = _ROWS.format(",".join(map(str, wanted)))
        try:
            with closing(_connect(self.source)) as database:
                if self.size_bytes > MAX_MESSAGE_BYTES:
                    query = f"SELECT total(length(data)) {rows}"
                    (size,) = database.execute(query, (self.first, self.last)).fetchone()
                    check_size(self.storage.path, "message", int(size), MAX_MESSAGE_BYTES)
                block = self._packed(database, rows) if max(wanted) < 2**16 else None
                return self._plain(database, rows) if block is None else block
        except sqlite3.DatabaseError:
            self.storage.report_lost(self.earliest_ns, self.latest_ns)
            return EMPTY

    def _packed(self, database: sqlite3.Connection, rows: str) -> Block | None:
        """None where SQLite does not join blobs faithfully: old releases stop at a zero byte."""
        arguments = (self.earliest_ns, self.first, self.last)
        times, tags, buffer = database.execute(_PACKED + rows, arguments).fetchone()
        if tags is None:
            return EMPTY
        sizes, channels = np.divmod(_integers(tags), 2**16)
        times_ns = _integers(times) + self.earliest_ns
        if buffer is None or len(buffer) != sizes.sum() or len(times_ns) != len(sizes):
            return None
        return Block(channels, times_ns, np.cumsum(sizes) - sizes, sizes, buffer)

    def _plain(self, database: sqlite3.Connection, rows: str) -> Block:
        found = database.execute(_PLAIN + rows, (self.first, self.last)).fetchall()
        sound = [row for row in found if isinstance(row[1], int) and row[2] is not None]
        if len(sound) < len(found):
            self.storage.report_lost(self.earliest_ns, self.latest_ns)
        return Block.pack(*zip(*sound, strict=True)) if sound else EMPTY
