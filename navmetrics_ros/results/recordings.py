"""recordings.jsonl: the recordings that have been scored, and with what settings."""

from __future__ import annotations

from typing import Any

Entry = dict[str, Any]
RecordingKey = tuple[str, str]
"""A recording's fingerprint, and the namespace that was asked for."""


def key_of(entry: Entry) -> RecordingKey:
    """Of several lines with one key, the last counts."""
    return entry["fingerprint"], entry["settings"]["namespace"]


def is_whole(entry: Entry) -> bool:
    """A line that is not only costs the time to read its recording again."""
    used = entry.get("settings")
    return (
        isinstance(used, dict)
        and isinstance(used.get("labels"), dict)
        and "done" in entry
        and all(isinstance(each, str) for each in map(entry.get, ("path", "fingerprint")))
        and isinstance(used.get("namespace"), str)
    )
