"""What a report is about: runs read from their folders and, where they can be, compared."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from navmetrics_ros.analysis import caveats, runs
from navmetrics_ros.analysis.common_rules import about_unlike
from navmetrics_ros.analysis.comparison import Comparison, compare_study
from navmetrics_ros.analysis.formats.ranking import ranking_document
from navmetrics_ros.analysis.formats.simulators import simulators_document
from navmetrics_ros.analysis.formats.tables import Document
from navmetrics_ros.analysis.formats.trend import trend_document
from navmetrics_ros.analysis.loading import Loaded, read_folders
from navmetrics_ros.analysis.ranking import Ranking, on_common_routes, prepare_groups, rank_study
from navmetrics_ros.analysis.selection import group_names, require_labels, simulator_labels
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.analysis.simulators import Simulators, compare_simulators
from navmetrics_ros.analysis.study import prepare_study
from navmetrics_ros.analysis.trend import Trend, find_trend
from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import (
    MAIN,
    NAV2_EFFICIENCY,
    NAV2_REACHED,
    Measure,
    choose_measures,
)
from navmetrics_ros.core.wording import listed, natural_order
from navmetrics_ros.report.outcomes import cause_of, diagnosis, outcome
from navmetrics_ros.summary.counting import all_restated, common_radius, counts
from navmetrics_ros.summary.episodes import Episodes, rows_by
from navmetrics_ros.summary.estimate_text import value_text
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.routes import RouteFinder
from navmetrics_ros.summary.totals import Summary

_LOG = logging.getLogger(__name__)
MOST_ROUTES = 60
MOST_RUNS = 6
"""More folders than this are shown as one run."""


@dataclass(frozen=True, eq=False)
class Run:
    """Episodes that are drawn in one colour: a side, a folder or a label's value."""

    name: str
    counted: Loaded
    routes: Ints
    uncounted: Loaded
    figures: Mapping[str, Estimate]
    """By the truth wherever it is known, like `episodes`."""
    averaged: tuple[Episodes, Floats]
    """The episodes behind the figures, and their weights."""

    @property
    def episodes(self) -> Episodes:
        """Those that count."""
        return self.counted.episodes

    @cached_property
    def folders(self) -> list[Path]:
        """Each folder once."""
        return list(dict.fromkeys(self.counted.found_in))

    @cached_property
    def outcomes(self) -> list[str]:
        """Of each episode."""
        return list(self.episodes.values(outcome))

    @cached_property
    def causes(self) -> list[str | None]:
        """Of each episode."""
        return list(self.episodes.values(diagnosis))


@dataclass(frozen=True, eq=False)
class Report:
    """Everything that the page and the figures draw on."""

    runs: Sequence[Run]
    route_names: Sequence[str]
    by: Sequence[str]
    comparison: Comparison | None
    notes: Sequence[str]
    measures: Sequence[Measure]
    study: Ranking | Simulators | Trend | None = None
    """The answer about many runs, where there is no comparison of two."""

    @cached_property
    def folder_names(self) -> dict[Path, str]:
        """A short name for each folder."""
        folders = [folder for run in self.runs for folder in run.folders]
        folders += [folder for run in self.runs for folder in run.uncounted.found_in]
        folders = list(dict.fromkeys(folders))
        return dict(zip(folders, runs.folder_names(folders), strict=True))

    @property
    def document(self) -> Document | None:
        """`study` as a sentence and tables."""
        if isinstance(self.study, Ranking):
            return ranking_document(self.study)
        if isinstance(self.study, Simulators):
            return simulators_document(self.study)
        return trend_document(self.study) if self.study else None


@dataclass(frozen=True)
class _Options:
    by: Sequence[str]
    measures: Sequence[str]
    success_radius: float | None


