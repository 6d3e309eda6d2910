"""The episodes of several results folders, with each trial counted once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from navmetrics_ros.analysis.selection import rows_where
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.results.reading import load_results
from navmetrics_ros.summary.counting import restated

_DRIVE = attrgetter(
    "source", "labels", "start_time", "duration_s", "start", "goal", "end_reason", "path_length_m"
)
"""What neither an annotation nor another success radius changes."""


@dataclass(frozen=True)
class Loaded:
    """Episodes, excluded ones too, in the order of their folders."""

    episodes: list[Episode]
    found_in: list[Path]
    """The folder of each episode. An id is unique only within one."""
    numbers: list[int]
    """Of each episode in its folder, from 1, as `navmetrics annotate` counts them."""
    notes: list[str]


def load_folders(folders: Sequence[str | Path], where: Sequence[str] = ()) -> Loaded:
    """Read the folders. Of a trial's copies, the annotated one counts.

    With `where`, only the episodes that meet those conditions are kept.
    """
    loaded = Loaded([], [], [], [])
    rows: dict[str, list[int]] = defaultdict(list)
    repeats: Counter[tuple[Path, Path]] = Counter()
    for folder in dict.fromkeys(map(Path, folders)):
        for number, episode in enumerate(map(restated, load_results(folder)), 1):
            same_id = rows[episode.episode_id]
            row = next((r for r in same_id if _same_trial(loaded.episodes[r], episode)), None)
            if row is None:
                same_id.append(len(loaded.episodes))
                loaded.episodes.append(episode)
                loaded.found_in.append(folder)
                loaded.numbers.append(number)
            else:
                found_in = loaded.found_in[row], folder
                repeats[found_in] += 1
                loaded.episodes[row] = _more_annotated(loaded.episodes[row], episode, found_in)
    for (first, copy), count in repeats.items():
        loaded.notes.append(
            f"{copy} repeats {count_of(count, 'episode')} of {first}. Each counts once."
        )
    return _only(loaded, where, listed(folders)) if where and loaded.episodes else loaded


def _only(loaded: Loaded, where: Sequence[str], name: str) -> Loaded:
    rows = rows_where(loaded.episodes, where, name)
    note = (
        f"Of the {count_of(len(loaded.episodes), 'episode')} in {name}, only the {len(rows):,} "
        f"with {listed(where, limit=len(where))} are used."
    )
    return Loaded(
        [loaded.episodes[row] for row in rows],
        [loaded.found_in[row] for row in rows],
        [loaded.numbers[row] for row in rows],
        [*loaded.notes, note],
    )


def count_shared(runs: Sequence[Sequence[Episode]]) -> int:
    """How many trials are also in an earlier run."""
    by_id: dict[str, list[Episode]] = defaultdict(list)
    shared = 0
    for run in runs:
        shared += sum(any(_same_trial(x, e) for x in by_id.get(e.episode_id, ())) for e in run)
        for episode in run:
            by_id[episode.episode_id].append(episode)
    return shared


def _same_trial(one: Episode, other: Episode) -> bool:
    """For two episodes of one id, which on simulated time different trials can share."""
    if _DRIVE(one) != _DRIVE(other):
        return False
    taped = "measured" in (one.pose_source, other.pose_source)
    return taped or (one.ne_m, one.final) == (other.ne_m, other.final)


def _more_annotated(one: Episode, other: Episode, found_in: tuple[Path, Path]) -> Episode:
    first, second = _annotations(one), _annotations(other)
    if first >= second:
        return one
    if second > first:
        return other
    raise NavmetricsError(
        f"{found_in[0]} and {found_in[1]} both hold episode {one.episode_id}, annotated "
        "differently. Give only one of them, or annotate both alike."
    )


def _annotations(episode: Episode) -> set[tuple[str, object]]:
    """Those that change a figure."""
    made = {
        ("ne_m", episode.ne_m): episode.pose_source == "measured",
        ("collisions", episode.collisions): Flag.collisions_annotated.name in episode.flags,
        ("excluded", None): bool(episode.excluded),
    }
    return {annotation for annotation, is_made in made.items() if is_made}
