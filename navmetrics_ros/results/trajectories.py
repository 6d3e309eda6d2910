"""trajectories.jsonl: the paths of each episode."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from navmetrics_ros.core.episode import Paths
from navmetrics_ros.results import layout
from navmetrics_ros.results.journal import Journal

_LOG = logging.getLogger(__name__)
_ID = re.compile(rb'\{"episode_id": ?"(\w+)"')


def paths_line(name: str, paths: Paths) -> dict[str, Any]:
    """An episode's line. It has heights only if they vary."""
    heights_m = [] if paths.heights_m is None else paths.heights_m.round(3).tolist()
    return {
        "episode_id": name,
        "driven": paths.driven.round(3).tolist(),
        "reference": paths.reference.round(3).tolist(),
        "first_plan": paths.first_plan.round(3).tolist(),
        "breaks": paths.breaks,
    } | ({"heights_m": heights_m} if len({*heights_m}) > 1 else {})


def parse_paths(line: Mapping[str, Any]) -> Paths | None:
    """The paths of a line, or None if it is damaged."""
    import numpy as np

    try:
        driven, heights_m = np.array(line["driven"], float).reshape(-1, 3), line.get("heights_m")
        return Paths(
            driven=driven,
            reference=np.array(line["reference"], float).reshape(-1, 2),
            first_plan=np.array(line["first_plan"], float).reshape(-1, 2),
            breaks=tuple(map(int, line["breaks"])),
            heights_m=np.array(heights_m, float).reshape(len(driven)) if heights_m else None,
        )
    except (KeyError, TypeError, ValueError):
        _LOG.warning("The stored paths of episode %s are damaged.", line.get("episode_id"))
        return None


def path_offsets(journal: Journal) -> Iterator[tuple[str, int]]:
    """The episode and the offset of each new line. Few need parsing for that."""
    for line in journal.new_lines():
        if (found := _ID.match(line)) and line.endswith(b"}\n"):
            yield found[1].decode(), journal.at
        elif record := journal.parse(line):
            yield str(record.get("episode_id")), journal.at


def paths_at(folder: Path, offset: int) -> Paths | None:
    """The paths of the line that begins there."""
    return parse_paths(*Journal(folder / layout.PATHS).read_at([offset]))


class StoredPaths(Mapping[str, Paths]):
    """Each episode's latest paths, read when they are asked for. Damaged ones are absent."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._offsets = folder, dict(path_offsets(Journal(folder / layout.PATHS)))

    def __getitem__(self, name: str) -> Paths:
        if paths := paths_at(self._folder, self._offsets[name]):
            return paths
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._offsets if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
