"""A file of JSON lines that only grows, and survives a crash in the middle of a line."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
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


def _lines(records: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(to_json(record) + "\n" for record in records).encode()


class Journal:
    """Remembers how far it has read, so that following a long file costs only its new lines."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._lines = 0
        self._number = 0

    @property
    def place(self) -> str:
        """The file and line of the record that was read last."""
        return f"{self.path}, line {self._number}"

    def read_new(self) -> Iterator[dict[str, Any]]:
        """The records added since the last call. A torn line is reported and passed over."""
        try:
            with self.path.open("rb") as stream:
                stream.seek(self._offset)
                for line in stream:
                    self._offset += len(line)
                    self._number = self._lines + 1
                    self._lines += line.endswith(b"\n")
                    if record := self._parse(line, self._number):
                        yield record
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

    def _parse(self, line: bytes, number: int) -> dict[str, Any] | None:
        if line.isspace():
            return None
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            _LOG.warning("Line %d of %s is torn or damaged and is passed over.", number, self.path)
            return None
        return record
