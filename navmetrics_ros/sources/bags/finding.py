"""Finds the recordings among the paths that a user gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.sources.bags.formats import read_error
from navmetrics_ros.sources.bags.splits import (
    METADATA_NAME,
    FileSet,
    list_folder,
    natural_key,
    recordings_in,
)


def find_recordings(paths: Iterable[str | Path]) -> list[Path]:
    """The bags at or below each path in turn, in natural order, each once.

    A broken bag is listed too, so that opening it gives the reason. A path that is missing or
    holds no bag is refused.
    """
    found: dict[Path, Path] = {}
    for given in paths:
        path = bag_path(given)
        bags = sorted(_search(path, set()), key=natural_key) if path.is_dir() else [path]
        if not bags:
            raise _no_bag_in(path)
        for bag in bags:
            found.setdefault(bag.resolve(), bag)
    return list(found.values())


def bag_path(given: str | Path) -> Path:
    """The folder or file that is meant: metadata.yaml stands for its folder."""
    path = Path(given)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise NavmetricsError(f"The bag {path} does not exist. Check the path.") from error
    except OSError as error:
        raise read_error(path, error) from error
    if not path.is_dir() and not path.is_file():
        raise NavmetricsError(f"{path} is neither a file nor a folder. Give the path of a bag.")
    return path.parent if path.name == METADATA_NAME and path.is_file() else path


def files_of(path: Path) -> FileSet:
    """The storage files of the one recording at `path`."""
    if not path.is_dir():
        return FileSet((path,))
    recordings = recordings_in(path)
    if not recordings:
        raise _no_bag_in(path)
    if len(recordings) > 1:
        first, second = (recording.files[0].name for recording in recordings[:2])
        raise NavmetricsError(
            f"{path} holds {len(recordings)} separate recordings, such as {first} and {second}. "
            "Give one file, or move each recording's files into a folder of their own."
        )
    return recordings[0]


def _search(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        entries, recordings = list_folder(folder), recordings_in(folder)
    except NavmetricsError:
        yield folder
        return
    below = [bag for entry in entries if entry.is_dir() for bag in _search(entry, visited)]
    yield from below
    has_metadata = folder / METADATA_NAME in entries
    for recording in recordings:
        is_bag_folder = len(recordings) == 1 and (has_metadata or _is_named_for(folder, recording))
        yield folder if is_bag_folder or len(recording.files) > 1 else recording.files[0]
    if has_metadata and not recordings and not below:
        yield folder


def _is_named_for(folder: Path, recording: FileSet) -> bool:
    return recording.files[0].name.startswith(f"{folder.resolve().name}_0.")


def _no_bag_in(folder: Path) -> NavmetricsError:
    return NavmetricsError(
        f"{folder} holds no recording: it has no .mcap, .db3 or .bag file. "
        "Give the folder that `ros2 bag record` wrote, with all its files."
    )
