"""The files that follow from the record: episodes.csv and summary.json."""

from __future__ import annotations

import json
import logging
from itertools import count
from pathlib import Path
from typing import Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.results import layout
from navmetrics_ros.results.journal import replace_file
from navmetrics_ros.results.table import Columns
from navmetrics_ros.summary.totals import Summary

_LOG = logging.getLogger(__name__)


class Exports:
    """Keeps both files in step with the episodes. The caller holds the folder's lock."""

    def __init__(self, folder: Path, episodes: list[Episode]) -> None:
        self._folder, self._table = folder, folder / layout.TABLE
        self._summary = Summary()
        for episode in episodes:
            self._summary.add(episode)
        self._columns = Columns.of(episodes)
        self._written: tuple[int, int] | None = None

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return self._summary.to_dict()

    def write(self, episodes: list[Episode]) -> None:
        """Write both files afresh. A table that someone has edited is kept under another name."""
        table = self._columns.header() + self._columns.rows(episodes)
        if self._table.exists() and (found := self._table.read_bytes()) != table:
            if not self._is_ours(found, table):
                names = (self._folder / f"episodes.edited-{number}.csv" for number in count(1))
                kept = self._table.rename(next(name for name in names if not name.exists()))
                _LOG.warning("%s had been edited. It is kept as %s.", self._table, kept.name)
            replace_file(self._table, table)
        elif not self._table.exists():
            replace_file(self._table, table)
        self._finish()

    def append(self, episodes: list[Episode]) -> bool:
        """Add new episodes at a constant cost. False means that `write` is needed instead."""
        for episode in episodes:
            self._summary.add(episode)
        fits = all(map(self._columns.cover, episodes))
        if not fits or self._written is None or self._written != self._stamp():
            return False
        self._written = None
        with self._table.open("ab") as stream:
            stream.write(self._columns.rows(episodes))
        self._finish()
        return True

    def _finish(self) -> None:
        self._written = self._stamp()
        replace_file(self._folder / layout.TABLE_STAMP, str(self._written).encode())
        text = json.dumps(self.summary(), indent=2, allow_nan=False) + "\n"
        replace_file(self._folder / layout.SUMMARY, text.encode())

    def _is_ours(self, found: bytes, table: bytes) -> bool:
        stamp = self._folder / layout.TABLE_STAMP
        return table.startswith(found) or (
            stamp.exists() and stamp.read_text() == str(self._stamp())
        )

    def _stamp(self) -> tuple[int, int] | None:
        if not self._table.exists():
            return None
        status = self._table.stat()
        return status.st_size, status.st_mtime_ns
