"""trajectories.jsonl: the paths of each episode."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from navmetrics_ros.core.episode import Paths
from navmetrics_ros.results import layout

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


class Trajectories:
    """Reads single lines of a long file, and nothing until it is asked."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / layout.PATHS
        self._offsets: dict[str, int] = {}
        self._end = 0

    def ids(self) -> list[str]:
        """Of every episode that was ever stored, in order."""
        self._index()
        return list(self._offsets)

    def get(self, name: str) -> Paths | None:
        """An episode's latest paths."""
        self._index()
        if name not in self._offsets:
            return None
        with self._path.open("rb") as stream:
            stream.seek(self._offsets[name])
            try:
                return parse_paths(json.loads(stream.readline()))
            except ValueError:
                return None

    def _index(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as stream:
            stream.seek(self._end)
            for line in stream:
                if found := _ID.match(line):
                    self._offsets[found[1].decode()] = self._end
                self._end += len(line)
