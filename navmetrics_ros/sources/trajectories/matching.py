"""Giving each trajectory its goals and its reference."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.wording import listed
from navmetrics_ros.scoring.measuring.steps import in_plan
from navmetrics_ros.scoring.runs import Run
from navmetrics_ros.sources.trajectories.files import INSTRUCTION, read_runs
from navmetrics_ros.sources.trajectories.tables import plain_id
from navmetrics_ros.sources.trajectories.tasks import Task, read_tasks, scene_name
from navmetrics_ros.sources.trajectories.text import naming, stem_of
from navmetrics_ros.summary.routes import ROUTE_LABEL, START_TOLERANCE_M


class Matcher:
    """Knows the files that `--episodes` and `--reference` name."""

    def __init__(self, settings: Settings, episodes: Path | None, reference: Path | None) -> None:
        if episodes and settings.goal:
            raise NavmetricsError("Give --episodes or --goal, not both.")
        self._settings, self._episodes, self._reference = settings, episodes, reference
        self.tasks = read_tasks(episodes) if episodes else []
        self.unmatched = set(self.tasks)
        """The episodes that no trajectory has been found for."""
        self._by_name: dict[tuple[bool, str], list[Task]] = defaultdict(list)
        for task in self.tasks:
            self._by_name[False, task.name].append(task)
            self._by_name[True, task.instruction or task.name].append(task)
        references = read_runs(reference) if reference else []
        self._references = {run.name: run.positions for run in references}
        if len(self._references) < len(references):
            raise NavmetricsError(f"{reference} has two references for one episode. Keep one.")

    def read(self, path: Path) -> tuple[list[Run], str]:
        """A file's runs, ready to be scored, and the episode id that its name gave, if it did."""
        runs = read_runs(path)
        is_keyed = any(task.name for task in self.tasks) or any(self._references)
        name = plain_id(stem_of(path)) if is_keyed and not runs[0].name else ""
        with naming(path):
            return [self._completed(replace(run, name=run.name or name)) for run in runs], name

    def _completed(self, run: Run) -> Run:
        labels = {**run.labels, **({"episode": run.name} if run.name else {})}
        if "scene" in labels:
            labels["scene"] = scene_name(labels["scene"])
        if self._settings.goal:
            run = replace(run, goals=np.array([self._settings.goal]))
        if self._episodes:
            task = self._task_of(run, labels.get("scene"))
            self.unmatched.discard(task)
            if task.name:
                labels |= {
                    "episode": task.name,
                    ROUTE_LABEL: "/".join(filter(None, (task.scene, task.name))),
                }
            labels |= {"scene": task.scene} if task.scene else {}
            run = replace(
                run,
                goals=task.goals,
                reference=task.reference,
                shortest_path_m=run.shortest_path_m
                if task.shortest_path_m is None
                else task.shortest_path_m,
                up=task.up or run.up,
            )
        if self._reference:
            run = replace(run, reference=self._reference_of(labels.get("episode", "")))
        if run.goals is None and run.reference is None:
            raise NavmetricsError(
                f"{f'Episode {run.name}' if run.name else 'It'} has no goal. Give --goal X Y, "
                "--episodes with a file that has goals, or --reference."
            )
        return replace(run, labels=labels)

    def _reference_of(self, name: str) -> Floats:
        if (found := self._references.get(name, self._references.get(""))) is None:
            raise NavmetricsError(f"The episode id {name!r} is not in {self._reference}.")
        return found

    def _task_of(self, run: Run, scene: str | None) -> Task:
        """Habitat's ids repeat from scene to scene, so the scene and the start help to tell."""
        named = self._by_name.get((INSTRUCTION in run.labels, run.name)) or self._by_name.get(
            (False, "")
        )
        named = [task for task in named or () if not (scene and task.scene) or task.scene == scene]
        if not named:
            raise NavmetricsError(
                f"The episode id {run.name!r}{f' of {scene}' if scene else ''} is not in "
                f"{self._episodes}, which has {listed(task.name for task in self.tasks)}. The id "
                "is in a column `episode`, or else is the file's name."
            )
        fitting = [task for task in named if _start_off_m(run, task) <= START_TOLERANCE_M]
        if not fitting:
            raise NavmetricsError(
                f"Episode {run.name} starts {min(_start_off_m(run, task) for task in named):.1f} m "
                f"from its start_position in {self._episodes}. Check the ids, and that both are in "
                "metres and in the same axes."
            )
        here = [task for task in fitting if task.scene == scene_name(self._settings.scene)]
        if len(here or fitting) > 1:
            raise NavmetricsError(
                f"{self._episodes} has {len(fitting)} episodes with the id {run.name}. Give each "
                "its own id, or name the scene in a column `scene`."
            )
        return (here or fitting)[0]


def _start_off_m(run: Run, task: Task) -> float:
    """Seen from above, since a start may be a camera's."""
    if task.start is None:
        return 0.0
    return math.dist(*(in_plan(each[:1], "y")[0, :2] for each in (run.positions, task.start)))
