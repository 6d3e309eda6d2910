"""Surveys a file of rosbag2's sqlite3 storage."""

from __future__ import annotations

import shutil
import sqlite3
import struct
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.sources.bags.sqlite.rows import Rows, connect
from navmetrics_ros.sources.bags.storage import PIECE_BYTES, Piece, Storage, StoredChannel

MAGIC = b"SQLite format 3\0"
JOURNAL_SUFFIXES = ("-wal", "-journal")
_HEADER = struct.Struct(">16xH10xI")
_MAX_PIECE_ROWS = 32768
_MAX_ID = 2**62
_SURVEY = """
SELECT count(*), min(timestamp), max(timestamp), total(length(data)), group_concat(topic_id)
FROM messages NOT INDEXED WHERE id BETWEEN ? AND ?
"""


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
    with closing(connect(source)) as database:
        topics = _topics(storage.path, database)
        ranges = _Survey(storage, source, database).run()
    counts: Counter[int] = Counter()
    for rows in ranges:
        counts.update(rows.counts)
        storage.pieces.append(Piece(rows.earliest_ns, rows.latest_ns, rows.load))
    storage.channels = {n: StoredChannel(*topic, counts[n]) for n, topic in topics.items()}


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


class _Survey:
    """Cuts the table into ranges of ids. One that is too big or damaged is halved."""

    def __init__(self, storage: Storage, source: Path, database: sqlite3.Connection) -> None:
        self._storage, self._source, self._database = storage, source, database
        self._ranges: list[Rows] = []
        self._in_damage = False
        with source.open("rb") as stream:
            page_bytes, self._pages = _HEADER.unpack(stream.read(_HEADER.size))
        self._page_bytes: int = 65536 if page_bytes == 1 else page_bytes

    def run(self) -> list[Rows]:
        count, first = 1024, self._next_id(0)
        while first is not None:
            rows = self._range(first, first + count - 1)
            if count > 1 and (rows is None or rows.size_bytes > 2 * PIECE_BYTES):
                count //= 2
            elif rows is None:
                self._meet_damage()
                first = self._next_id(first + 1)
            else:
                self._add(rows)
                fitting = count * PIECE_BYTES // (rows.size_bytes + 1)
                count = max(1, min(2 * count, fitting, _MAX_PIECE_ROWS))
                first = self._next_id(rows.last + 1)
        if self._source.stat().st_size < self._pages * self._page_bytes:
            self._meet_damage()
        if self._in_damage:
            self._storage.report_cut()
        return self._ranges

    def _range(self, first: int, last: int) -> Rows | None:
        """None if the range is damaged. Zeroed rows read as NULL, with no error."""
        try:
            found = self._database.execute(_SURVEY, (first, last)).fetchone()
            count, earliest_ns, latest_ns, size_bytes, topics = found
            topics = np.fromstring(topics or "", np.int64, sep=",")
        except (sqlite3.DatabaseError, ValueError):
            return None
        if len(topics) != count or not isinstance(latest_ns, int):
            return None
        counts = dict(np.transpose(np.unique(topics, return_counts=True)).tolist())
        extent = (first, last, int(earliest_ns), latest_ns, int(size_bytes))
        return Rows(self._storage, self._source, *extent, counts)

    def _add(self, rows: Rows) -> None:
        if self._in_damage:
            before_ns = self._ranges[-1].latest_ns if self._ranges else rows.earliest_ns
            self._storage.report_lost(before_ns, rows.earliest_ns)
        self._in_damage = False
        self._ranges.append(rows)

    def _next_id(self, start: int) -> int | None:
        """The first id from `start` on. Damage is skipped in steps that grow by a sixteenth."""
        skip = 0
        while skip < _MAX_ID:
            with suppress(sqlite3.DatabaseError):
                query = "SELECT id FROM messages WHERE id >= ? LIMIT 1"
                row = self._database.execute(query, (start + skip,)).fetchone()
                if row is None:
                    return None
                if start + skip <= row[0] < _MAX_ID:
                    return int(row[0])
            self._meet_damage()
            skip += 1 + skip // 16
        return None

    def _meet_damage(self) -> None:
        """Give up the last page of rows, as SQLite reads the lost part of a page as zeros."""
        if self._in_damage:
            return
        self._in_damage = True
        # A large message keeps only about an eighth of a page beside the other rows.
        query = "SELECT id, min(length(data), ?) FROM messages WHERE id BETWEEN ? AND ?"
        doubtful_bytes = self._page_bytes
        while self._ranges and doubtful_bytes > 0:
            rows = self._ranges.pop()
            arguments = (self._page_bytes // 8, rows.first, rows.last)
            sizes = self._database.execute(query, arguments).fetchall()
            while sizes and doubtful_bytes > 0:
                doubtful_bytes -= (sizes.pop()[1] or 0) + 1
            if sizes and (rest := self._range(rows.first, sizes[-1][0])):
                self._ranges.append(rest)
