"""Simulation against robot, or any run against another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.agreement import Agreement, agreement
from navmetrics_ros.analysis.gaps import estimate_gap
from navmetrics_ros.analysis.ranking import best_of
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.analysis.study import ALL, Study, prepare_study
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.measures import NE, SPL, SR, Measure, choose_measures
from navmetrics_ros.summary.estimator import Estimate

_WORST_ROUTES = 5
_ALWAYS = NE, SPL, SR
"""The verdict and the routes need these, shown or not."""


@dataclass(frozen=True)
class Group:
    """One method's figures, each by measure key.

    Both sides hold only what the gap rests on, so each gap is b minus a.
    """

    name: str
    episodes: tuple[int, int]
    a: Mapping[str, Estimate]
    b: Mapping[str, Estimate]
    gap: Mapping[str, Estimate]
    left_out: tuple[int, int]
    """Each side's episodes on routes, or in groups, that the other side lacks."""
    true_a: Mapping[str, Estimate] | None
    true_b: Mapping[str, Estimate] | None
    """A side's true figures, where `a` or `b` holds beliefs because the other has no truth."""


@dataclass(frozen=True)
class RouteGap:
    """One route's means on both sides, by measure key."""

    route: str
    a: Mapping[str, float | None]
    b: Mapping[str, float | None]


@dataclass(frozen=True)
class Comparison:
    """The answer. Side a is the simulation, or the first run; side b is the robot."""

    names: tuple[str, str]
    by: tuple[str, ...]
    success_radius: float
    measures: tuple[Measure, ...]
    groups: tuple[Group, ...]
    overall: Group
    """All the groups together, each weighing the same on each route."""
    agreement: Mapping[str, Agreement]
    """By measure key. Empty unless two groups have both sides."""
    disagreements: tuple[RouteGap, ...]
    """The routes where the sides differ, worst first: by SR, then SPL, then NE."""
    notes: tuple[str, ...]

    @property
    def lead(self) -> Measure:
        """The measure that a sentence goes by: SR if it is shown, else the first."""
        return SR if SR in self.measures else self.measures[0]

    @property
    def all_groups(self) -> tuple[Group, ...]:
        """The groups, and then all together if there are several."""
        return (*self.groups, self.overall) if len(self.groups) > 1 else self.groups


def compare(
    sim: Sequence[Episode],
    real: Sequence[Episode],
    *,
    by: str | Sequence[str] = (),
    names: tuple[str, str] = ("sim", "real"),
    measures: Sequence[str] = (),
    success_radius: float | None = None,
) -> Comparison:
    """Compare two sets of episodes, in groups by the labels `by`.

    Raises NavmetricsError when they cannot be brought to the same rules.
    """
    study = prepare_study(sim, real, names=names, by=by, success_radius=success_radius)
    return compare_study(study, measures)


def compare_study(
    study: Study, keys: Sequence[str] = (), *, worst_routes: int = _WORST_ROUTES
) -> Comparison:
    """`compare`, for episodes that are already reconciled and numbered."""
    shown = choose_measures(keys, study.episodes)
    measures = list({measure.key: measure for measure in (*shown, *_ALWAYS)}.values())
    count = len(study.group_names)
    both = zip(study.a.split(count), study.b.split(count), strict=True)
    sides = dict(zip(study.group_names, both, strict=True))
    groups = tuple(_group(name, a, b, study, measures) for name, (a, b) in sides.items())
    overall = _group(ALL, study.a, study.b, study, measures) if count > 1 else groups[0]
    methods = sum(bool(a and b) for a, b in sides.values())
    pair = Pair.of(study.a, study.b)
    parts = {m: part for m in shown if (part := pair.having(m)).paired}
    notes = (
        *study.notes,
        *caveats.about_pairing(sides, study.route_names),
        *caveats.about_left_out([study.a, study.b], overall.left_out),
        *caveats.about_weights([study.a, study.b]),
        *(note for m, x in parts.items() for note in caveats.about_part(m, (x.a, x.b), [pair.a])),
        *caveats.about_methods(study.a, study.b, study.by, methods),
    )
    return Comparison(
        (study.a.name, study.b.name),
        study.by,
        study.success_radius,
        shown,
        groups,
        overall,
        {m.key: _agreement(m, groups) for m in shown if methods > 1 and study.is_comparable(m)},
        _disagreements(pair, study.route_names, worst_routes),
        notes,
    )


def _group(name: str, a: Side, b: Side, study: Study, measures: Sequence[Measure]) -> Group:
    pair = Pair.of(a, b)
    first, second, gap = {}, {}, {}
    for measure in measures:
        part = pair.having(measure)
        if not study.is_comparable(measure):
            part = replace(part, has_gap=False)
        one, other, gap[measure.key] = estimate_gap(part, measure)
        first[measure.key] = replace(one, unknown=pair.a.applicable(measure) - one.n)
        second[measure.key] = replace(other, unknown=pair.b.applicable(measure) - other.n)
    true_a, true_b = (
        None if side.true is None else side.truth.figures(measures) for side in (pair.a, pair.b)
    )
    left_out = len(a) - len(pair.a), len(b) - len(pair.b)
    return Group(name, (len(pair.a), len(pair.b)), first, second, gap, left_out, true_a, true_b)


def _agreement(measure: Measure, groups: Sequence[Group]) -> Agreement:
    sign, key = measure.sign or 1, measure.key
    known = [group for group in groups if group.gap[key].mean is not None]
    both = [group for group in groups if group.gap[key].span]
    return agreement(
        [sign * (group.a[key].mean or 0.0) for group in known],
        [sign * (group.b[key].mean or 0.0) for group in known],
        (
            best_of({g.name: g.a[key] for g in both}, measure),
            best_of({g.name: g.b[key] for g in both}, measure),
        ),
    )


def _disagreements(pair: Pair, names: Sequence[str], limit: int) -> tuple[RouteGap, ...]:
    means = {measure: np.full((2, len(names)), np.nan) for measure in _ALWAYS}
    for measure in _ALWAYS:
        if (part := pair.having(measure)).paired:
            for row, side in zip(means[measure], (part.a, part.b), strict=True):
                routes = side.sample(measure).by_route()
                row[routes.route] = np.where(routes.least == routes.most, routes.least, np.nan)
    # Rounded as they are shown, so that a difference nobody can see is not named.
    sizes = [np.nan_to_num(np.abs(means[m][1] - means[m][0])).round(2) for m in _ALWAYS]
    order = np.lexsort(-np.array(sizes))[: min(limit, np.count_nonzero(sum(sizes)))]

    def figures(side: int, route: int) -> dict[str, float | None]:
        values = {measure.key: float(both[side, route]) for measure, both in means.items()}
        return {key: None if np.isnan(value) else value for key, value in values.items()}

    return tuple(RouteGap(names[route], figures(0, route), figures(1, route)) for route in order)
