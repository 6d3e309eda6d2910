"""Writing a file that people go on to edit."""

from __future__ import annotations

from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError


def write_new(path: Path, data: bytes, *, force: bool) -> None:
    """Write the file, but replace one with other content only if forced."""
    try:
        if not force and path.exists() and path.read_bytes() != data:
            raise NavmetricsError(f"{path} exists already. Choose another name, or give --force.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise NavmetricsError(f"Cannot write {path}: {error.strerror}. Choose another.") from error
