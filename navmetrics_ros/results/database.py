"""An SQLite file that only holds what can be found again, so that damage costs only time."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from navmetrics_ros.results import layout
from navmetrics_ros.results.journal import stamp_of

_T = TypeVar("_T")
_BEGIN = "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = NORMAL; BEGIN"


class Connection(sqlite3.Connection):
    """Stores text as bytes, since a file's name need not be valid Unicode."""

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Run a statement."""
        return [
            [each.decode(errors="surrogatepass") if type(each) is bytes else each for each in row]
            for row in self.execute(sql, _encoded(values))
        ]

    def for_each(self, sql: str, rows: Iterable[Iterable[object]]) -> None:
        """Run a statement once for each row of values."""
        self.executemany(sql, map(_encoded, rows))


class Database:
    """The file is trusted only as this `version` left it. A writer holds the folder's lock from
    the first `run` until `close`; anyone else works on a copy in memory."""

    def __init__(
        self, folder: Path, version: str, fill: Callable[[Connection], None], *, is_writer: bool
    ) -> None:
        """`fill` brings an empty or outdated database up to date."""
        self._path, self._stamp = folder / layout.INDEX, folder / layout.INDEX_STAMP
        self._version, self._fill, self._is_writer = version, fill, is_writer
        self._connection: Connection | None = None

    def run(self, job: Callable[[Connection], _T]) -> _T:
        """If SQLite fails, do the job again on a new file, and then in memory: the disk is full."""
        for connect in (self._open, self._open) if self._is_writer else (self._copy,):
            try:
                return self._run(job, connect)
            except sqlite3.Error:
                self._discard()
        return self._run(job, _connect)

    def peek(self, job: Callable[[Connection], _T]) -> _T | None:
        """Read without the lock, and change nothing. None if there is no file to trust."""
        uri = f"{self._path.absolute().as_uri()}?mode=ro"
        with suppress(sqlite3.Error):
            if self._is_ours():
                with closing(sqlite3.connect(uri, 0, uri=True, factory=Connection)) as connection:
                    return job(connection)
        return None

    def close(self, *, keep: bool = True) -> None:
        """Put the changes on disk, or drop them."""
        connection, self._connection = self._connection, None
        if connection is None:
            return
        try:
            connection.execute("COMMIT" if keep else "ROLLBACK")
            if self._is_writer and not self._is_ours():
                self._stamp.write_text(self._state())
        except (sqlite3.Error, OSError):
            self._discard()
        finally:
            connection.close()

    def _run(self, job: Callable[[Connection], _T], connect: Callable[[], Connection]) -> _T:
        try:
            if self._connection is None:
                self._connection = connect()
                self._connection.executescript(_BEGIN)
                self._fill(self._connection)
            return job(self._connection)
        except BaseException:
            self.close(keep=False)
            raise

    def _open(self) -> Connection:
        if not self._is_ours():
            self._discard()
        return _connect(self._path)

    def _copy(self) -> Connection:
        copy = _connect()
        self.peek(lambda original: original.backup(copy))
        return copy

    def _state(self) -> str:
        return f"{self._version} {stamp_of(self._path)}"

    def _is_ours(self) -> bool:
        with suppress(OSError):
            return self._stamp.read_bytes() == self._state().encode()
        return False

    def _discard(self) -> None:
        for path in (self._stamp, self._path, Path(f"{self._path}-journal")):
            if self._is_writer:
                path.unlink(missing_ok=True)


def _connect(home: Path | str = ":memory:") -> Connection:
    return sqlite3.connect(home, isolation_level=None, factory=Connection)


def _encoded(values: Iterable[object]) -> list[object]:
    return [each.encode(errors="surrogatepass") if type(each) is str else each for each in values]