def gather(
    folders: Sequence[str],
    *,
    sim: Sequence[str] = (),
    real: Sequence[str] = (),
    by: Sequence[str] = (),
    names: tuple[str, str] | None = None,
    success_radius: float | None = None,
    measures: Sequence[str] = (),
    where: Sequence[str] = (),
    trend: str | None = None,
) -> Report:
    """Read the folders. Plain ones that cannot be compared are shown side by side."""
    options = _Options(by, measures, success_radius)
    if trend:
        if sim or real or by or names or not folders:
            raise NavmetricsError(
                "--trend takes plain folders, without --sim, --real, --by or --names. To follow "
                "one method, add --where KEY=VALUE."
            )
        return _over_time(read_folders(folders, where), trend, options)
    sides = runs.choose_sides(folders, sim=sim, real=real, names=names)
    if sides is None:
        if not folders:
            raise NavmetricsError("Give a results folder, or --sim DIR... --real DIR...")
        if names:
            raise NavmetricsError("--names needs two sides. Give two folders, or leave it out.")
        return _ranked(folders, read_folders(folders, where), options)
    a, b = read_folders(sides.a, where), read_folders(sides.b, where)
    kind = runs.kind_of_study(a.episodes, b.episodes, by, are_plain=bool(folders))
    if kind == "ranking":
        return _ranked(folders, read_folders(folders, where), options)
    if kind == "simulators":
        return _simulators(a, b, sides.names, options)
    try:
        return _compared(a, b, sides.names, options)
    except NavmetricsError as error:
        if not folders:
            raise
        loaded = read_folders(folders, where)
        groups = _groups(loaded, folders, sides.names, options, apart=True)
        return _without_gaps(_side_by_side(loaded, groups, options, apart=True), error)


def _without_gaps(report: Report, error: NavmetricsError) -> Report:
    reason = f"The runs are shown side by side, with no gap. {error}"
    _LOG.warning("%s", reason)
    return replace(report, notes=[reason, *report.notes])


def _ranked(folders: Sequence[str], loaded: Loaded, options: _Options) -> Report:
    groups = _groups(loaded, folders, runs.folder_names(folders), options)
    report = _side_by_side(loaded, groups, options)
    if len(groups) < 2:
        return report
    try:
        episodes = {name: stored.episodes for name, stored in groups.items()}
        study = prepare_groups(episodes, options.success_radius)
    except NavmetricsError as error:
        return _without_gaps(report, error)
    found = rank_study(study, options.by, options.measures)
    shown = [
        replace(run, figures=side.truth.figures(MAIN), averaged=(side.truth.episodes, side.weights))
        for run, side in zip(report.runs, on_common_routes(study.sides) or study.sides, strict=True)
    ]
    rescored = common_radius(loaded.episodes, options.success_radius)[1]
    notes = list(dict.fromkeys([*loaded.notes, *rescored, *found.notes]))
    return replace(report, runs=shown, notes=notes, study=found)


def _over_time(loaded: Loaded, label: str, options: _Options) -> Report:
    """The steps are too many for a colour each, so all are drawn as one run."""
    found = find_trend(
        loaded.episodes,
        label,
        cause_of,
        measures=options.measures,
        success_radius=options.success_radius,
    )
    name = f"{label} {found.steps[0].name} to {found.steps[-1].name}"
    report = _side_by_side(loaded, {name: _stored(loaded, found.success_radius)}, options)
    return replace(report, by=[label], notes=[*loaded.notes, *found.notes], study=found)


def _simulators(sim: Loaded, real: Loaded, names: tuple[str, str], options: _Options) -> Report:
    found = compare_simulators(sim.episodes, real.episodes, names=names, **vars(options))
    radius = next(iter(found.comparisons.values())).success_radius
    labels = simulator_labels(sim.episodes, real.episodes, options.by)
    stored, rows = _stored(sim, radius), rows_by(group_names(sim.episodes, labels))
    groups = {name: stored.take(rows[name]) for name in found.comparisons}
    report = _side_by_side(sim, groups | {names[1]: _stored(real, radius)}, options, apart=True)
    return replace(report, notes=[*sim.notes, *real.notes, *found.notes], study=found)


