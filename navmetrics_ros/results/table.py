"""episodes.csv: the record again, one flat row an episode."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass, fields

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.measures import DERIVED, derived_values
from navmetrics_ros.results.cells import csv_cell

_POSES = ("start", "goal", "final", "final_estimated")
_NESTED = ("labels", "custom", "collision_events", "events", "flags", *_POSES)
_PLAIN = [each.name for each in fields(Episode) if each.name not in _NESTED]


@dataclass(frozen=True)
class Columns:
    """The columns that depend on the episodes."""

    labels: tuple[str, ...]
    custom: tuple[str, ...]

    @classmethod
    def of(cls, episodes: Iterable[Episode]) -> Columns:
        """One column for each label and each custom metric."""
        labels, custom = set[str](), set[str]()
        for episode in episodes:
            labels.update(episode.labels)
            custom.update(episode.custom)
        return cls(tuple(sorted(labels)), tuple(sorted(custom)))

    def cover(self, episode: Episode) -> bool:
        """Whether the episode fits without a new column."""
        return episode.labels.keys() <= {*self.labels} and episode.custom.keys() <= {*self.custom}

    def names(self) -> list[str]:
        """Of every column."""
        return [
            *_PLAIN,
            *(measure.key for measure in DERIVED),
            *(f"{pose}_{part}" for pose in _POSES for part in ("x", "y", "yaw")),
            "flags",
            *(f"label_{key}" for key in self.labels),
            *(f"custom_{key}" for key in self.custom),
        ]

    def values(self, episode: Episode) -> list[object]:
        """An episode's value in every column."""
        return [
            *(getattr(episode, name) for name in _PLAIN),
            *derived_values(episode).values(),
            *(part for pose in _POSES for part in getattr(episode, pose) or (None,) * 3),
            " ".join(episode.flags),
            *map(episode.labels.get, self.labels),
            *map(episode.custom.get, self.custom),
        ]

    def header(self) -> bytes:
        """The first line."""
        return _lines([self.names()])

    def rows(self, episodes: Iterable[Episode]) -> bytes:
        """One line for each episode."""
        return _lines(map(self.values, episodes))


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(csv_cell, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")
