"""origins.jsonl: which recordings each episode was found in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from navmetrics_ros.results import layout
from navmetrics_ros.results.journal import Journal

RecordingKey = tuple[str, str]
"""A recording's fingerprint, and the namespace that was asked for."""


@dataclass
class Origin:
    """One pass over one recording."""

    key: RecordingKey
    is_unlisted: bool = False
    """Whether it was scored before folders listed origins."""
    unlisted: frozenset[str] = frozenset()
    """Its episodes from then, known by the recording's name."""
    perhaps: frozenset[str] = frozenset()
    """Likewise, but another recording has the same name."""
    met: set[str] = field(default_factory=set)
    """The stored episodes that this pass has accounted for."""
    other_runs: set[RecordingKey] = field(default_factory=set)
    """Recordings that were found to hold another drive at the same time."""


class Origins:
    """A line is written before its episode, so an episode that is listed and absent is lost."""

    def __init__(self, folder: Path) -> None:
        self._journal = Journal(folder / layout.ORIGINS)
        self._episodes: dict[RecordingKey, set[str]] = defaultdict(set)
        self._recordings: dict[str, set[RecordingKey]] = {}
        self._unsaved: list[dict[str, Any]] = []
        self.withdrawn: set[str] = set()
        """Ids of episodes that a later evaluator did not find again. None is given out twice."""
        for line in self._journal.read_new():
            self._take(line)

    def __contains__(self, name: str) -> bool:
        return name in self._recordings or name in self.withdrawn

    def episodes_of(self, key: RecordingKey) -> set[str]:
        """The ids of a recording's episodes."""
        return self._episodes[key] - self.withdrawn

    def recordings_of(self, name: str) -> set[RecordingKey]:
        """The recordings that hold an episode."""
        return self._recordings.get(name, set())

    def link(self, names: Iterable[str], key: RecordingKey) -> None:
        """Note that the recording holds these episodes."""
        for name in names:
            if key not in self.recordings_of(name):
                self._note({"episode_id": name, "fingerprint": key[0], "namespace": key[1]})

    def withdraw(self, names: Iterable[str]) -> None:
        """Note that these episodes are gone on purpose."""
        for name in names:
            self._note({"episode_id": name, "withdrawn": True})

    def save(self) -> None:
        """Put the notes on disk. The caller holds the folder's lock."""
        if self._unsaved:
            self._journal.append(self._unsaved)
        self._unsaved = []

    def _note(self, line: dict[str, Any]) -> None:
        self._unsaved.append(line)
        self._take(line)

    def _take(self, line: dict[str, Any]) -> None:
        name = str(line.get("episode_id"))
        if line.get("withdrawn"):
            self.withdrawn.add(name)
        else:
            key = str(line.get("fingerprint")), str(line.get("namespace"))
            self._episodes[key].add(name)
            self._recordings.setdefault(name, set()).add(key)
