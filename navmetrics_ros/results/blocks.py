"""episodes.jsonl a stretch at a time: checked, packed, and kept so in the index."""

from __future__ import annotations

import marshal
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from navmetrics_ros.core.episode import FORMAT_VERSION, Episode, as_episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.values import all_fit, first_fault
from navmetrics_ros.summary.packed import Packed, Unpacked

RESTORED_AFTER = "restored_after"
"""On the line of a restored episode: the id that it follows, or "" if it comes first."""
BLOCK_BYTES = 2**19
DEFAULTS = vars(Episode(""))

Stored = tuple[int, int, bytes]
"""Where a block ends in the file, the checksum of its lines and its data, and the data."""

_TUPLES = [each.name for each in fields(Episode) if str(each.type).startswith(("Pose", "tuple"))]
_TEXTS = [each.name for each in fields(Episode) if str(each.type).startswith(("str", "EndReason"))]
_REPEATED = [name for name in _TEXTS if name not in ("episode_id", "goal_id")]


@dataclass(frozen=True)
class Block:
    """Some lines of the file."""

    episodes: Packed | Unpacked
    """Of the good lines. Only a full block is packed."""
    after: dict[str, str]
    """See `RESTORED_AFTER`."""
    faults: list[tuple[str, int, str | None]]
    """Each line's id, its number, and what is wrong with it. It may be empty if all are good."""
    torn: list[int]
    end: tuple[int, int]
    """The journal's position after it."""

    def verdicts(self) -> list[tuple[str, int, str | None]]:
        """As `faults`, but never left empty. A good line's number may be 0."""
        return self.faults or [(name, 0, None) for name in self.episodes.column("episode_id")]

    def stored(self, checksum: int) -> Stored:
        """For the index, given the checksum of its lines."""
        packed, *rest = vars(self).values()
        data = marshal.dumps((packed.size, packed.fields, *rest))
        return self.end[0], zlib.crc32(data, checksum), data


def parse_blocks(
    journal: Journal, *, as_objects: bool = False
) -> Iterator[tuple[Block, list[int], int | None]]:
    """Each new block, the offsets of its good lines and, if it is full, its checksum."""
    # Parsed lines that wait among objects that stay make the garbage collector search them all.
    texts, size = journal.new_lines(), BLOCK_BYTES // 16 if as_objects else BLOCK_BYTES
    while True:
        lines, places, torn = [], [], []
        start, checksum, is_full = journal.position[0], 0, False
        for text in texts:
            checksum = zlib.crc32(text, checksum)
            if line := journal.parse(text):
                _check_version(line)
                lines.append(line)
                places.append((journal.at, journal.number))
            elif line is None and not text.isspace():
                torn.append(journal.number)
            if is_full := journal.at + len(text) - start >= size and text.endswith(b"\n"):
                break
        if journal.position[0] == start:
            return
        faults = []
        if not (is_full and all_fit(columns := _columns(lines), Episode)):
            numbered = zip(lines, places, strict=True)
            faults = [(str(x["episode_id"]), number, _fault(x)) for x, (_, number) in numbered]
            good = [row for row, (_, _, fault) in enumerate(faults) if not fault]
            lines, places = [lines[row] for row in good], [places[row] for row in good]
            columns = _columns(lines) if is_full else {}
        after = {x["episode_id"]: y for x in lines if isinstance(y := x.get(RESTORED_AFTER), str)}
        is_packed = is_full and not as_objects
        episodes = _packed(columns) if is_packed else Unpacked.of(list(map(parse_episode, lines)))
        block = Block(episodes, after, faults, torn, journal.position)
        yield block, [at for at, _ in places], checksum if is_full else None


def read_blocks(
    journal: Journal, stored: list[Stored], *, as_objects: bool
) -> Iterator[tuple[Block, int | None]]:
    """The whole file. A stored block serves only while its lines are, byte for byte, as they were.

    A full block that had to be parsed comes with its checksum.
    `stored` is used up, to free its memory. `as_objects` is for a caller who will want them all.
    """
    position = 0, 0
    stored.reverse()
    with suppress(OSError), journal.path.open("rb", buffering=0) as stream:
        while stored:
            end, checksum, data = stored.pop()
            if not (type(end) is int and type(data) is bytes and 0 < end - position[0] < 2**30):
                break
            if zlib.crc32(data, zlib.crc32(stream.read(end - position[0]))) != checksum:
                break
            size, columns, *rest = marshal.loads(data)
            packed = Packed(size, columns)
            block = Block(
                Unpacked.of(packed.episodes(range(size))) if as_objects else packed, *rest
            )
            position = block.end
            for number in block.torn:
                journal.on_torn(number)
            yield block, None
    stored.clear()
    journal = Journal(journal.path, *position, on_torn=journal.on_torn)
    for block, _, of_lines in parse_blocks(journal, as_objects=as_objects):
        yield block, None if as_objects else of_lines


def parse_episode(line: dict[str, Any]) -> Episode:
    """One line of episodes.jsonl."""
    _check_version(line)
    values = DEFAULTS | line
    if len(values) > len(DEFAULTS):
        values = {name: values[name] for name in DEFAULTS}
    for name in _TUPLES:
        if values[name] is not None:
            values[name] = tuple(values[name])
    for name in _REPEATED:
        if type(values[name]) is str:
            values[name] = sys.intern(values[name])
    return as_episode(values)


def _columns(lines: list[dict[str, Any]]) -> dict[str, Any]:
    """Keys that are no field come last in each line, and are cut off."""
    columns = zip(*[(DEFAULTS | line).values() for line in lines], strict=False)
    return dict.fromkeys(DEFAULTS, ()) | dict(zip(DEFAULTS, columns, strict=False))


def _packed(columns: dict[str, Any]) -> Packed:
    for name in _TUPLES:
        columns[name] = [None if each is None else tuple(each) for each in columns[name]]
    for name in _REPEATED:
        # A text that is one object in many rows is packed once.
        columns[name] = list(map(dict[str, str]().setdefault, columns[name], columns[name]))
    return Packed.of_columns(columns)


def _fault(line: Mapping[str, Any]) -> str | None:
    fault = first_fault(line, Episode)
    return fault and (
        f"{fault}. Mend it, or score the episode's bag again. "
        "A measurement of your own goes in with `navmetrics annotate`."
    )


def _check_version(line: Mapping[str, Any]) -> None:
    version = line.get("format_version")
    if version != FORMAT_VERSION or "episode_id" not in line:
        raise NavmetricsError(
            f"An episode has format_version {version!r} and id {line.get('episode_id')!r}, but "
            f"this release reads version {FORMAT_VERSION}. Upgrade navmetrics_ros, or check that "
            "it wrote this folder."
        )
