"""Scoring trajectory files, each of which is to the ledger what a bag is."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import PRESET_RADII_M, Settings
from navmetrics_ros.core.wording import listed
from navmetrics_ros.maps.from_settings import map_of
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.scene import Scene
from navmetrics_ros.pipeline.ledger import Entry, Ledger
from navmetrics_ros.pipeline.workers import Batches, Workers
from navmetrics_ros.scoring.custom_metrics import guarded, load_metrics
from navmetrics_ros.scoring.in_scene import scene_of
from navmetrics_ros.scoring.run_scorer import radius_in_a_scene_m, score_run
from navmetrics_ros.scoring.runs import Run, digest
from navmetrics_ros.scoring.scorer import Scored
from navmetrics_ros.sources.bags.finding import find_recordings
from navmetrics_ros.sources.trajectories.files import is_trajectory_file, trajectory_files_in
from navmetrics_ros.sources.trajectories.matching import Matcher
from navmetrics_ros.sources.trajectories.tasks import scene_name
from navmetrics_ros.sources.trajectories.text import naming

Place = Scene | Grid | None

_LOG = logging.getLogger(__name__)
_RUNS_A_JOB = 64


def find_inputs(paths: Iterable[Path], *, apart_from: Iterable[Path | None] = ()) -> list[Path]:
    """The bags at or below each path or, where there is none, the trajectory files."""
    found: dict[Path, Path] = {}
    others = {each.resolve() for each in apart_from if each}
    for path in paths:
        try:
            inputs = [path] if is_trajectory_file(path) else find_recordings([path])
        except NavmetricsError:
            inputs = [each for each in trajectory_files_in(path) if each.resolve() not in others]
            if not inputs:
                raise
        for each in inputs:
            found.setdefault(each.resolve(), each)
    return list(found.values())


class TrajectoryFiles:
    """Reads each file here, prepares each scene here once, and shares out the scoring."""

    def __init__(self, settings: Settings, episodes: Path | None, reference: Path | None) -> None:
        self._settings, self._episodes = settings, episodes
        self._matcher = Matcher(settings, episodes, reference)
        self._grid, self._scenes = map_of(settings), dict[Path, Scene]()
        self._scene_path = Path(settings.scene).expanduser()
        self._has_many = bool(settings.scene) and self._scene_path.is_dir()
        self._only_scene: str | None = None
        if settings.scene and not self._has_many:
            self._prepared(self._scene_path)
        if settings.preset in PRESET_RADII_M and not (settings.scene or settings.map):
            _LOG.warning(
                "The %s preset judges by a geodesic. With no --scene or --map, the success of an "
                "episode that ends near its goal is unknown.",
                settings.preset,
            )

    def open(
        self, path: Path, settings: Settings, ledger: Ledger
    ) -> tuple[Entry, Settings, Callable[[Workers | None], Batches]]:
        """A file's line in the ledger, its settings, and a way to start scoring it."""
        runs, name = self._matcher.read(path)
        with naming(path):
            places = [self._place_of(run) for run in runs]
        # Like files that are named after different episodes are no copies, any more than the
        # robots of one bag are.
        entry, keyed = ledger.entry(path, replace(settings, namespace=name))
        entry["settings"] |= {
            "scene": ", ".join(sorted({each.id for each in places if isinstance(each, Scene)})),
            "goals": digest(*(part for run in runs for part in (run.goals, run.shortest_path_m))),
            "references": digest(*(run.reference for run in runs)),
        }
        settings = replace(settings, labels=keyed.labels)
        return entry, settings, partial(_start, path, runs, places, settings)

    def report_unmatched(self) -> None:
        """Say so if the means leave out episodes of the episode file."""
        tasks, unmatched = self._matcher.tasks, self._matcher.unmatched
        if unmatched:
            _LOG.warning(
                "%d of the %d episodes in %s have no trajectory in these files: %s.",
                len(unmatched),
                len(tasks),
                self._episodes,
                listed(task.name for task in tasks if task in unmatched),
            )

    def _place_of(self, run: Run) -> Place:
        if not (self._settings.scene or self._grid):
            return None
        name = run.labels.get("scene")
        if self._has_many:
            if name not in self._scene_files:
                raise NavmetricsError(
                    f"{self._scene_path} has no scene called {name}."
                    if name
                    else f"--scene is a folder, but nothing names the scene of episode {run.name}. "
                    "Give one scene's file."
                )
            return self._prepared(self._scene_files[name])
        if name and self._only_scene is None:
            # The file may have any name, unless it has that of one of the episodes' scenes.
            own = scene_name(self._settings.scene)
            is_named = any(task.scene == own for task in self._matcher.tasks)
            self._only_scene = own if is_named else name
        if name and name != self._only_scene:
            raise NavmetricsError(
                f"Episode {run.name} is in the scene {name}, not {self._only_scene}. Give --scene "
                "the folder that holds them all."
            )
        return self._grid or self._prepared(self._scene_path)

    @cached_property
    def _scene_files(self) -> dict[str | None, Path]:
        """By name. A navmesh goes before the mesh that it was built from."""
        from navmetrics_ros.maps.scene_files import SUFFIXES

        found = [each for each in self._scene_path.rglob("*") if each.suffix.lower() in SUFFIXES]
        found.sort(key=lambda each: (SUFFIXES.index(each.suffix.lower()), each), reverse=True)
        return {scene_name(each): each for each in found}

    def _prepared(self, path: Path) -> Scene:
        if path not in self._scenes:
            settings = replace(self._settings, scene=str(path))
            self._scenes[path] = scene_of(settings, radius_in_a_scene_m(settings))
        return self._scenes[path]


def _start(
    path: Path, runs: list[Run], places: list[Place], settings: Settings, pool: Workers | None
) -> Batches:
    rows_in: dict[Place, list[int]] = defaultdict(list)
    for row, place in enumerate(places):
        rows_in[place].append(row)
    jobs = []
    for place, rows in rows_in.items():
        for first in range(0, len(rows), _RUNS_A_JOB):
            some = rows[first : first + _RUNS_A_JOB]
            arguments = path, [runs[row] for row in some], settings, place
            jobs.append((some, pool.start(_score, *arguments) if pool else _score(*arguments)))
    return _in_order(path, jobs, places)


def _in_order(path: Path, jobs: list[tuple[list[int], Batches]], places: list[Place]) -> Batches:
    """All of a file's episodes or none: leaving out those that are refused would bias the rest."""
    by_row: dict[int, Scored] = {}
    for rows, batches in jobs:
        for row, scored in zip(rows, [each for batch in batches for each in batch], strict=True):
            place = places[row]
            by_row[row] = replace(
                scored,
                episode=replace(scored.episode, source=path.name, recording=str(path.absolute())),
                grid=place if isinstance(place, Grid) else None,
                floors=tuple(place.floors) if isinstance(place, Scene) else (),
            )
    yield [by_row[row] for row in sorted(by_row)]


def _score(path: Path, runs: list[Run], settings: Settings, place: Place) -> Batches:
    metrics, scored = guarded(load_metrics(settings.metrics)), []
    for run in runs:
        with naming(f"{path}: Episode {run.name}" if run.name else path):
            scored.append(replace(score_run(run, settings, place, metrics), grid=None))
    yield scored
