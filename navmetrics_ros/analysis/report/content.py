"""What a report is about: runs read from their folders and, where they can be, compared."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from navmetrics_ros.analysis import runs
from navmetrics_ros.analysis.comparison import Comparison, compare_study
from navmetrics_ros.analysis.estimates import Estimate
from navmetrics_ros.analysis.measures import MEASURES
from navmetrics_ros.analysis.routes import find_routes
from navmetrics_ros.analysis.study import prepare_study
from navmetrics_ros.analysis.yardstick import at_radius, common_radius, find_yardstick
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.results.summary import summarise
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.wording import listed, natural_order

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
    homes: Sequence[Path]
    """The folder of each episode. An id is unique only within one."""
    episodes: Sequence[Episode]
    routes: Sequence[int]
    excluded: Sequence[Episode]
    figures: Mapping[str, Estimate]

    @property
    def folders(self) -> list[Path]:
        """Each folder once."""
        return list(dict.fromkeys(self.homes))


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
    stored = _load(sides.a), _load(sides.b)
    a, b = ([episode for _, episode in each] for each in stored)
    study = prepare_study(a, b, names=sides.names, success_radius=success_radius)
    found = compare_study(study, by=by, worst_routes=MOST_ROUTES)
    both = [
        Run(side.name, _homes(each), side.episodes, side.routes.tolist(), _excluded(each), figures)
        for side, each, figures in (
            (study.a, stored[0], found.overall.a),
            (study.b, stored[1], found.overall.b),
        )
    ]
    notes = list(found.notes)
    if study.yardstick.estimated_pose:
        notes.append("The pictures show the true positions wherever those are known.")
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
    groups = _groups(dict(zip(map(Path, folders), names, strict=True)), by, apart=apart)
    kept = runs.counted([e for stored in groups.values() for _, e in stored], listed(names))
    notes: list[str] = []
    if success_radius is not None:
        notes += common_radius(kept, success_radius)[1]
        kept = at_radius(kept, success_radius)
    if not apart:
        notes += _unlike(kept)
    routes, shown = find_routes(kept), []
    rest = zip(kept, routes.number.tolist(), strict=True)
    for name, stored in groups.items():
        homes = _homes(stored)
        own = list(islice(rest, len(homes)))
        counted, on_routes = [episode for episode, _ in own], [route for _, route in own]
        figures, remarks = _summary(counted)
        if len(pooled := list(dict.fromkeys(homes))) > 1:
            remarks.insert(0, f"The figures pool {listed(runs.folder_names(pooled))}.")
        notes += [f"{name}: {remark}" for remark in remarks]
        shown.append(Run(name, homes, counted, on_routes, _excluded(stored), figures))
    return Report(shown, routes.names, by, None, notes)


def _groups(names: Mapping[Path, str], by: Sequence[str], *, apart: bool) -> dict[str, _Stored]:
    """What each run holds, by its name."""
    stored = _load(names)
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


def _unlike(episodes: Sequence[Episode]) -> list[str]:
    """A warning when the episodes, which are shown as they were scored, were not scored alike."""
    try:
        rules = find_yardstick(episodes)
    except NavmetricsError as error:
        return [f"These figures are not like with like. {error}"]
    differences = {
        "success radius": any(e.success_radius != rules.success_radius for e in episodes),
        "the source of their poses": rules.estimated_pose or rules.odometry_travel,
        "the source of l": rules.geodesic and not rules.odometry_travel,
    }
    if not any(differences.values()):
        return []
    return [
        "These figures are not like with like: the episodes differ in "
        f"{listed(name for name, differs in differences.items() if differs)}. A report on two "
        "folders, or on --sim and --real, brings them to the same rules."
    ]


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


def _load(folders: Iterable[str | Path]) -> _Stored:
    return [(at, each) for at, episodes in runs.load_folders(folders).items() for each in episodes]


def _homes(stored: _Stored) -> list[Path]:
    return [folder for folder, episode in stored if not episode.excluded]


def _excluded(stored: _Stored) -> list[Episode]:
    return [episode for _, episode in stored if episode.excluded]
