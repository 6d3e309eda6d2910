"""What each episode asked for: Habitat's and VLN-CE's episode files, or a table of goals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.yaml_files import finite_number
from navmetrics_ros.scoring.runs import checked_length, checked_points
from navmetrics_ros.sources.trajectories.files import JSON_SUFFIXES
from navmetrics_ros.sources.trajectories.tables import parse_table, plain_id
from navmetrics_ros.sources.trajectories.text import (
    laid_out_as,
    naming,
    read_json,
    read_text,
    suffix_of,
)

_CONTENT = "{data_path}/content/{scene}.json.gz"


@dataclass(frozen=True, eq=False)
class Task:
    """One episode of an episode file. With no name, it stands for every episode."""

    name: str
    goals: Floats | None
    shortest_path_m: float | None = None
    scene: str = ""
    start: Floats | None = None
    reference: Floats | None = None
    instruction: str = ""
    up: str | None = None


def scene_name(path: object) -> str:
    """What a scene's mesh and its navmesh have in common: `house` for `data/house.basis.glb`."""
    return PurePosixPath(str(path)).name.partition(".")[0]


def read_tasks(path: Path) -> list[Task]:
    """Every episode of a file, and of the files for each scene that a split keeps beside it."""
    with naming(path):
        if suffix_of(path) not in JSON_SUFFIXES:
            return list(_from_table(read_text(path)))
        with laid_out_as("Habitat's episodes, in a list called `episodes`"):
            document = read_json(path)
            tasks = list(_from_habitat(document))
            pattern = document.get("content_scenes_path", _CONTENT).removeprefix("{data_path}/")
            if not tasks and not pattern.startswith("/"):
                for part in sorted(path.parent.glob(pattern.replace("{scene}", "*"))):
                    with naming(part):
                        tasks += _from_habitat(read_json(part))
        if not tasks:
            raise NavmetricsError("It holds no episode, and no content/ folder beside it does.")
    return tasks


def _from_table(text: str) -> Iterator[Task]:
    if (table := parse_table(text)) is None:
        raise NavmetricsError("No header names the columns. Give episode, x, y and perhaps z.")
    goals = table.points("goal_" if table.has_goals else "")
    for key, rows in table.groups("scene", "episode"):
        yield Task(
            key.get("episode", ""),
            checked_points(goals[rows], "the goals"),
            table.least_length_m(rows),
            scene_name(key.get("scene", "")),
        )


def _from_habitat(document: dict[str, Any]) -> Iterator[Task]:
    by_category: dict[str, Floats | None] = {}
    for place, episode in enumerate(document["episodes"]):
        category, scene = episode.get("object_category"), episode.get("scene_id") or ""
        # Habitat numbers ObjectNav's episodes afresh as it loads them, and logs those numbers.
        name = plain_id(place if category else episode["episode_id"])
        with naming(f"Episode {name}"):
            if category and not episode.get("goals"):
                key = f"{PurePosixPath(scene).name}_{category}"
                if key not in by_category:
                    by_category[key] = _targets(document["goals_by_category"][key], of_objects=True)
                goals = by_category[key]
            else:
                goals = _targets(episode.get("goals") or (), of_objects=bool(category))
            length_m = finite_number(
                {**(episode.get("info") or {}), **episode}.get("geodesic_distance")
            )
            instruction = episode.get("instruction")
            yield Task(
                name,
                goals,
                None if length_m is None or length_m < 0 else checked_length(length_m),
                scene_name(scene),
                _points_if_any(episode.get("start_position"), "start_position"),
                _points_if_any(episode.get("reference_path"), "reference_path"),
                plain_id(instruction.get("instruction_id", ""))
                if isinstance(instruction, dict)
                else "",
                up="y",
            )


def _targets(goals: Any, *, of_objects: bool) -> Floats | None:
    """An object is reached at any of its view points."""
    if of_objects:
        goals = [view["agent_state"] for goal in goals for view in goal["view_points"]]
    return _points_if_any([goal["position"] for goal in goals], "the goals")


def _points_if_any(values: Any, what: str) -> Floats | None:
    return checked_points(values, what) if values else None
