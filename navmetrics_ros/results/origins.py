"""origins.jsonl: which recordings each episode was found in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.results import layout
from navmetrics_ros.results.index import Index
from navmetrics_ros.results.recordings import RecordingKey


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
    compared: list[tuple[Episode, set[RecordingKey]]] = field(default_factory=list)
    """Its episodes so far, each with the recordings that hold what may be a copy of it."""
    other_runs: set[RecordingKey] = field(default_factory=set)
    """Recordings that were found to hold another drive at the same time."""


class Origins:
    """A line is written before its episode, so an episode that is listed and absent is lost."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._episodes: dict[RecordingKey, set[str]] = defaultdict(set)
        self._recordings: dict[str, set[RecordingKey]] = {}
        self._unsaved: list[dict[str, Any]] = []

    def __contains__(self, name: str) -> bool:
        """Also if it is withdrawn: no id is given out twice."""
        withdrawn = "SELECT 1 FROM withdrawn WHERE id = ?"
        return bool(self.recordings_of(name) or self._index.rows(withdrawn, name))

    def episodes_of(self, key: RecordingKey) -> set[str]:
        """The ids of a recording's episodes, but for withdrawn ones."""
        rows = self._index.rows(
            "SELECT id FROM origins WHERE fingerprint = ? AND namespace = ? "
            "AND id NOT IN (SELECT id FROM withdrawn)",
            *key,
        )
        return {name for (name,) in rows} | self._episodes[key]

    def recordings_of(self, name: str) -> set[RecordingKey]:
        """The recordings that hold an episode."""
        if name not in self._recordings:
            rows = self._index.rows("SELECT fingerprint, namespace FROM origins WHERE id = ?", name)
            self._recordings[name] = set(map(tuple, rows))
        return self._recordings[name]

    def link(self, names: Iterable[str], key: RecordingKey) -> None:
        """Note that the recording holds these episodes."""
        for name in names:
            if key not in self.recordings_of(name):
                self._recordings[name].add(key)
                self._episodes[key].add(name)
                self._unsaved.append(
                    {"episode_id": name, "fingerprint": key[0], "namespace": key[1]}
                )

    def save(self, *, withdrawn: Iterable[str] = ()) -> None:
        """Put the notes on disk, and that the `withdrawn` episodes are gone on purpose."""
        self._unsaved += ({"episode_id": name, "withdrawn": True} for name in sorted(withdrawn))
        if self._unsaved:
            self._index.append(layout.ORIGINS, self._unsaved)
        self._unsaved = []
        self._episodes.clear()
