"""The files that follow from the record: episodes.csv and summary.json."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.results import layout
from navmetrics_ros.results.index import Index
from navmetrics_ros.results.journal import replace_file, stamp_of
from navmetrics_ros.results.table import Columns

if TYPE_CHECKING:
    from navmetrics_ros.summary.totals import Summary

ORDINARY_EPISODES = 5000
"""In a larger folder, a file that would take every episode to bring up to date is removed."""

_LOG = logging.getLogger(__name__)
_After = Callable[[int], Sequence[Episode]]


class Exports:
    """Each of the two files is current or absent."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._table = folder, folder / layout.TABLE
        self.summary: Summary | None = None
        """As of the last `update`, if it was at hand."""
        self._edition, self._counted = "", 0

    def count(self, episodes: Sequence[Episode], edition: str) -> Summary:
        """Start the summary afresh, from all episodes of this edition."""
        from navmetrics_ros.summary.totals import Summary

        self.summary, self._edition, self._counted = Summary(episodes), edition, len(episodes)
        return self.summary

    def update(self, index: Index, *, at_any_cost: bool = False) -> None:
        """Bring both files in step with the record. New episodes cost the same in any folder."""
        after = cache(index.annotated)
        may_read_all = at_any_cost or len(index) <= ORDINARY_EPISODES
        try:
            self._update_summary(index, after, may_read_all=may_read_all)
        finally:
            self._update_table(index, after, may_read_all=may_read_all)

    def _update_summary(self, index: Index, after: _After, *, may_read_all: bool) -> None:
        path, edition = self._folder / layout.SUMMARY, index.edition
        summary, self.summary = self.summary, None
        if summary and edition == self._edition:
            summary.add(after(self._counted))
            self.summary, self._counted = summary, len(index)
        if index.recall(layout.SUMMARY) == [edition, len(index), stamp_of(path)]:
            return
        if not (
            summary := self.summary or (self.count(after(0), edition) if may_read_all else None)
        ):
            self._remove(path)
            return
        replace_file(
            path, (json.dumps(summary.to_dict(), indent=2, allow_nan=False) + "\n").encode()
        )
        index.remember(layout.SUMMARY, [edition, len(index), stamp_of(path)])

    def _update_table(self, index: Index, after: _After, *, may_read_all: bool) -> None:
        state, rows, *names = index.recall(layout.TABLE) or (None, 0, (), ())
        columns = Columns(*map(tuple, names))
        if state == [index.edition, self._stamp()] and all(map(columns.cover, after(rows))):
            if not after(rows):
                return
            with self._table.open("ab") as stream:
                stream.write(columns.rows(after(rows)))
        elif may_read_all or (self._table.exists() and not self._is_untouched()):
            columns = Columns.of(after(0))
            self._write_table(columns.header() + columns.rows(after(0)))
        else:
            self._remove(self._table)
            return
        replace_file(self._folder / layout.TABLE_STAMP, self._stamp().encode())
        state = [index.edition, self._stamp()]
        index.remember(layout.TABLE, [state, len(index), columns.labels, columns.custom])

    def _write_table(self, table: bytes) -> None:
        """One that someone has edited is kept under another name."""
        found = self._table.read_bytes() if self._table.exists() else b""
        if not table.startswith(found) and not self._is_untouched():
            names = (self._folder / f"episodes.edited-{number}.csv" for number in count(1))
            kept = self._table.rename(next(name for name in names if not name.exists()))
            _LOG.warning("%s had been edited. It is kept as %s.", self._table, kept.name)
        if found != table:
            replace_file(self._table, table)

    def _remove(self, path: Path) -> None:
        if path.exists():
            path.unlink()
            _LOG.warning(
                "%s is out of date, and removed. With over %s episodes, `navmetrics refresh` "
                "writes it again.",
                path,
                f"{ORDINARY_EPISODES:,}",
            )

    def _is_untouched(self) -> bool:
        stamp = self._folder / layout.TABLE_STAMP
        return stamp.exists() and stamp.read_text() == self._stamp()

    def _stamp(self) -> str:
        """Size and time alone, which a copy of the folder can keep."""
        status = self._table.stat() if self._table.exists() else None
        return str(status and (status.st_size, status.st_mtime_ns))
