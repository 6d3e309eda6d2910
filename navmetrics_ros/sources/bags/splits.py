"""Decides which storage files of a folder are the splits of one recording."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.wording import natural_order
from navmetrics_ros.sources.bags.formats import open_storage, read_error

METADATA_NAME = "metadata.yaml"
_STORAGE_NAME = re.compile(
    r"(?P<stem>.*?)(?:_?\d{4}(?:-\d\d){5}(?=_\d+\.bag))?(?:_(?P<number>[0-9]+))?"
    r"(?P<format>\.mcap|\.db3|\.bag|\.bag\.active)(?:\.zstd?)?",
    re.DOTALL | re.IGNORECASE,
)
_LYRICAL_NAME = re.compile(
    r"(?P<number>[0-9]+)_(?P<stem>.*)_(?P<time>\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d)"
    r"(?P<format>\.mcap|\.db3)(?:\.zstd?)?",
    re.DOTALL | re.IGNORECASE,
)
_LISTED_FILES = re.compile(rb"relative_file_paths:.*?(?=\n *\w+:|\Z)", re.DOTALL)
_JOIN_NS = 10**9


@dataclass(frozen=True)
class FileSet:
    """The storage files of one recording, in order."""

    files: tuple[Path, ...]
    missing: tuple[str, ...] = ()
    """Splits that are known to belong but are not there."""
    inferred: bool = False
    """Whether log times, and not the metadata, showed that the files belong together."""


def natural_key(path: Path) -> list[tuple[list[int | str], str]]:
    """The natural order, folder by folder."""
    return [natural_order(part) for part in path.parts]


def list_folder(folder: Path) -> list[Path]:
    """A folder's entries in natural order, without hidden ones."""
    try:
        return sorted((p for p in folder.iterdir() if not p.name.startswith(".")), key=natural_key)
    except OSError as error:
        raise read_error(folder, error) from error


def recordings_in(folder: Path) -> list[FileSet]:
    """The recordings whose files lie directly in a folder.

    Files belong together when the metadata lists them together, or when they are numbered alike
    and each takes up where the one before left off.
    """
    stored = [p for p in list_folder(folder) if _STORAGE_NAME.fullmatch(p.name) and p.is_file()]
    names = _listed_names(folder / METADATA_NAME) if stored else []
    listed = dict.fromkeys(map(_plain_name, names))
    present: dict[str, Path] = {}
    for path in stored:
        # Playing a compressed bag leaves a plain copy, and a recorder that dies while compressing
        # leaves half a compressed one. The plain one sorts first, and wins unless the metadata,
        # which is written last, names the other.
        if _plain_name(path.name) not in present or path.name in names:
            present[_plain_name(path.name)] = path
    series = defaultdict(list)
    for name, path in present.items():
        series[None if name in listed else _series(path)].append(path)
    known = series.pop(None, [])
    found = []
    if known:
        later = series.get(_series(known[-1]), [])
        joined = sorted([*known, *later], key=natural_key)
        inferred = bool(later) and len(_runs(joined)) == 1 and _are_splits(joined)
        if inferred:
            del series[_series(known[-1])]
        missing = tuple(name for name in listed if name not in present)
        found.append(FileSet(tuple(joined if inferred else known), missing, inferred))
    for files in (run for alike in series.values() for run in _runs(alike)):
        if _are_splits(files):
            found.append(FileSet(tuple(files), _missing_numbers(files), inferred=True))
        else:
            found += [FileSet((file,)) for file in files]
    return sorted(found, key=lambda recording: natural_key(recording.files[0]))


def _plain_name(name: str) -> str:
    return re.sub(r"\.zstd?$", "", name)


def _parts(path: Path) -> re.Match[str] | None:
    """Splits are NAME_0, or from Lyrical on 0_NAME_TIME."""
    return _LYRICAL_NAME.fullmatch(path.name) or _STORAGE_NAME.fullmatch(path.name)


