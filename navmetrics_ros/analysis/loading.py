"""The episodes of several results folders, with each trial counted once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.analysis.selection import rows_where
from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.results.reading import load_episodes
from navmetrics_ros.summary.counting import all_restated
from navmetrics_ros.summary.episodes import Episodes

_DRIVE = attrgetter(
    "episode_id", "source", "labels", "start_time", "duration_s", "start", "goal", "end_reason",
    "path_length_m",
)  # fmt: skip
"""What neither an annotation nor another success radius changes."""


@dataclass(frozen=True, eq=False)
class Loaded:
    """Episodes, excluded ones too, in the order of their folders."""

    episodes: Episodes
    found_in: NDArray[Any]
    """The folder of each episode. An id is unique only within one."""
    numbers: Ints
    """Of each episode in its folder, from 1, as `navmetrics annotate` counts them."""
    notes: Sequence[str] = ()

    @classmethod
    def joined(cls, every: Sequence[Loaded]) -> Loaded:
        """One after another, as they are."""
        return cls(
            Episodes.joined(each.episodes for each in every),
            np.concatenate([np.empty(0, object), *(each.found_in for each in every)]),
            np.concatenate([np.empty(0, np.int64), *(each.numbers for each in every)]),
            [note for each in every for note in each.notes],
        )

    def take(self, rows: Sequence[int] | Ints) -> Loaded:
        """Only these episodes."""
        return Loaded(self.episodes.take(rows), self.found_in[rows], self.numbers[rows], self.notes)


class _Trial(NamedTuple):
    drive: tuple[Any, ...]
    ending: tuple[Any, ...] | None
    """None if a tape has replaced it."""
    annotations: frozenset[tuple[str, object]]

    @classmethod
    def of(cls, episode: Episode) -> _Trial:
        ending = None if episode.pose_source == "measured" else (episode.ne_m, episode.final)
        return cls(_DRIVE(episode), ending, _annotations(episode))

    def is_same(self, other: _Trial) -> bool:
        """On simulated time, different trials can share an id."""
        endings = self.ending, other.ending
        return self.drive == other.drive and (None in endings or endings[0] == endings[1])


def read_folders(folders: Sequence[str | Path], where: Sequence[str] = ()) -> Loaded:
    """Read the folders. Of a trial's copies, the annotated one counts.

    With `where`, only the episodes that meet those conditions are kept.
    """
    every = list(map(_read_folder, dict.fromkeys(map(Path, folders))))
    loaded = every[0] if len(every) == 1 else _without_copies(Loaded.joined(every))
    return _only(loaded, where, listed(folders)) if where and loaded.episodes else loaded


def _read_folder(folder: Path) -> Loaded:
    episodes = all_restated(load_episodes(folder))
    return Loaded(episodes, np.full(len(episodes), folder, object), np.arange(len(episodes)) + 1)


def _without_copies(loaded: Loaded) -> Loaded:
    """A trial keeps the place of its first copy."""
    rows, kept = np.arange(len(loaded.episodes)), np.ones(len(loaded.episodes), bool)
    firsts: dict[int, dict[int, _Trial]] = defaultdict(dict)
    repeats: Counter[tuple[Path, Path]] = Counter()
    for row, key, trial in _suspects(loaded.episodes):
        alike = firsts[key]
        first = next((at for at, other in alike.items() if other.is_same(trial)), None)
        if first is None:
            alike[row] = trial
            continue
        found_in = loaded.found_in[first], loaded.found_in[row]
        repeats[found_in] += 1
        kept[row] = False
        if trial.annotations > alike[first].annotations:
            alike[first], rows[first] = trial, row
        elif not trial.annotations <= alike[first].annotations:
            raise NavmetricsError(
                f"{found_in[0]} and {found_in[1]} both hold episode {trial.drive[0]}, annotated "
                "differently. Give only one of them, or annotate both alike."
            )
    notes = [
        f"{copy} repeats {count_of(count, 'episode')} of {first}. Each counts once."
        for (first, copy), count in repeats.items()
    ]
    episodes = loaded.episodes.take(rows[kept])
    return Loaded(episodes, loaded.found_in[kept], loaded.numbers[kept], notes)


def _only(loaded: Loaded, where: Sequence[str], name: str) -> Loaded:
    rows = rows_where(loaded.episodes, where, name)
    note = (
        f"Of the {count_of(len(loaded.episodes), 'episode')} in {name}, only the {len(rows):,} "
        f"with {listed(where, limit=len(where))} are used."
    )
    return replace(loaded.take(rows), notes=[*loaded.notes, note])


def count_shared(runs: Sequence[Sequence[Episode]]) -> int:
    """How many trials are also in an earlier run."""
    run_of = np.repeat(np.arange(len(runs)), list(map(len, runs)))
    seen: dict[int, list[tuple[int, _Trial]]] = defaultdict(list)
    shared = 0
    for row, key, trial in _suspects(Episodes.joined(runs)):
        shared += any(run < run_of[row] and trial.is_same(other) for run, other in seen[key])
        seen[key].append((run_of[row], trial))
    return shared


def _suspects(episodes: Episodes) -> Iterator[tuple[int, int, _Trial]]:
    """The row, key and trial of each episode that may be another's copy. Copies share a key."""
    _, keys, sizes = np.unique(episodes.numbers(_key), return_inverse=True, return_counts=True)
    rows = np.flatnonzero(sizes[keys] > 1)
    return zip(rows.tolist(), keys[rows].tolist(), episodes.take(rows).map(_Trial.of), strict=True)


def _key(episode: Episode) -> int:
    return hash((episode.episode_id, episode.duration_s, episode.path_length_m))


def _annotations(episode: Episode) -> frozenset[tuple[str, object]]:
    """Those that change a figure."""
    made = {
        ("ne_m", episode.ne_m): episode.pose_source == "measured",
        ("collisions", episode.collisions): Flag.collisions_annotated.name in episode.flags,
        ("excluded", None): bool(episode.excluded),
    }
    return frozenset(annotation for annotation, is_made in made.items() if is_made)
