"""A file of JSON lines that only grows, and survives a crash in the middle of a line."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError

_LOG = logging.getLogger(__name__)


def to_json(value: Mapping[str, Any]) -> str:
    """One line of strict JSON: the same text on disk and on topics."""
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def replace_file(path: Path, data: bytes, *, durable: bool = False) -> None:
    """A reader finds the old content or the new. If `durable`, so it is after a power cut."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("wb") as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def stamp_of(path: Path) -> str | None:
    """Differs after any change to a file, even one that puts its size and time back."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _lines(records: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(to_json(record) + "\n" for record in records).encode()


class Journal:
    """Remembers how far it has read, so that following a long file costs only its new lines."""

    def __init__(
        self,
        path: Path,
        offset: int = 0,
        lines: int = 0,
        *,
        on_torn: Callable[[int], object] | None = None,
    ) -> None:
        """Begin at a `position`. `on_torn` takes the number of a torn line, for no warning."""
        self.path = path
        self._offset, self._lines = offset, lines
        self.on_torn = on_torn or (lambda number: _LOG.warning("%s", self.about_torn(number)))
        self.at = self.number = 0
        """The offset and the number of the line that was read last."""

    @property
    def position(self) -> tuple[int, int]:
        """How many bytes and lines have been read."""
        return self._offset, self._lines

    def place_of(self, number: int) -> str:
        """The file and line, for a message."""
        return f"{self.path}, line {number}"

    def about_torn(self, number: int) -> str:
        """The warning for a line that is no record."""
        return f"Line {number} of {self.path} is torn or damaged and is passed over."

    def read_new(self) -> Iterator[dict[str, Any]]:
        """The records added since the last call. A torn line is reported and passed over."""
        return filter(None, map(self.parse, self.new_lines()))

    def read_at(self, offsets: Sequence[int]) -> Iterator[dict[str, Any]]:
        """The records that begin at these offsets. A torn one is empty."""
        if offsets:
            with self.path.open("rb") as stream:
                for offset in offsets:
                    stream.seek(offset)
                    yield _record(stream.readline()) or {}

    def new_lines(self) -> Iterator[bytes]:
        """As `read_new`, but not parsed."""
        try:
            with self.path.open("rb", buffering=2**18) as stream:
                stream.seek(self._offset)
                for line in stream:
                    self.at, self.number = self._offset, self._lines + 1
                    self._offset += len(line)
                    self._lines += line.endswith(b"\n")
                    yield line
        except FileNotFoundError:
            return
        except OSError as error:
            raise NavmetricsError(
                f"Cannot read {self.path}: {error.strerror}. Check its permissions."
            ) from error

    def append(self, records: Iterable[Mapping[str, Any]]) -> None:
        """Put records on disk, all or none. The caller holds the folder's lock."""
        data = _lines(records)
        with self.path.open("a+b", buffering=0) as stream:
            size = stream.seek(0, os.SEEK_END)
            if size:
                stream.seek(size - 1)
                if stream.read(1) != b"\n":
                    data = b"\n" + data
            try:
                rest = memoryview(data)
                while rest:
                    rest = rest[stream.write(rest) :]
                os.fsync(stream.fileno())
            except OSError:
                stream.truncate(size)
                raise

    def rewrite(self, records: Iterable[Mapping[str, Any]]) -> None:
        """Replace the file at one stroke. The caller holds the folder's lock."""
        replace_file(self.path, _lines(records), durable=True)

    def parse(self, line: bytes) -> dict[str, Any] | None:
        """The record in the line that was read last."""
        record = _record(line)
        if record is None and not line.isspace():
            self.on_torn(self.number)
        return record


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
