"""Tells recordings apart by their content."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

from navmetrics_ros.sources.bags.formats import read_error
from navmetrics_ros.sources.bags.sqlite.file import journals

_SAMPLES = 256
_SAMPLE_BYTES = 64 * 1024


def fingerprint(files: Iterable[Path]) -> str:
    """A hash of each file's size and content, but not of its name.

    A file of up to 16 MiB is hashed whole; a larger one at 256 even places, both ends included.
    """
    digest = hashlib.sha256()
    for path in files:
        try:
            for file in (path, *journals(path)):
                digest.update(_file_digest(file))
        except OSError as error:
            raise read_error(path, error) from error
    return digest.hexdigest()[:32]


def _file_digest(path: Path) -> bytes:
    size_bytes = path.stat().st_size
    digest = hashlib.sha256(size_bytes.to_bytes(8, "little"))
    with path.open("rb") as stream:
        for sample in range(_SAMPLES):
            if size_bytes > _SAMPLES * _SAMPLE_BYTES:
                stream.seek((size_bytes - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
            digest.update(stream.read(_SAMPLE_BYTES))
    return digest.digest()