def _compared(a: Loaded, b: Loaded, names: tuple[str, str], options: _Options) -> Report:
    study = prepare_study(
        a.episodes, b.episodes, names=names, by=options.by, success_radius=options.success_radius
    )
    found, pair = (
        compare_study(study, options.measures, worst_routes=MOST_ROUTES),
        Pair.of(study.a, study.b),
    )

    def run(loaded: Loaded, side: Side, shared: Side, figures: Mapping[str, Estimate]) -> Run:
        kept, uncounted = _split(_stored(loaded, study.success_radius))
        kept, averaged = (
            replace(kept, episodes=side.truth.episodes),
            (shared.truth.episodes, shared.weights),
        )
        return Run(side.name, kept, side.routes, uncounted, figures, averaged)

    both = [
        run(a, study.a, pair.a, found.overall.true_a or found.overall.a),
        run(b, study.b, pair.b, found.overall.true_b or found.overall.b),
    ]
    notes = [*a.notes, *b.notes, *found.notes]
    if study.a.true or study.b.true:
        notes.append("The maps, outcomes and episodes below go by the truth wherever it is known.")
    return Report(both, study.route_names, found.by, found, notes, found.measures)


def _side_by_side(
    loaded: Loaded, groups: Mapping[str, Loaded], options: _Options, *, apart: bool = False
) -> Report:
    """Each run's own summary. With `apart`, the reader is already told that they may differ."""
    rescored = common_radius(loaded.episodes, options.success_radius)[1]
    measures = choose_measures(options.measures, loaded.episodes)
    unlike = [] if apart else about_unlike(loaded.episodes, loaded.found_in)
    notes, routes, shown = [*loaded.notes, *rescored, *unlike], RouteFinder(), list[Run]()
    every = *MAIN, NAV2_REACHED, NAV2_EFFICIENCY, *measures
    for name, stored in groups.items():
        kept, uncounted = _split(stored)
        summary = Summary(stored.episodes, every)
        figures = {measure.key: summary.estimate(measure) for measure in every}
        averaged = kept.episodes, np.ones(len(kept.episodes))
        shown.append(Run(name, kept, routes.numbers(kept.episodes), uncounted, figures, averaged))
        if len(pooled := shown[-1].folders) > 1:
            notes.append(f"{name}: The figures pool {listed(runs.folder_names(pooled))}.")
        if figures[NAV2_EFFICIENCY.key].span:
            notes.append(
                f"{name}: Nav2 called a share of {value_text(figures[NAV2_REACHED.key])} reached. "
                f"Over those, l / max(p, l) is {value_text(figures[NAV2_EFFICIENCY.key])}."
            )
        notes += caveats.about_run(name, stored.episodes, figures, summary.remarks)
    return Report(shown, routes.names, options.by, None, notes, measures)


def _groups(
    loaded: Loaded,
    folders: Sequence[str],
    titles: Sequence[str],
    options: _Options,
    *,
    apart: bool = False,
) -> dict[str, Loaded]:
    """What each run holds, by its name. With `apart`, no run holds episodes of two folders."""
    stored = _stored(loaded, common_radius(loaded.episodes, options.success_radius)[0])
    runs.counted(stored.episodes, listed(titles))
    by, names = options.by, dict(zip(map(Path, folders), titles, strict=True))
    if not by and len(names) <= MOST_RUNS and len(set(names.values())) == len(names):
        rows = rows_by(stored.found_in)
        return {name: stored.take(rows.get(folder, [])) for folder, name in names.items()}
    require_labels(stored.episodes, by, "these folders")
    own = [name or f"{len(names)} folders" for name in group_names(stored.episodes, by)]
    if apart:
        own = [f"{names[at]}: {name}" for at, name in zip(stored.found_in, own, strict=True)]
    rows = rows_by(own)
    return {name: stored.take(rows[name]) for name in sorted(rows, key=natural_order)}


def _stored(loaded: Loaded, radius: float) -> Loaded:
    return replace(loaded, episodes=all_restated(loaded.episodes, radius))


def _split(stored: Loaded) -> tuple[Loaded, Loaded]:
    """The episodes that count, and the rest."""
    kept = stored.episodes.mask(counts)
    return stored.take(np.flatnonzero(kept)), stored.take(np.flatnonzero(~kept))