def _runs(files: list[Path]) -> list[list[Path]]:
    """Files that are named alike, cut where the count starts again in the order of their times."""
    if len(set(map(_number, files))) == len(files):
        return [files]
    runs: list[list[Path]] = []
    for file in sorted(files, key=_time):
        if not runs or _number(file) <= _number(runs[-1][-1]):
            runs.append([])
        runs[-1].append(file)
    return runs


def _time(path: Path) -> str:
    match = _LYRICAL_NAME.fullmatch(path.name)
    return match["time"] if match else ""


def _series(path: Path) -> tuple[str, str]:
    match = _parts(path)
    if match is None or match["number"] is None:
        return path.name, ""
    return match["stem"], match["format"].removesuffix(".active")


def _number(path: Path) -> int:
    match = _parts(path)
    return int(match["number"] or 0) if match else 0


def _missing_numbers(files: list[Path]) -> tuple[str, ...]:
    numbers = [-1, *map(_number, files)]
    return tuple(
        f"the split before {file.name}"
        for file, (before, number) in zip(files, pairwise(numbers), strict=True)
        if number > before + 1
    )


def _listed_names(metadata: Path) -> list[str]:
    """The files that the metadata names. Only that key is parsed: the rest is often broken."""
    import yaml

    from navmetrics_ros.core.yaml_files import MAX_YAML_BYTES

    try:
        with metadata.open("rb") as stream:
            match = _LISTED_FILES.search(stream.read(MAX_YAML_BYTES))
        document = yaml.load(match[0], yaml.BaseLoader) if match else None
    except (OSError, yaml.YAMLError, RecursionError):
        return []
    names = document.get("relative_file_paths") if isinstance(document, dict) else None
    if not isinstance(names, list):
        return []
    return [Path(name).name for name in names if isinstance(name, str)]


def _are_splits(files: list[Path]) -> bool:
    """Whether no neighbours contradict it, and some bear it out."""
    edges = cache(_edges)
    joins = 0
    for before, after in pairwise(files):
        if _number(after) != _number(before) + 1:
            continue
        ending, starting = edges(before), edges(after)
        if ending is None or starting is None:
            # A recorder that dies leaves its last split empty. rosbag2 counts from 0.
            joins += _number(files[0]) == 0
        elif ending.is_continued_by(starting):
            joins += 1
        else:
            return False
    return joins > 0


@dataclass(frozen=True)
class _Edges:
    """The log times at both ends of a file."""

    first_ns: int
    last_ns: int
    earliest_ns: int
    latest_ns: int
    longest_pause_ns: int

    def is_continued_by(self, other: _Edges) -> bool:
        """The ends meet in file order (despite a clock reset) or in time (despite disorder)."""
        gaps_ns = (other.first_ns - self.last_ns, other.earliest_ns - self.latest_ns)
        longest_ns = max(_JOIN_NS, 2 * self.longest_pause_ns)
        overlap_ns = min(_JOIN_NS, (self.latest_ns - self.earliest_ns) // 2)
        return any(-overlap_ns <= gap_ns <= longest_ns for gap_ns in gaps_ns)


def _edges(path: Path) -> _Edges | None:
    with ExitStack() as cleanup:
        try:
            storage = open_storage(path, cleanup)
            pieces = storage.pieces
            blocks = [piece.load(storage.channels).times_ns for piece in pieces[:1] + pieces[-1:]]
        except NavmetricsError:
            return None
    if not blocks or not all(map(len, blocks)):
        return None
    return _Edges(
        first_ns=int(blocks[0][0]),
        last_ns=int(blocks[-1][-1]),
        earliest_ns=min(piece.earliest_ns for piece in pieces),
        latest_ns=max(piece.latest_ns for piece in pieces),
        longest_pause_ns=int(np.diff(np.sort(blocks[-1])[-16:]).max(initial=0)),
    )
