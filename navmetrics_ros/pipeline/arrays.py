"""Scoring trajectories that a program holds as arrays."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from navmetrics_ros.core.episode import Episode, episode_id
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings_input import check_values, make_settings, read_settings_file
from navmetrics_ros.maps.from_settings import map_of
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.scene import Scene
from navmetrics_ros.scoring.custom_metrics import guarded, load_metrics
from navmetrics_ros.scoring.in_scene import scene_of
from navmetrics_ros.scoring.run_scorer import radius_in_a_scene_m, score_run
from navmetrics_ros.scoring.runs import Run, checked_length, checked_points, checked_times, digest

if TYPE_CHECKING:
    from navmetrics_ros.results.folder import ResultsFolder

_LOG = logging.getLogger(__name__)


def score(
    positions: ArrayLike,
    goal: ArrayLike | None = None,
    *,
    reference: ArrayLike | None = None,
    shortest_path_m: float | None = None,
    scene: Scene | str | os.PathLike[str] | None = None,
    times: ArrayLike | None = None,
    stopped: bool | None = None,
    max_steps: int | None = None,
    labels: Mapping[str, object] | None = None,
    **settings: Any,
) -> Episode:
    """Score one trajectory: rows of two or three numbers, in metres.

    `goal` is one point or several of which any will do, and defaults to the reference's end.
    l comes from the `scene` or `map`, else from `shortest_path_m`, else from the reference.
    Other keywords are the settings. With `out`, the episode is also added to that results folder;
    a `Scorer` does that faster for many.

    Raises NavmetricsError for bad input.
    """
    with Scorer(scene=scene, max_steps=max_steps, **settings) as scorer:
        return scorer.score(
            positions,
            goal,
            reference=reference,
            shortest_path_m=shortest_path_m,
            times=times,
            stopped=stopped,
            labels=labels,
        )


class Scorer:
    """Scores trajectories with one set of settings and, with `out`, stores each at once.

    `scene` and `map` may be paths, or what `load_scene` and `load_map` return.
    """

    def __init__(self, *, config: str | Path | None = None, **settings: Any) -> None:
        own = dict(settings.pop("metrics")) if isinstance(settings.get("metrics"), Mapping) else {}
        self._place: Scene | Grid | None = None
        for name in ("scene", "map"):
            if isinstance(settings.get(name), Scene | Grid):
                self._place = settings[name]
                settings[name] = getattr(self._place, "name", None) or settings[name].id
        checked = make_settings(read_settings_file(config) if config else {}, settings)
        if isinstance(self._place, Scene) and checked.up not in ("auto", self._place.up):
            raise NavmetricsError(
                f"up is {checked.up}, but the scene was loaded with {self._place.up} up."
            )
        if isinstance(self._place, Scene) and (radius_m := self._place.robot_radius) is not None:
            if checked.robot_radius not in (None, radius_m):
                raise NavmetricsError(
                    f"robot_radius is {checked.robot_radius:g}, but the scene was loaded for "
                    f"{radius_m:g}. Give it to load_scene."
                )
            checked = replace(checked, robot_radius=radius_m)
        if self._place is None and checked.scene:
            self._place = scene_of(checked, radius_in_a_scene_m(checked))
        self._settings, self._place = checked, self._place or map_of(checked)
        self._metrics = guarded({**load_metrics(checked.metrics), **own})
        self._folder: ResultsFolder | None = None
        if checked.out:
            from navmetrics_ros.results import folder

            self._folder = folder.ResultsFolder(checked.out, checked)

    def __enter__(self) -> Scorer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leave the results folder to other writers."""
        if self._folder is not None:
            self._folder.close()

    def score(
        self,
        positions: ArrayLike,
        goal: ArrayLike | None = None,
        *,
        reference: ArrayLike | None = None,
        shortest_path_m: float | None = None,
        times: ArrayLike | None = None,
        stopped: bool | None = None,
        labels: Mapping[str, object] | None = None,
    ) -> Episode:
        """As `navmetrics_ros.score`. The same run with the same labels is stored only once."""
        points = checked_points(positions, "the positions")
        goal = self._settings.goal or None if goal is None else goal
        if stopped not in (None, True, False):
            raise NavmetricsError(f"stopped is {stopped!r:.40}. Give True, False or None.")
        run = Run(
            points,
            goals=None if goal is None else checked_points(goal, "the goal"),
            reference=None if reference is None else checked_points(reference, "the reference"),
            shortest_path_m=None if shortest_path_m is None else checked_length(shortest_path_m),
            times_s=None if times is None else checked_times(times, len(points)),
            stopped=None if stopped is None else bool(stopped),
        )
        own = {**self._settings.labels, **check_values({"labels": labels}).get("labels", {})}
        scored = score_run(run, replace(self._settings, labels=own), self._place, self._metrics)
        identity = digest(*vars(run).values(), sorted(own.items()), scored.episode.map_id)
        episode = replace(scored.episode, episode_id=episode_id(identity), source="array")
        if self._folder is None:
            return episode
        floors = tuple(self._place.floors) if isinstance(self._place, Scene) else ()
        scored = replace(scored, episode=episode, floors=floors)
        (placed,) = self._folder.store([scored], self._settings)
        if placed.kind == "duplicate":
            _LOG.warning(
                "%s holds this run already, as %s. To count it again, give it a label of its own.",
                self._folder.path,
                placed.name,
            )
        return placed.scored.episode
