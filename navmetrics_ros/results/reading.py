"""Reading a results folder."""

from __future__ import annotations

import logging
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.results import layout
from navmetrics_ros.results.annotations import Annotation, apply_annotation
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.scoring.episode import FORMAT_VERSION, Episode, Paths

if TYPE_CHECKING:
    from navmetrics_ros.maps.grid import Grid

_LOG = logging.getLogger(__name__)
_FIELDS = frozenset(each.name for each in fields(Episode))
_TUPLES = ("start", "goal", "final", "collision_events", "flags")


def load_results(folder: str | Path) -> list[Episode]:
    """The episodes of a results folder, in order, with their annotations applied.

    Excluded episodes are among them, with the reason in `excluded`.
    """
    folder = results_folder(folder)
    episodes = {
        episode.episode_id: episode
        for episode in map(parse_episode, Journal(folder / layout.EPISODES).read_new())
    }
    for line in Journal(folder / layout.ANNOTATIONS).read_new():
        annotation = Annotation.from_dict(line)
        if annotation.episode_id in episodes:
            episodes[annotation.episode_id] = apply_annotation(
                episodes[annotation.episode_id], annotation
            )
        else:
            _LOG.warning("%s annotates %s, which is not there.", folder, annotation.episode_id)
    return list(episodes.values())


def load_paths(folder: str | Path) -> dict[str, Paths]:
    """The stored geometry of each episode, by episode id."""
    import numpy as np

    return {
        line["episode_id"]: Paths(
            driven=np.array(line["driven"], float).reshape(-1, 3),
            reference=np.array(line["reference"], float).reshape(-1, 2),
            first_plan=np.array(line["first_plan"], float).reshape(-1, 2),
            breaks=tuple(line["breaks"]),
        )
        for line in Journal(results_folder(folder) / layout.PATHS).read_new()
    }


def load_stored_map(folder: str | Path, map_id: str) -> Grid | None:
    """The map that episodes with this `map_id` were scored on, if the folder still has it."""
    from navmetrics_ros.maps.files import load_map

    path = layout.map_file(results_folder(folder), map_id)
    return load_map(path) if path.exists() else None


def load_settings(folder: str | Path) -> list[dict[str, Any]]:
    """Each distinct set of settings that has written to the folder, oldest first."""
    return list(Journal(results_folder(folder) / layout.SETTINGS).read_new())


def parse_episode(line: dict[str, Any]) -> Episode:
    """One line of episodes.jsonl."""
    version = line.get("format_version")
    if version != FORMAT_VERSION or "episode_id" not in line:
        raise NavmetricsError(
            f"An episode has format_version {version!r} and id {line.get('episode_id')!r}, but "
            f"this release reads version {FORMAT_VERSION}. Upgrade navmetrics_ros, or check that "
            "it wrote this folder."
        )
    if not line.keys() <= _FIELDS:
        line = {name: value for name, value in line.items() if name in _FIELDS}
    for name in _TUPLES:
        if line.get(name) is not None:
            line[name] = tuple(line[name])
    return Episode(**line)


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
