"""Writing to a results folder, safely beside other writers."""

from __future__ import annotations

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
from navmetrics_ros.results.blocks import RESTORED_AFTER
from navmetrics_ros.results.catalogue import Catalogue, Placed
from navmetrics_ros.results.exports import ORDINARY_EPISODES, Exports
from navmetrics_ros.results.floors import save_floors
from navmetrics_ros.results.index import Index, locked, read_record, writing_to
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.origins import Origin
from navmetrics_ros.results.pending import left_pending
from navmetrics_ros.results.reading import load_settings
from navmetrics_ros.results.rescoring import Revision, keep_earlier
from navmetrics_ros.results.trajectories import paths_line

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored

_LOG = logging.getLogger(__name__)
_NEW = ("new", "restored")


class ResultsFolder:
    """Appends episodes and annotations. Only `revise` changes what is there, and keeps a copy."""

    def __init__(
        self,
        path: str | Path,
        settings: Settings | None = None,
        *,
        rescore: bool = False,
        refresh: bool = False,
    ) -> None:
        """Open or create the folder. Refuse it if another writer has other rules or, unless it is
        to be scored again, if its episodes have. `refresh` writes a large one's table and summary.
        """
        self.path = Path(path).expanduser()
        self.newest_id: str | None = None
        """The id of the last episode."""
        self._count, self._exports = 0, Exports(self.path)
        self._reported: set[str] = set()
        self.close: Callable[[], object] = lambda: None
        """Let writers with other rules in, as happens anyway when this object is gone."""
        with writing_to(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        with locked(self.path) as index:
            self._claim()
            self._follow(index, at_any_cost=refresh)
            if settings is not None:
                self._join(index, settings, rescore=rescore)

    def __len__(self) -> int:
        return self._count

    @property
    def is_large(self) -> bool:
        """Whether `summary` is too slow to be given unasked."""
        return len(self) > ORDINARY_EPISODES

    def summary(self) -> dict[str, Any]:
        """The content of summary.json. The first call, and the first after an annotation, read
        every episode; other writers go on meanwhile."""
        summary = self._exports.summary
        if summary is None:
            with locked(self.path) as index:
                edition = index.edition
            summary = self._exports.count(read_record(self.path).annotated(), edition)
            with _exporting(), locked(self.path) as index:
                self._follow(index)
        return summary.to_dict()

    def add(self, scored: Sequence[Scored], settings: Settings) -> list[Episode]:
        """Put episodes on disk, and return those that were not there yet."""
        return [each.scored.episode for each in self.store(scored, settings) if each.kind in _NEW]

    def store(
        self, scored: Sequence[Scored], settings: Settings, origin: Origin | None = None
    ) -> list[Placed]:
        """As `add`, but say what became of each episode."""
        with locked(self.path) as index:
            return self._store(index, scored, settings, origin)

    def annotate(self, annotations: Sequence[Annotation]) -> None:
        """Add annotations, all or none."""
        with locked(self.path) as index:
            index.append(layout.ANNOTATIONS, map(vars, annotations))
            self._follow(index)

    def note_recording(self, entry: Mapping[str, Any], origin: Origin | None = None) -> None:
        """Add a line to the list of the recordings that have been scored. With `origin` the pass
        is over, and lost episodes that it did not find again are given up."""
        with locked(self.path) as index:
            if origin:
                catalogue = Catalogue(index)
                catalogue.origins.save(withdrawn=catalogue.lost(origin.key))
            index.append(layout.RECORDINGS, [entry])
            with _exporting():
                self._follow(index)

    @contextmanager
    def revise(self, settings: Settings) -> Iterator[Revision]:
        """Replace episodes, all or none. To change the rules, replace every one."""
        with locked(self.path) as index:
            before, revision = list(index.values()), Revision(Catalogue(index))
            yield revision
            episodes, renewed = revision.episodes(), {each.name for each in revision.stored}
            if unread := [text for name, text in index.faults().items() if name not in renewed]:
                raise NavmetricsError(f"{unread[0]} Nothing was changed.")
            others = [each for each in episodes if each.episode_id not in renewed]
            layers = load_settings(self.path)
            if others and (differs := rules.conflict(settings, layers, lambda: others)):
                raise NavmetricsError(
                    f"{count_of(len(others), 'episode')} of {self.path} would stay as scored with "
                    f"{differs} (from {listed(sorted({e.source or 'a live run' for e in others}))})"
                    ". Give all its bags, or another folder. Nothing was changed."
                )
            if before and episodes != before:
                revision.earlier = keep_earlier(self.path)
            revision.catalogue.origins.save()
            self._store_context(index, [each.scored for each in revision.stored], settings)
            index.rewrite(episodes)
            revision.catalogue.origins.save(withdrawn=revision.withdrawn)
            if not others:
                Journal(self.path / layout.SETTINGS).rewrite([_layer(settings)])
            self._follow(index, at_any_cost=True)

    def _claim(self) -> None:
        record = self.path / layout.EPISODES
        for name in () if record.exists() else (layout.TABLE, layout.SUMMARY):
            if (self.path / name).exists():
                raise NavmetricsError(
                    f"{self.path} holds a {name} but no {layout.EPISODES}, so it is not ours to "
                    "overwrite. Choose another folder."
                )
        record.open("ab").close()

    def _join(self, index: Index, settings: Settings, *, rescore: bool) -> None:
        claim, alone = rules.join_writers(self.path, settings, index.one_of_each_robot)
        self.close = weakref.finalize(self, claim.close)
        try:
            for scored, its_settings in left_pending(self.path) if alone else ():
                if self._store(index, [scored], its_settings, None)[0].kind in _NEW:
                    _LOG.warning(
                        "The evaluator died while it scored episode %s. What it had measured is "
                        "stored now.",
                        self.newest_id,
                    )
            if not rescore:
                self._check_rules(index, settings)
        except BaseException:
            self.close()
            raise

    def _follow(self, index: Index, *, at_any_cost: bool = False) -> None:
        """Take in what has changed, whoever changed it."""
        self._count = len(index)
        self.newest_id = index.id_at(self._count)
        for text in (*index.torn_lines(), *index.faults().values()):
            if text not in self._reported:
                self._reported.add(text)
                _LOG.warning("%s", text)
        self._exports.update(index, at_any_cost=at_any_cost)

    def _check_rules(self, index: Index, settings: Settings) -> None:
        layers = load_settings(self.path) if index else ()
        if differs := rules.conflict(settings, layers, index.one_of_each_robot):
            raise NavmetricsError(
                f"The episodes in {self.path} were scored with {differs}. Use the same settings "
                "or another folder, or score its bags again with `navmetrics eval --rescore`."
            )

    def _store(
        self, index: Index, scored: Sequence[Scored], settings: Settings, origin: Origin | None
    ) -> list[Placed]:
        self._check_rules(index, settings)
        catalogue, placings = Catalogue(index), []
        first = index[name] if (name := index.id_at(1)) else None
        for placed in catalogue.place(scored, origin):
            placings.append(placed)
            if placed.kind in _NEW:
                catalogue.keep(placed.scored)
        fresh = [each.scored for each in placings if each.kind in _NEW]
        restored = {each.name for each in placings if each.kind == "restored"}
        if fresh and first is None:
            Journal(self.path / layout.SETTINGS).rewrite([_layer(settings)])
        catalogue.origins.save()
        self._store_context(index, fresh, settings)
        after = catalogue.predecessors() if restored else {}
        episodes = [each.episode for each in fresh]
        marks = {name: {RESTORED_AFTER: after[name]} for name in restored}
        if episodes:
            lines = (each.to_dict() | marks.get(each.episode_id, {}) for each in episodes)
            index.append(layout.EPISODES, lines)
        self._remark_on_radii(first, episodes)
        with _exporting():
            self._follow(index)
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

    def _store_context(self, index: Index, scored: Sequence[Scored], settings: Settings) -> None:
        if not scored:
            return
        if _layer(settings) not in load_settings(self.path):
            Journal(self.path / layout.SETTINGS).append([_layer(settings)])
        for grid in {each.grid.id: each.grid for each in scored if each.grid}.values():
            if not (path := layout.map_file(self.path, grid.id)).exists():
                from navmetrics_ros.maps.files import save_map

                path.parent.mkdir(exist_ok=True)
                save_map(grid, path)
        save_floors(self.path, scored)
        lines = (paths_line(each.episode.episode_id, each.paths) for each in scored)
        index.append(layout.PATHS, lines)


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
