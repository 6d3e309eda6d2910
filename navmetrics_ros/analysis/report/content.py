"""What a report is about: runs read from their folders and, where they can be, compared."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from navmetrics_ros.analysis import runs
from navmetrics_ros.analysis.comparison import Comparison, compare_study, natural_order
from navmetrics_ros.analysis.estimates import Estimate
from navmetrics_ros.analysis.measures import MEASURES
from navmetrics_ros.analysis.routes import find_routes
from navmetrics_ros.analysis.study import prepare_study
from navmetrics_ros.analysis.yardstick import common_radius
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.results.summary import summarise
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.scoring.metrics import rescore

_LOG = logging.getLogger(__name__)
MOST_ROUTES = 60
MOST_RUNS = 6
"""More folders than this are shown as one run."""


@dataclass(frozen=True, eq=False)
class Run:
    """Episodes that are drawn in one colour: a side, a folder or a label's value."""

    name: str
    folders: Sequence[str | Path]
    episodes: Sequence[Episode]
    routes: Sequence[int]
    excluded: Sequence[Episode]
    figures: Mapping[str, Estimate]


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
        report = _side_by_side(folders, sides.names, by, success_radius)
        reason = f"The runs are shown side by side, with no gap. {error}"
        _LOG.warning("%s", reason)
        return replace(report, notes=[reason, *report.notes])


def _compared(sides: runs.Sides, by: Sequence[str], success_radius: float | None) -> Report:
    a, b = runs.load_side(sides.a), runs.load_side(sides.b)
    study = prepare_study(a, b, names=sides.names, success_radius=success_radius)
    found = compare_study(study, by=by, worst_routes=MOST_ROUTES)
    both = [
        Run(side.name, folders, side.episodes, side.routes.tolist(), _excluded(loaded), figures)
        for side, folders, loaded, figures in (
            (study.a, sides.a, a, found.overall.a),
            (study.b, sides.b, b, found.overall.b),
        )
    ]
    return Report(both, study.route_names, found.by, found, found.notes)


def _side_by_side(
    folders: Sequence[str], names: Sequence[str], by: Sequence[str], success_radius: float | None
) -> Report:
    groups = _groups(dict(zip(map(Path, folders), names, strict=True)), by)
    everything = [episode for _, episodes in groups.values() for episode in episodes]
    kept = runs.counted(everything, ", ".join(names))
    notes = [] if success_radius is None else common_radius(kept, success_radius)[1]
    routes = find_routes(kept)
    numbers, shown = iter(routes.number.tolist()), []
    for name, (sources, episodes) in groups.items():
        counted = [episode for episode in episodes if not episode.excluded]
        if success_radius is not None:
            counted = [rescore(episode, success_radius=success_radius) for episode in counted]
        figures, remarks = _summary(counted)
        notes += [f"{name}: {remark}" for remark in remarks]
        on_routes = [next(numbers) for _ in counted]
        shown.append(Run(name, sources, counted, on_routes, _excluded(episodes), figures))
    return Report(shown, routes.names, by, None, notes)


def _groups(
    names: Mapping[Path, str], by: Sequence[str]
) -> dict[str, tuple[list[Path], list[Episode]]]:
    """The folders and the episodes of each run."""
    loaded = runs.load_folders(names)
    if not by and len(loaded) <= MOST_RUNS and len(set(names.values())) == len(names):
        return {names[folder]: ([folder], episodes) for folder, episodes in loaded.items()}
    everything = [episode for episodes in loaded.values() for episode in episodes]
    runs.require_labels(everything, by, "these folders")
    groups: dict[str, tuple[list[Path], list[Episode]]] = {}
    for folder, episodes in loaded.items():
        for episode in episodes:
            name = runs.group_name(episode, by) or f"{len(loaded)} folders"
            sources, members = groups.setdefault(name, ([], []))
            members.append(episode)
            if folder not in sources:
                sources.append(folder)
    return {name: groups[name] for name in sorted(groups, key=natural_order)}


def _summary(episodes: Sequence[Episode]) -> tuple[dict[str, Estimate], list[str]]:
    """The figures and notes of summary.json."""
    summary, figures = summarise(episodes), {}
    for key in (measure.key for measure in MEASURES):
        if bounds := summary.get(f"{key}_bounds"):
            figures[key] = Estimate(bounds=(bounds[0], bounds[1]), n=len(episodes))
        else:
            low, high = summary[f"{key}_ci95"] or (None, None)
            figures[key] = Estimate(summary[key], low, high, n=summary[f"{key}_n"])
    return figures, summary["notes"]


def _excluded(episodes: Sequence[Episode]) -> list[Episode]:
    return [episode for episode in episodes if episode.excluded]
