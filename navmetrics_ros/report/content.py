"""What a report is about: runs read from their folders and, where they can be, compared."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from navmetrics_ros.analysis import caveats, runs
from navmetrics_ros.analysis.common_rules import about_unlike
from navmetrics_ros.analysis.comparison import Comparison, compare_study
from navmetrics_ros.analysis.loading import Loaded, load_folders
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.analysis.study import prepare_study
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import MAIN, NAV2_EFFICIENCY, NAV2_REACHED
from navmetrics_ros.core.wording import listed, natural_order
from navmetrics_ros.summary.counting import common_radius, counts, restated
from navmetrics_ros.summary.estimate_text import value_text
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.routes import RouteFinder
from navmetrics_ros.summary.totals import Summary

_LOG = logging.getLogger(__name__)
MOST_ROUTES = 60
MOST_RUNS = 6
"""More folders than this are shown as one run."""

_Stored = list[tuple[Path, Episode]]
"""Episodes, excluded ones too, each with its folder."""


@dataclass(frozen=True, eq=False)
class Run:
    """Episodes that are drawn in one colour: a side, a folder or a label's value."""

    name: str
    found_in: Sequence[Path]
    """The folder of each episode. An id is unique only within one."""
    episodes: Sequence[Episode]
    routes: Sequence[int]
    uncounted: Sequence[Episode]
    figures: Mapping[str, Estimate]
    """By the truth wherever it is known, like `episodes`."""
    averaged: tuple[Sequence[Episode], Floats]
    """The episodes behind the figures, and their weights."""

    @property
    def folders(self) -> list[Path]:
        """Each folder once."""
        return list(dict.fromkeys(self.found_in))


@dataclass(frozen=True, eq=False)
class Report:
    """Everything that the page and the figures draw on."""

    runs: Sequence[Run]
    route_names: Sequence[str]
    by: Sequence[str]
    comparison: Comparison | None
    notes: Sequence[str]


def gather(
    folders: Sequence[str],
    *,
    sim: Sequence[str] = (),
    real: Sequence[str] = (),
    by: Sequence[str] = (),
    names: tuple[str, str] | None = None,
    success_radius: float | None = None,
) -> Report:
    """Read the folders. Two plain ones that cannot be compared are shown side by side."""
    sides = runs.choose_sides(folders, sim=sim, real=real, names=names)
    if sides is None:
        if not folders:
            raise NavmetricsError("Give a results folder, or --sim DIR... --real DIR...")
        if names:
            raise NavmetricsError("--names needs two sides. Give two folders, or leave it out.")
        return _side_by_side(folders, runs.folder_names(folders), by, success_radius)
    try:
        return _compared(sides, by, success_radius)
    except NavmetricsError as error:
        if not folders:
            raise
        report = _side_by_side(folders, sides.names, by, success_radius, apart=True)
        reason = f"The runs are shown side by side, with no gap. {error}"
        _LOG.warning("%s", reason)
        return replace(report, notes=[reason, *report.notes])


def _compared(sides: runs.Sides, by: Sequence[str], success_radius: float | None) -> Report:
    a, b = load_folders(sides.a), load_folders(sides.b)
    study = prepare_study(
        a.episodes, b.episodes, names=sides.names, by=by, success_radius=success_radius
    )
    found, pair = compare_study(study, worst_routes=MOST_ROUTES), Pair.of(study.a, study.b)

    def run(loaded: Loaded, side: Side, shared: Side, figures: Mapping[str, Estimate]) -> Run:
        stored = _stored(loaded, study.success_radius)
        episodes, routes = side.truth.episodes, side.routes.tolist()
        averaged = shared.truth.episodes, shared.weights
        found_in, uncounted = _folders_of(stored), _uncounted(stored)
        return Run(side.name, found_in, episodes, routes, uncounted, figures, averaged)

    both = [
        run(a, study.a, pair.a, found.overall.true_a or found.overall.a),
        run(b, study.b, pair.b, found.overall.true_b or found.overall.b),
    ]
    notes = [*a.notes, *b.notes, *found.notes]
    if study.a.true or study.b.true:
        notes.append("The maps, outcomes and episodes below go by the truth wherever it is known.")
    return Report(both, study.route_names, found.by, found, notes)


def _side_by_side(
    folders: Sequence[str],
    names: Sequence[str],
    by: Sequence[str],
    success_radius: float | None,
    *,
    apart: bool = False,
) -> Report:
    """Each run's own summary. With `apart`, no run holds episodes of two folders."""
    loaded = load_folders(folders)
    radius, rescored = common_radius(loaded.episodes, success_radius)
    everything = _stored(loaded, radius)
    runs.counted([episode for _, episode in everything], listed(names))
    unlike = [] if apart else about_unlike(loaded.episodes, loaded.found_in)
    notes, routes, shown = [*loaded.notes, *rescored, *unlike], RouteFinder(), []
    named = dict(zip(map(Path, folders), names, strict=True))
    for name, stored in _groups(everything, named, by, apart=apart).items():
        episodes, found_in = [episode for _, episode in stored], _folders_of(stored)
        summary, kept = Summary(episodes), list(filter(counts, episodes))
        figures = {m.key: summary.estimate(m) for m in (*MAIN, NAV2_REACHED, NAV2_EFFICIENCY)}
        if len(pooled := list(dict.fromkeys(found_in))) > 1:
            notes.append(f"{name}: The figures pool {listed(runs.folder_names(pooled))}.")
        if figures[NAV2_EFFICIENCY.key].span:
            notes.append(
                f"{name}: Nav2 called a share of {value_text(figures[NAV2_REACHED.key])} reached. "
                f"Over those, l / max(p, l) is {value_text(figures[NAV2_EFFICIENCY.key])}."
            )
        notes += caveats.about_run(name, episodes, figures, summary.remarks)
        numbers, averaged = list(map(routes.number, kept)), (kept, np.ones(len(kept)))
        shown.append(Run(name, found_in, kept, numbers, _uncounted(stored), figures, averaged))
    return Report(shown, routes.names, by, None, notes)


def _groups(
    stored: _Stored, names: Mapping[Path, str], by: Sequence[str], *, apart: bool
) -> dict[str, _Stored]:
    """What each run holds, by its name."""
    if not by and len(names) <= MOST_RUNS and len(set(names.values())) == len(names):
        return {name: [each for each in stored if each[0] == at] for at, name in names.items()}
    runs.require_labels([episode for _, episode in stored], by, "these folders")
    groups: dict[str, _Stored] = {}
    for folder, episode in stored:
        name = runs.group_name(episode, by) or f"{len(names)} folders"
        groups.setdefault(f"{names[folder]}: {name}" if apart else name, []).append(
            (folder, episode)
        )
    return {name: groups[name] for name in sorted(groups, key=natural_order)}


def _stored(loaded: Loaded, radius: float) -> _Stored:
    return [
        (at, restated(e, radius)) for at, e in zip(loaded.found_in, loaded.episodes, strict=True)
    ]


def _folders_of(stored: _Stored) -> list[Path]:
    return [folder for folder, episode in stored if counts(episode)]


def _uncounted(stored: _Stored) -> list[Episode]:
    return [episode for _, episode in stored if not counts(episode)]
