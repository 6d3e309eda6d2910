"""Reading a results folder."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results import layout
from navmetrics_ros.results.annotations import apply_annotation
from navmetrics_ros.results.blocks import parse_episode as parse_episode
from navmetrics_ros.results.index import read_record
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.record import Record
from navmetrics_ros.results.trajectories import StoredPaths

if TYPE_CHECKING:
    from navmetrics_ros.maps.grid import Grid
    from navmetrics_ros.summary.episodes import Episodes

_LOG = logging.getLogger(__name__)


def load_results(folder: str | Path) -> list[Episode]:
    """The episodes of a results folder, in order, with their annotations applied.

    Excluded episodes are among them, with the reason in `excluded`.
    """
    return list(load_episodes(folder, as_objects=True))


def load_episodes(folder: str | Path, *, as_objects: bool = False) -> Episodes:
    """The same as columns, and by default without an object for each."""
    record = read_record(results_folder(folder), as_objects=as_objects)
    if record.faults:
        raise NavmetricsError(next(iter(record.faults.values())))
    named = {each.episode_id for each in record.annotations}
    if absent := named and named.difference(record.episodes.map(attrgetter("episode_id"))):
        origins = Journal(record.folder / layout.ORIGINS).read_new()
        withdrawn = {str(line.get("episode_id")) for line in origins if line.get("withdrawn")}
        for name in sorted(absent - withdrawn):
            _LOG.warning("%s annotates %s, which is not there.", record.folder, name)
    return record.annotated()


def load_earlier_states(folder: Path) -> dict[str, list[Episode]]:
    """Every state that each episode was in before the folder was last scored again."""
    history = defaultdict(list)
    for home in (folder / layout.EARLIER).glob("[0-9]*"):
        record = Record(home, as_objects=True)
        episodes = {each.episode_id: each for each in record.episodes}
        for name, episode in episodes.items():
            history[name].append(episode)
        for each in record.annotations:
            if each.episode_id in episodes:
                states = history[each.episode_id]
                states.append(apply_annotation(states[-1], each))
    return history


def load_paths(folder: str | Path) -> Mapping[str, Paths]:
    """The stored geometry of each episode, by episode id."""
    return StoredPaths(results_folder(folder))


def load_stored_map(folder: str | Path, map_id: str) -> Grid | None:
    """The map that episodes with this `map_id` were scored on, if the folder still has it."""
    from navmetrics_ros.maps.files import load_map

    path = layout.map_file(results_folder(folder), map_id)
    return load_map(path) if path.exists() else None


def load_settings(folder: str | Path) -> list[dict[str, Any]]:
    """Each distinct set of settings that has written to the folder, oldest first."""
    return list(Journal(results_folder(folder) / layout.SETTINGS).read_new())


def results_folder(folder: str | Path) -> Path:
    """The folder itself, given it or its record; an error if it is none."""
    path = Path(folder).expanduser()
    if path.name == layout.EPISODES and path.is_file():
        return path.parent
    if not (path / layout.EPISODES).is_file():
        raise NavmetricsError(
            f"{path} is not a results folder: it has no {layout.EPISODES}. Give the folder that "
            "`navmetrics eval --out` or the node's `out` wrote."
        )
    return path
