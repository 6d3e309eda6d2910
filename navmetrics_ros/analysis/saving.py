"""Writing a table, a report or a figure to the file that the user names."""

from __future__ import annotations

from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results import layout

_RESULTS_FILES = {value for name, value in vars(layout).items() if name.isupper()}


def save(file: str | Path, content: str | bytes) -> None:
    """Write the file, and make its folder. The files of a results folder are never replaced."""
    path = Path(file).expanduser()
    if path.name in _RESULTS_FILES and (path.parent / layout.EPISODES).exists():
        raise NavmetricsError(f"{path} belongs to a results folder. Choose another file name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
    except OSError as error:
        raise NavmetricsError(
            f"Cannot write {path}: {error.strerror}. Name a file in a writable folder."
        ) from error
