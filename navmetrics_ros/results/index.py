"""Looking lines of a results folder up, at a cost that does not grow with it."""

from __future__ import annotations

import fcntl
import marshal
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

from navmetrics_ros import __version__
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results import indexing, layout
from navmetrics_ros.results.annotations import Annotation, apply_annotation
from navmetrics_ros.results.blocks import DEFAULTS, Stored, parse_episode
from navmetrics_ros.results.database import Connection, Database
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.record import Record, annotator
from navmetrics_ros.results.recordings import Entry, RecordingKey
from navmetrics_ros.results.trajectories import paths_at

_T = TypeVar("_T")
_SHAPE = f"{indexing.SCHEMA} {DEFAULTS} {marshal.version}"
_VERSION = f"{__version__} {zlib.crc32(_SHAPE.encode())}"
_BLOCKS_WORTH_KEEPING = 16


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Name the folder in any error of the file system."""
    try:
        yield
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise NavmetricsError(
            f"Cannot write results to {folder}: {cause}. Give a writable folder with free "
            "space as `out`."
        ) from error


@contextmanager
def locked(folder: Path) -> Iterator[Index]:
    """Keep other writers waiting, and give the folder as it is now."""
    with writing_to(folder), (folder / layout.LOCK).open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(Index(folder, is_writer=True)) as index:
            yield index


def read_record(folder: Path, *, as_objects: bool = False) -> Record:
    """The whole record, without the lock. An index only spares it the parsing of lines."""
    record = Record(folder, Index(folder).stored_blocks(), as_objects=as_objects)
    if len(record.parsed) >= _BLOCKS_WORTH_KEEPING:
        with suppress(OSError):  # The folder is read-only, or a writer is at work.
            _keep_parsed(record)
    return record


def _keep_parsed(record: Record) -> None:
    if record.folder.stat().st_uid != os.geteuid():
        return  # Its owner might be unable to write to our files.
    with (record.folder / layout.LOCK).open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with closing(Database(record.folder, _VERSION, indexing.create, is_writer=True)) as index:
            index.run(partial(indexing.keep_parsed, read=record))


class Index(Mapping[str, Episode]):
    """The episodes by id, in order and without their annotations, and what belongs to them."""

    def __init__(self, folder: Path, *, is_writer: bool = False) -> None:
        """For a reader, which needs no lock and changes no file. A writer's comes from `locked`."""
        self.folder, fill = folder, partial(indexing.update, folder=folder)
        self._database = Database(folder, _VERSION, fill, is_writer=is_writer)
        self._read: dict[str, Episode] = {}
        self.close = self._database.close

    def __getitem__(self, name: str) -> Episode:
        if name not in self._read:
            for episode in self._episodes("id = ?", name):
                self._read[name] = episode
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._read or bool(self.rows("SELECT 1 FROM episodes WHERE id = ?", name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids("1"))

    def __len__(self) -> int:
        return self._database.run(indexing.count)

    def append(self, file: str, lines: Iterable[Mapping[str, Any]]) -> None:
        """Add to one of the folder's files."""
        self._update()
        try:
            Journal(self.folder / file).append(lines)
        finally:
            self._update(appended=file)

    def rewrite(self, episodes: Iterable[Episode]) -> None:
        """Replace the record."""
        Journal(self.folder / layout.EPISODES).rewrite(each.to_dict() for each in episodes)
        self._update()

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Ask the tables of `indexing.SCHEMA`."""
        return self._database.run(lambda db: db.rows(sql, *values))

    def remember(self, key: str, value: object) -> None:
        """Keep a small value, which is lost when the index is rebuilt."""
        self._database.run(lambda db: indexing.remember(db, key, value))

    def recall(self, key: str) -> Any:
        """What was remembered, or None."""
        return self._database.run(lambda db: indexing.recall(db, key))

    @property
    def edition(self) -> str:
        """Stays the same for as long as episodes are only added at the end."""
        return str(self.recall("edition"))

    def stored_blocks(self) -> list[Stored]:
        """As a writer left them, if one did. This does not bring the index up to date."""
        return self._database.peek(indexing.stored_blocks) or []

    def faults(self) -> dict[str, str]:
        """As `Record.faults`."""
        rows = self.rows("SELECT * FROM faults WHERE text IS NOT NULL ORDER BY file DESC, line")
        return {
            name: f"{Journal(self.folder / file).place_of(line)}: {text}"
            for file, name, line, text in rows
        }

    def torn_lines(self) -> list[str]:
        """A warning for each."""
        rows = self.rows("SELECT * FROM torn")
        return [Journal(self.folder / file).about_torn(line) for file, line in rows]

    def id_at(self, number: int) -> str | None:
        """Episodes are numbered from 1."""
        return next(iter(self._ids("number = ?", number)), None)

    def number_of(self, name: str) -> int:
        """The reverse of `id_at`."""
        return int(self.rows("SELECT number FROM episodes WHERE id = ?", name)[0][0])

    def starting_with(self, text: str) -> list[str]:
        """The episodes whose id or goal id does."""
        where = "id BETWEEN ? AND ? OR goal_id BETWEEN ? AND ?"
        return self._ids(where, *(text, text + "\U0010ffff") * 2)

    def with_goal(self, goal_id: str, *, live: bool) -> list[str]:
        """The episodes with this goal id, of live runs or else of recordings."""
        return self._ids("goal_id = ? AND (source IS NULL) = ?", goal_id, live)

    def starting_in(
        self,
        span_s: tuple[float, float],
        *,
        has_id: bool,
        live: bool,
        labels: Mapping[str, str] | None,
    ) -> list[str]:
        """Likewise those that began then, with a goal id or else without. If `labels` are given,
        most with other labels are left out."""
        where = "(goal_id IS NULL) = ? AND (source IS NULL) = ? AND start_time BETWEEN ? AND ?"
        keys = [] if labels is None else [indexing.labels_key(labels)]
        return self._ids(where + " AND labels = ?" * len(keys), not has_id, live, *span_s, *keys)

    def without_origin(self, source: str) -> list[Episode]:
        """The episodes from recordings of this name that origins.jsonl does not list."""
        return self._episodes(f"source = ? AND {_is_absent('origins', 'withdrawn')}", source)

    def lost_without_origin(self) -> list[str]:
        """Ids that have a path, but neither an episode nor an origin."""
        where = _is_absent("episodes", "origins", "withdrawn")
        return [name for (name,) in self.rows(f"SELECT id FROM trajectories WHERE {where}")]

    def as_first_stored(self) -> list[str]:
        """The id of every episode that was ever stored, in that order."""
        return [name for (name,) in self.rows("SELECT id FROM trajectories ORDER BY rowid")]

    def one_of_each_robot(self) -> list[Episode]:
        """The first episode with each radius and top speed."""
        return self._episodes("number IN (SELECT min(number) FROM episodes GROUP BY rules)")

    def is_annotated(self, name: str) -> bool:
        """The episode itself may be lost."""
        return bool(self.rows("SELECT 1 FROM annotations WHERE id = ? LIMIT 1", name))

    def annotations_of(self, name: str) -> list[Annotation]:
        """Oldest first."""
        return self._annotations("id = ?", name)

    def states(self, name: str) -> list[Episode]:
        """An episode as it was stored, and after each of its annotations."""
        return list(accumulate(self.annotations_of(name), apply_annotation, initial=self[name]))

    def annotated(self, after: int = 0) -> Sequence[Episode]:
        """The episodes after this number, with their annotations applied."""
        if not after and (stored := self._database.run(indexing.stored_blocks)):
            return Record(self.folder, stored, is_quiet=True).annotated()
        theirs = self._annotations("id IN (SELECT id FROM episodes WHERE number > ?)", after)
        return list(map(annotator(theirs), self._episodes("number > ?", after)))

    def paths_of(self, name: str) -> Paths | None:
        """An episode's latest paths."""
        found = self.rows("SELECT at FROM trajectories WHERE id = ?", name)
        return paths_at(self.folder, found[0][0]) if found else None

    def recording(self, key: RecordingKey) -> Entry | None:
        """Its last line in recordings.jsonl."""
        return next(iter(self._recordings("fingerprint = ? AND namespace = ?", *key)), None)

    def unlisted_recordings(self) -> list[Entry]:
        """Those whose episodes origins.jsonl does not list."""
        return self._recordings("NOT listed")

    def _update(self, appended: str = "") -> None:
        self._read.clear()
        self._database.run(partial(indexing.update, folder=self.folder, appended=appended))

    def _ids(self, where: str, *values: object) -> list[str]:
        rows = self.rows(f"SELECT id FROM episodes WHERE {where} ORDER BY +number", *values)
        return [name for (name,) in rows]

    def _episodes(self, where: str, *values: object) -> list[Episode]:
        sql = f"SELECT at, id FROM episodes WHERE {where} ORDER BY +number"
        return self._lines(layout.EPISODES, parse_episode, sql, *values)

    def _annotations(self, where: str, *values: object) -> list[Annotation]:
        sql = f"SELECT at, id FROM annotations WHERE {where} ORDER BY at"
        return self._lines(layout.ANNOTATIONS, Annotation.from_dict, sql, *values)

    def _recordings(self, where: str, *values: object) -> list[Entry]:
        sql = f"SELECT at, fingerprint FROM recordings WHERE {where} ORDER BY rowid"
        return self._lines(layout.RECORDINGS, dict, sql, *values, key="fingerprint")

    def _lines(
        self,
        file: str,
        parse: Callable[[dict[str, Any]], _T],
        sql: str,
        *values: object,
        key: str = "episode_id",
    ) -> list[_T]:
        """`sql` gives where each line is, and its `key`. Any other key means a stale index."""

        def read(db: Connection) -> Iterator[_T]:
            rows = db.rows(sql, *values)
            lines = Journal(self.folder / file).read_at([at for at, _ in rows])
            for line, (_, name) in zip(lines, rows, strict=True):
                if line.get(key) != name:
                    raise sqlite3.DatabaseError(f"{file} changed while it was read")
                yield parse(line)

        return self._database.run(lambda db: list(read(db)))


def _is_absent(*tables: str) -> str:
    return " AND ".join(f"id NOT IN (SELECT id FROM {table})" for table in tables)
