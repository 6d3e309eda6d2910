"""Opens a storage file with the reader that its first bytes call for."""

from __future__ import annotations

import sqlite3
import tempfile
from contextlib import ExitStack
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.libraries import library
from navmetrics_ros.sources.bags.compression import ZSTD_MAGIC, unpack_file
from navmetrics_ros.sources.bags.mcap import records as mcap_records
from navmetrics_ros.sources.bags.mcap.scan import scan
from navmetrics_ros.sources.bags.mcap.summary import read_summary
from navmetrics_ros.sources.bags.sqlite import file as sqlite_file
from navmetrics_ros.sources.bags.storage import Storage, UnreadableFileError

_ROS1_MAGIC = b"#ROSBAG V"
_LFS_POINTER = b"version https://git-lfs"


def open_storage(path: Path, cleanup: ExitStack) -> Storage:
    """Survey a file. A temporary copy lasts until `cleanup` is closed."""
    storage = Storage(path)
    try:
        _survey(storage, _readable_form(storage, cleanup), cleanup)
    except sqlite3.DatabaseError as error:
        raise UnreadableFileError(
            f"{path} is too damaged to read ({error}). Copy it again from its source, or try "
            "the .recover command of the sqlite3 tool."
        ) from error
    except OSError as error:
        raise read_error(path, error) from error
    return storage


def read_error(path: Path, error: OSError) -> NavmetricsError:
    """What to tell the user when the system refuses."""
    return NavmetricsError(
        f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions."
    )


def _readable_form(storage: Storage, cleanup: ExitStack) -> Path:
    """The file itself, or a temporary copy if it is compressed or has a journal to apply."""
    path = storage.path
    packed = _first_bytes(path).startswith(ZSTD_MAGIC)
    if not packed and not sqlite_file.journals(path):
        return path
    try:
        copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="navmetrics-")), "bag")
        if not packed:
            sqlite_file.settle(path, copy)
        elif not unpack_file(path, copy):
            storage.report_cut()
    except OSError as error:
        raise NavmetricsError(
            f"Cannot unpack {path} into {tempfile.gettempdir()}: {error.strerror}. "
            "Set TMPDIR to a folder with room for it."
        ) from error
    return copy


def _survey(storage: Storage, source: Path, cleanup: ExitStack) -> None:
    start = _first_bytes(source)
    if start.startswith(mcap_records.MAGIC):
        if not read_summary(storage, source):
            scan(storage, source)
    elif start.startswith(sqlite_file.MAGIC):
        sqlite_file.survey(storage, source)
    elif start.startswith(_ROS1_MAGIC):
        library("rosbags")
        from navmetrics_ros.sources.bags import ros1 as ros1_file

        ros1_file.survey(storage, source, cleanup)
    else:
        raise UnreadableFileError(f"{storage.path} {_why_no_bag(start)}")


def _why_no_bag(start: bytes) -> str:
    if start.startswith(_LFS_POINTER):
        return "is a Git LFS pointer, not the recording itself. Run `git lfs pull`."
    if any(
        magic.startswith(start.rstrip(b"\0")) for magic in (mcap_records.MAGIC, sqlite_file.MAGIC)
    ):
        return "is empty, or cut off before its first message. Copy or record it again."
    return "is not a bag. Give a bag folder, or an MCAP, sqlite3 (.db3) or ROS 1 (.bag) file."


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(32)
