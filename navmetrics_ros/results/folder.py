"""Writing to a results folder, safely beside other writers."""

from __future__ import annotations

import fcntl
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros import __version__
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.results import layout
from navmetrics_ros.results.annotations import Annotation
from navmetrics_ros.results.exports import Exports
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.reading import load_results, load_settings
from navmetrics_ros.scoring.episode import Episode, episode_id
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.settings import SPECS, Settings
from navmetrics_ros.settings_input import as_layer

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored

_LOG = logging.getLogger(__name__)
_SAME_PLACE_M = 0.05

_Outline = tuple[float, ...]


class ResultsFolder:
    """Appends episodes and annotations. Nothing that is there already is changed."""

    def __init__(self, path: str | Path, settings: Settings | None = None) -> None:
        """Open or create the folder; refuse it if its episodes were scored by other rules."""
        self.path = Path(path).expanduser()
        self._outlines: dict[str, _Outline] = {}
        self._sizes: tuple[int, ...] = ()
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
        with self._locked():
            self._claim()
            self._reload(settings)

    def __len__(self) -> int:
        return len(self._outlines)

    @property
    def newest_id(self) -> str | None:
        """The id of the last episode."""
        return next(reversed(self._outlines), None)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return self._exports.summary()

    def add(self, scored: Sequence[Scored], settings: Settings) -> list[Episode]:
        """Put episodes on disk, and return those that were not there yet."""
        with self._locked():
            if self._sizes != self._journal_sizes():
                self._reload()
            fresh = self._without_duplicates(scored)
            if not fresh:
                return []
            self._store_context(fresh, settings)
            episodes = [each.episode for each in fresh]
            Journal(self.path / layout.EPISODES).append(each.to_dict() for each in episodes)
            self._outlines |= {each.episode_id: _outline(each) for each in episodes}
            self._sizes = self._journal_sizes()
            try:
                if not self._exports.append(episodes):
                    self._reload()
            except OSError as error:
                _LOG.warning("The episode is saved, but not the table and summary: %s.", error)
            return episodes

    def annotate(self, annotations: Sequence[Annotation]) -> None:
        """Add annotations, all or none."""
        with self._locked():
            Journal(self.path / layout.ANNOTATIONS).append(map(vars, annotations))
            self._reload()

    def note_recording(self, entry: Mapping[str, Any]) -> None:
        """Add a line to the list of the recordings that have been scored."""
        with self._locked():
            Journal(self.path / layout.RECORDINGS).append([entry])

    def _claim(self) -> None:
        record = self.path / layout.EPISODES
        for name in () if record.exists() else (layout.TABLE, layout.SUMMARY):
            if (self.path / name).exists():
                raise NavmetricsError(
                    f"{self.path} holds a {name} but no {layout.EPISODES}, so it is not ours to "
                    "overwrite. Choose another folder."
                )
        record.open("ab").close()

    def _reload(self, settings: Settings | None = None) -> None:
        episodes = load_results(self.path)
        if settings is not None and episodes:
            self._check_rules(settings)
        self._outlines = {episode.episode_id: _outline(episode) for episode in episodes}
        self._sizes = self._journal_sizes()
        self._exports = Exports(self.path, episodes)
        self._exports.write(episodes)

    def _check_rules(self, settings: Settings) -> None:
        for stored in load_settings(self.path):
            for name, spec in SPECS.items():
                now = getattr(settings, name)
                if spec.defines_metrics and stored.get(name, now) != now:
                    raise NavmetricsError(
                        f"The episodes in {self.path} were scored with {name} {stored[name]}, not "
                        f"{now}. Use the same settings, or another folder."
                    )

    def _without_duplicates(self, scored: Sequence[Scored]) -> list[Scored]:
        """An id that is taken by a different drive, as made-up goal ids can be, is not lost.

        The last stretch of a goal that has its episode is no other drive.
        """
        fresh: dict[str, Scored] = {}
        for each in scored:
            name, outline = each.episode.episode_id, _outline(each.episode)
            is_remainder = Flag.start_missed.name in each.episode.flags
            while True:
                known = _outline(fresh[name].episode) if name in fresh else self._outlines.get(name)
                if known is None:
                    fresh[name] = replace(each, episode=replace(each.episode, episode_id=name))
                if known is None or is_remainder or _is_same_drive(known, outline):
                    break
                name = episode_id(name)
        return list(fresh.values())

    def _store_context(self, scored: Sequence[Scored], settings: Settings) -> None:
        layer = {**as_layer(settings), "version": __version__}
        del layer["out"], layer["labels"]
        if layer not in load_settings(self.path):
            Journal(self.path / layout.SETTINGS).append([layer])
        for grid in {each.grid.id: each.grid for each in scored if each.grid}.values():
            if not (path := layout.map_file(self.path, grid.id)).exists():
                from navmetrics_ros.maps.files import save_map

                path.parent.mkdir(exist_ok=True)
                save_map(grid, path)
        Journal(self.path / layout.PATHS).append(
            {
                "episode_id": each.episode.episode_id,
                "driven": each.paths.driven.round(3).tolist(),
                "reference": each.paths.reference.round(3).tolist(),
                "first_plan": each.paths.first_plan.round(3).tolist(),
                "breaks": each.paths.breaks,
            }
            for each in scored
        )

    def _journal_sizes(self) -> tuple[int, ...]:
        paths = (self.path / layout.EPISODES, self.path / layout.ANNOTATIONS)
        return tuple(path.stat().st_size if path.exists() else 0 for path in paths)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._writing(), (self.path / layout.LOCK).open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise NavmetricsError(
                f"Cannot write results to {self.path}: {cause}. Give a writable folder with free "
                "space as `out`."
            ) from error


def _outline(episode: Episode) -> _Outline:
    poses = (episode.start, episode.goal, episode.final)
    return tuple(part for pose in poses for part in (pose or (0.0, 0.0))[:2])


def _is_same_drive(one: _Outline, other: _Outline) -> bool:
    return all(math.isclose(a, b, abs_tol=_SAME_PLACE_M) for a, b in zip(one, other, strict=True))
