"""Reads a range of rosbag2's messages table."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from navmetrics_ros.sources.bags.blocks import EMPTY, Block
from navmetrics_ros.sources.bags.storage import MAX_MESSAGE_BYTES, Storage, check_size

_SELECT = """
SELECT topic_id, timestamp, CAST(coalesce(data, '') AS BLOB)
FROM messages NOT INDEXED WHERE id BETWEEN ? AND ? AND topic_id IN ({})
"""


def connect(source: Path) -> sqlite3.Connection:
    """Open a database as immutable, which takes no lock and makes no -shm or -wal file."""
    database = sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
    database.text_factory = lambda text: text.decode(errors="replace")
    # This lets SQLite open a file that is shorter than its header says.
    database.execute("PRAGMA writable_schema = ON")
    # Rows are read once, in order, so a larger cache would only cost memory and time.
    database.execute("PRAGMA cache_size = 32")
    return database


@dataclass(frozen=True, slots=True)
class Rows:
    """The rows with ids from `first` to `last`."""

    storage: Storage
    source: Path
    first: int
    last: int
    earliest_ns: int
    latest_ns: int
    size_bytes: int
    counts: dict[int, int]
    """The number of rows of each topic."""

    def load(self, wanted: Collection[int]) -> Block:
        """The messages of the topics with these ids. No other blob is read."""
        topics = [topic for topic in self.counts if topic in wanted]
        if not topics:
            return EMPTY
        if self.first == self.last:
            check_size(self.storage.path, "message", self.size_bytes, MAX_MESSAGE_BYTES)
        with closing(connect(self.source)) as database:
            return self._read(database, topics, self.first, self.last)

    def _read(
        self, database: sqlite3.Connection, topics: list[int], first: int, last: int
    ) -> Block:
        """A range that is damaged is read by halves, to save the rest."""
        query = _SELECT.format(",".join(map(str, topics)))
        try:
            cells = list(chain.from_iterable(database.execute(query, (first, last))))
            return Block.pack(cells[::3], cells[1::3], cells[2::3])
        except sqlite3.DatabaseError:
            if first == last:
                self.storage.report_lost(self.earliest_ns, self.latest_ns)
                return EMPTY
        middle = (first + last) // 2
        halves = ((first, middle), (middle + 1, last))
        return Block.join([self._read(database, topics, *half) for half in halves])
