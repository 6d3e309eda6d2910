"""Writing to a results folder, safely beside other writers."""

from __future__ import annotations

import fcntl
import logging
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros import __version__
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import as_layer
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.results import layout, rules
from navmetrics_ros.results.annotations import Annotation
from navmetrics_ros.results.catalogue import Catalogue, Placed
from navmetrics_ros.results.exports import Exports
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.origins import Origin
from navmetrics_ros.results.pending import left_pending
from navmetrics_ros.results.reading import load_settings
from navmetrics_ros.results.record import RESTORED_AFTER, Record
from navmetrics_ros.results.rescoring import Revision, keep_earlier
from navmetrics_ros.results.trajectories import paths_line

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored

_LOG = logging.getLogger(__name__)
_NEW = ("new", "restored")
_JOURNALS = (layout.EPISODES, layout.ANNOTATIONS, layout.ORIGINS, layout.SETTINGS)


class ResultsFolder:
    """Appends episodes and annotations. Only `revise` changes what is there, and keeps a copy."""

    def __init__(
        self, path: str | Path, settings: Settings | None = None, *, rescore: bool = False
    ) -> None:
        """Open or create the folder. Refuse it if another writer has other rules or, unless it is
        to be scored again, if its episodes have."""
        self.path = Path(path).expanduser()
        self._stamps: object = None
        self._faults: dict[str, str] = {}
        self._checked: dict[str, Any] | None = None
        self.close: Callable[[], object] = lambda: None
        """Let writers with other rules in, as happens anyway when this object is gone."""
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
        with self._locked():
            self._claim()
            self._reload()
            if settings is not None:
                self._join(settings, rescore=rescore)

    def __len__(self) -> int:
        return len(self.catalogue.episodes)

    @property
    def newest_id(self) -> str | None:
        """The id of the last episode."""
        return next(reversed(self.catalogue.episodes), None)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return self._exports.summary()

    def add(self, scored: Sequence[Scored], settings: Settings) -> list[Episode]:
        """Put episodes on disk, and return those that were not there yet."""
        return [each.scored.episode for each in self.store(scored, settings) if each.kind in _NEW]

    def store(
        self, scored: Sequence[Scored], settings: Settings, origin: Origin | None = None
    ) -> list[Placed]:
        """As `add`, but say what became of each episode."""
        with self._locked():
            return self._store(scored, settings, origin)

    def annotate(self, annotations: Sequence[Annotation]) -> None:
        """Add annotations, all or none."""
        with self._locked():
            Journal(self.path / layout.ANNOTATIONS).append(map(vars, annotations))
            self._reload()

    def note_recording(self, entry: Mapping[str, Any], origin: Origin | None = None) -> None:
        """Add a line to the list of the recordings that have been scored. With `origin` the pass
        is over, and lost episodes that it did not find again are given up."""
        with self._locked():
            self._catch_up()
            if origin:
                origins = self.catalogue.origins
                origins.withdraw(origins.episodes_of(origin.key) - self.catalogue.episodes.keys())
                origins.save()
                self._stamps = self._journal_stamps()
            Journal(self.path / layout.RECORDINGS).append([entry])

    @contextmanager
    def revise(self, settings: Settings) -> Iterator[Revision]:
        """Replace episodes, all or none. To change the rules, replace every one."""
        with self._locked():
            self._reload()
            before, revision = list(self.catalogue.episodes.values()), Revision(self.catalogue)
            self._stamps = None
            yield revision
            episodes, renewed = revision.episodes(), {each.name for each in revision.stored}
            if unread := [text for name, text in self._faults.items() if name not in renewed]:
                raise NavmetricsError(f"{unread[0]} Nothing was changed.")
            others = [each for each in episodes if each.episode_id not in renewed]
            if others and (differs := rules.conflict(settings, load_settings(self.path), others)):
                raise NavmetricsError(
                    f"{count_of(len(others), 'episode')} of {self.path} would stay as scored with "
                    f"{differs} (from {listed(sorted({e.source or 'a live run' for e in others}))})"
                    ". Give all its bags, or another folder. Nothing was changed."
                )
            if before and episodes != before:
                revision.earlier = keep_earlier(self.path)
            self._store_context([each.scored for each in revision.stored], settings)
            Journal(self.path / layout.EPISODES).rewrite(each.to_dict() for each in episodes)
            self.catalogue.origins.withdraw(sorted(revision.withdrawn))
            self.catalogue.origins.save()
            if not others:
                Journal(self.path / layout.SETTINGS).rewrite([_layer(settings)])
            self._reload()

    def _claim(self) -> None:
        record = self.path / layout.EPISODES
        for name in () if record.exists() else (layout.TABLE, layout.SUMMARY):
            if (self.path / name).exists():
                raise NavmetricsError(
                    f"{self.path} holds a {name} but no {layout.EPISODES}, so it is not ours to "
                    "overwrite. Choose another folder."
                )
        record.open("ab").close()

    def _join(self, settings: Settings, *, rescore: bool) -> None:
        claim, alone = rules.join_writers(self.path, settings, self.catalogue.episodes.values())
        self.close = weakref.finalize(self, claim.close)
        try:
            for scored, its_settings in left_pending(self.path) if alone else ():
                if self._store([scored], its_settings, None)[0].kind in _NEW:
                    _LOG.warning(
                        "The evaluator died while it scored episode %s. What it had measured is "
                        "stored now.",
                        self.newest_id,
                    )
            if not rescore:
                self._check_rules(settings)
        except BaseException:
            self.close()
            raise

    def _catch_up(self) -> None:
        if self._stamps != self._journal_stamps():
            record = self._read()
            with _exporting():
                self._export(record)

    def _reload(self) -> None:
        self._export(self._read())

    def _read(self) -> Record:
        record = Record(self.path)
        for name in record.faults.keys() - self._faults.keys():
            _LOG.warning("%s", record.faults[name])
        self.catalogue, self._faults, self._checked = Catalogue(record), record.faults, None
        self._stamps = self._journal_stamps()
        return record

    def _export(self, record: Record) -> None:
        episodes = record.annotated()
        self._exports = Exports(self.path, episodes)
        self._exports.write(episodes)

    def _check_rules(self, settings: Settings) -> None:
        episodes = self.catalogue.episodes.values()
        if not episodes or self._checked == _layer(settings):
            return
        if differs := rules.conflict(settings, load_settings(self.path), episodes):
            raise NavmetricsError(
                f"The episodes in {self.path} were scored with {differs}. Use the same settings "
                "or another folder, or score its bags again with `navmetrics eval --rescore`."
            )
        self._checked = _layer(settings)

    def _store(
        self, scored: Sequence[Scored], settings: Settings, origin: Origin | None
    ) -> list[Placed]:
        self._catch_up()
        self._check_rules(settings)
        # Until all is written, what is in memory is ahead of the disk.
        catalogue, self._stamps = self.catalogue, None
        first, placings = next(iter(catalogue.episodes.values()), None), []
        for placed in catalogue.place(scored, origin):
            placings.append(placed)
            if placed.kind in _NEW:
                catalogue.keep(placed.scored)
        fresh = [each.scored for each in placings if each.kind in _NEW]
        restored = {each.name for each in placings if each.kind == "restored"}
        if fresh and first is None:
            Journal(self.path / layout.SETTINGS).rewrite([_layer(settings)])
        self._store_context(fresh, settings)
        after = catalogue.predecessors() if restored else {}
        episodes = [each.episode for each in fresh]
        marks = {name: {RESTORED_AFTER: after[name]} for name in restored}
        if episodes:
            Journal(self.path / layout.EPISODES).append(
                each.to_dict() | marks.get(each.episode_id, {}) for each in episodes
            )
        self._stamps = self._journal_stamps()
        self._remark_on_radii(first, episodes)
        with _exporting():
            if restored or (fresh and not self._exports.append(episodes)):
                self._reload()
        return placings

    def _remark_on_radii(self, first: Episode | None, episodes: Sequence[Episode]) -> None:
        for radius_m in {each.robot_radius for each in episodes}:
            if first and not rules.is_same("robot_radius", radius_m, first.robot_radius):
                _LOG.warning(
                    "This robot's radius is %.3g m, but %s began with %.3g m, so its shortest "
                    "paths are not alike. `navmetrics eval --rescore` scores its bags again.",
                    radius_m,
                    self.path,
                    first.robot_radius,
                )

    def _store_context(self, scored: Sequence[Scored], settings: Settings) -> None:
        self.catalogue.origins.save()
        if not scored:
            return
        if _layer(settings) not in load_settings(self.path):
            Journal(self.path / layout.SETTINGS).append([_layer(settings)])
        for grid in {each.grid.id: each.grid for each in scored if each.grid}.values():
            if not (path := layout.map_file(self.path, grid.id)).exists():
                from navmetrics_ros.maps.files import save_map

                path.parent.mkdir(exist_ok=True)
                save_map(grid, path)
        Journal(self.path / layout.PATHS).append(
            paths_line(each.episode.episode_id, each.paths) for each in scored
        )
        self.catalogue.written()

    def _journal_stamps(self) -> object:
        found = (path.stat() for name in _JOURNALS if (path := self.path / name).exists())
        return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in found]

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


@contextmanager
def _exporting() -> Iterator[None]:
    """The table and summary follow from the record, and are never worth an episode."""
    try:
        yield
    except Exception as error:
        _LOG.warning("The record is safe, but the table and summary are out of date: %s.", error)


def _layer(settings: Settings) -> dict[str, Any]:
    layer = {**as_layer(settings), "version": __version__}
    del layer["out"], layer["labels"]
    return layer
