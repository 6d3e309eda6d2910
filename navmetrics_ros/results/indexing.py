"""Filling the index from the folder's files of JSON lines. It holds where lines are, by key,
and the episodes in packed blocks."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from navmetrics_ros.results import blocks, layout, record, recordings
from navmetrics_ros.results.database import Connection
from navmetrics_ros.results.journal import Journal, stamp_of
from navmetrics_ros.results.trajectories import path_offsets

SCHEMA = """
CREATE TABLE state (key PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE faults (file, name, line, text, PRIMARY KEY (file, name));
CREATE TABLE torn (file, line);
CREATE TABLE episodes (id UNIQUE, number, at, goal_id, start_time, source, rules, labels, follows);
CREATE INDEX by_number ON episodes (number);
CREATE INDEX by_goal ON episodes (goal_id, source IS NULL);
CREATE INDEX by_time ON episodes (goal_id IS NULL, source IS NULL, start_time);
CREATE INDEX by_labels ON episodes (labels, goal_id IS NULL, source IS NULL, start_time);
CREATE INDEX by_source ON episodes (source);
CREATE INDEX by_rules ON episodes (rules, number);
CREATE TABLE blocks (end INTEGER PRIMARY KEY, lines, checksum, data);
CREATE TABLE annotations (id, at, PRIMARY KEY (id, at)) WITHOUT ROWID;
CREATE TABLE trajectories (id UNIQUE, at);
CREATE TABLE origins (id, fingerprint, namespace, PRIMARY KEY (id, fingerprint, namespace))
    WITHOUT ROWID;
CREATE INDEX by_recording ON origins (fingerprint, namespace);
CREATE TABLE withdrawn (id PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE recordings (fingerprint, namespace, at, listed, UNIQUE (fingerprint, namespace))
"""


def create(db: Connection) -> None:
    """The tables, unless they are there."""
    if not db.rows("SELECT 1 FROM sqlite_master LIMIT 1"):
        for statement in SCHEMA.split(";"):
            db.rows(statement)


def keep_parsed(db: Connection, read: record.Record) -> None:
    """Only the blocks, which vouch for themselves. The next writer still rebuilds the rest."""
    known = recall(db, layout.EPISODES)
    if known and known[0] == stamp_of(read.folder / layout.EPISODES):
        return
    db.rows("DELETE FROM state WHERE key = ?", layout.EPISODES)
    db.rows("DELETE FROM blocks WHERE end > ?", read.stored_end)
    for block, checksum in read.parsed:
        _keep(db, block, checksum)


def update(db: Connection, folder: Path, *, appended: str = "") -> None:
    """Read each file that has changed. Only one that we `appended` to is known to begin as it did:
    any other change may be an edit, and that file is read again from its start."""
    create(db)
    for name, (read, *tables) in _FILES.items():
        stamp, (known, *position) = stamp_of(folder / name), recall(db, name) or [None]
        if position and stamp == known:
            continue
        if name != appended or not position:
            position = [0, 0]
            for table in tables:
                db.rows(f"DELETE FROM {table}")
            for table in ("faults", "torn"):
                db.rows(f"DELETE FROM {table} WHERE file = ?", name)
            if name in (layout.EPISODES, layout.ANNOTATIONS):
                _new_edition(db)
        torn: list[int] = []
        journal = Journal(folder / name, *position, on_torn=torn.append)
        read(db, journal)
        db.for_each("INSERT INTO torn VALUES (?, ?)", ((name, line) for line in torn))
        remember(db, name, [stamp, *journal.position])


def remember(db: Connection, key: str, value: object) -> None:
    """Keep a small value for as long as the index lasts."""
    db.rows("REPLACE INTO state VALUES (?, ?)", key, json.dumps(value))


def recall(db: Connection, key: str) -> Any:
    """What was remembered, or None."""
    found = db.rows("SELECT value FROM state WHERE key = ?", key)
    return json.loads(found[0][0]) if found else None


def count(db: Connection) -> int:
    """Of the episodes."""
    return int(db.rows("SELECT max(number) FROM episodes")[0][0] or 0)


def labels_key(labels: Mapping[str, str]) -> int:
    """Equal for equal labels, and seldom otherwise."""
    return zlib.crc32(ascii(sorted(labels.items())).encode())


def stored_blocks(db: Connection) -> list[blocks.Stored]:
    """For `Record`, which checks them against the file."""
    return db.execute("SELECT end, checksum, data FROM blocks ORDER BY end").fetchall()


def _new_edition(db: Connection) -> None:
    remember(db, "edition", os.urandom(8).hex())


def _or_update(key: str, *columns: str) -> str:
    """A later line replaces an earlier one, and keeps its place in the order."""
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns)
    return f"ON CONFLICT ({key}) DO UPDATE SET {changes}"


def _note_faults(db: Connection, block: blocks.Block, faulty: set[str]) -> None:
    """By the episode's id, as a later line may mend it."""
    for name, number, fault in block.verdicts() if faulty else block.faults:
        key = layout.EPISODES, name
        if fault:
            faulty.add(name)
            db.rows("REPLACE INTO faults VALUES (?, ?, ?, ?)", *key, number, fault)
        elif name in faulty:
            db.rows("UPDATE faults SET text = NULL WHERE file = ? AND name = ?", *key)


def _blocks_end(db: Connection) -> tuple[int, int]:
    end, lines = db.rows("SELECT max(end), lines FROM blocks")[0]
    return end or 0, lines or 0


def _keep(db: Connection, block: blocks.Block, checksum: int | None) -> None:
    if checksum is not None:
        db.rows("INSERT INTO blocks VALUES (?, ?, ?, ?)", *block.end, *block.stored(checksum)[1:])


def _episode_rows(db: Connection, journal: Journal) -> Iterator[tuple[Any, ...]]:
    """Blocks are kept as they fill. Readers parse the lines after the last."""
    faulty = {
        name for (name,) in db.rows("SELECT name FROM faults WHERE file = ?", layout.EPISODES)
    }
    is_at_border = _blocks_end(db) == journal.position
    for block, offsets, checksum in blocks.parse_blocks(journal):
        _note_faults(db, block, faulty)
        _keep(db, block, checksum if is_at_border else None)
        for at, each in zip(offsets, block.episodes.visit(range(len(offsets))), strict=True):
            yield (
                each.episode_id,
                at,
                each.goal_id or None,
                None if each.start_time is None else float(each.start_time),
                each.source,
                f"{each.robot_radius} {each.max_speed}",
                labels_key(each.labels),
                block.after.get(each.episode_id),
            )
    if journal.position[0] - (end := _blocks_end(db))[0] >= blocks.BLOCK_BYTES:
        again = Journal(journal.path, *end, on_torn=lambda _: None)
        for block, _, checksum in blocks.parse_blocks(again):
            _keep(db, block, checksum)


def _read_episodes(db: Connection, journal: Journal) -> None:
    before = count(db)
    # An episode that follows an absent one stays last.
    waiting = db.rows("SELECT 1 FROM episodes WHERE number = ? AND follows IS NOT NULL", before)
    rows = list(_episode_rows(db, journal))
    db.for_each(
        "INSERT INTO episodes VALUES "
        "(?, (SELECT coalesce(max(number), 0) + 1 FROM episodes), ?, ?, ?, ?, ?, ?, ?) "
        + _or_update("id", "at", "goal_id", "start_time", "source", "rules", "labels")
        + ", follows = coalesce(excluded.follows, follows)",
        rows,
    )
    if (waiting and rows) or any(row[-1] is not None for row in rows):
        every = db.rows("SELECT id, follows FROM episodes ORDER BY rowid")
        after = {name: follows for name, follows in every if follows is not None}
        order = record.in_order((name for name, _ in every), after)
        db.for_each(
            "UPDATE episodes SET number = ? WHERE id = ? AND number != ?",
            ((number, name, number) for number, name in enumerate(order, 1)),
        )
    elif count(db) == before + len(rows):
        return
    _new_edition(db)


def _read_annotations(db: Connection, journal: Journal) -> None:
    for line in journal.read_new():
        if fault := record.annotation_fault(line):
            place = layout.ANNOTATIONS, f"line {journal.number}", journal.number
            db.rows("REPLACE INTO faults VALUES (?, ?, ?, ?)", *place, fault)
        else:
            db.rows("INSERT INTO annotations VALUES (?, ?)", line["episode_id"], journal.at)
    _new_edition(db)


def _read_paths(db: Connection, journal: Journal) -> None:
    db.for_each(
        "INSERT INTO trajectories VALUES (?, ?) " + _or_update("id", "at"),
        path_offsets(journal),
    )


def _read_origins(db: Connection, journal: Journal) -> None:
    for line in journal.read_new():
        name, *key = (str(line.get(each)) for each in ("episode_id", "fingerprint", "namespace"))
        if line.get("withdrawn"):
            db.rows("REPLACE INTO withdrawn VALUES (?)", name)
        else:
            db.rows("REPLACE INTO origins VALUES (?, ?, ?)", name, *key)


def _read_recordings(db: Connection, journal: Journal) -> None:
    db.for_each(
        "INSERT INTO recordings VALUES (?, ?, ?, ?) "
        + _or_update("fingerprint, namespace", "at", "listed"),
        (
            (*recordings.key_of(entry), journal.at, bool(entry.get("listed")))
            for entry in journal.read_new()
            if recordings.is_whole(entry)
        ),
    )


_FILES: dict[str, tuple[Any, ...]] = {
    layout.EPISODES: (_read_episodes, "episodes", "blocks"),
    layout.ANNOTATIONS: (_read_annotations, "annotations"),
    layout.PATHS: (_read_paths, "trajectories"),
    layout.ORIGINS: (_read_origins, "origins", "withdrawn"),
    layout.RECORDINGS: (_read_recordings, "recordings"),
}
"""What reads each file, and the tables that it fills."""
