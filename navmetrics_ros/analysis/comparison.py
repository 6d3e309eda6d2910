"""Simulation against robot, or any run against another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.agreement import Agreement, agreement
from navmetrics_ros.analysis.estimates import Estimate, estimate, estimate_gap
from navmetrics_ros.analysis.measures import COLLISIONS, MEASURES, NE, SPL, SR, Measure
from navmetrics_ros.analysis.runs import require_labels
from navmetrics_ros.analysis.samples import Sample, can_pair, on_shared_routes
from navmetrics_ros.analysis.study import Side, Study, prepare_study
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.wording import listed, natural_order

ALL = "all"
_WORST_ROUTES = 5

_Pair = tuple[Sample, Sample]


@dataclass(frozen=True)
class Group:
    """One method's figures, each by measure key: ne_m, sr, spl, ir and collisions."""

    name: str
    episodes: tuple[int, int]
    a: Mapping[str, Estimate]
    b: Mapping[str, Estimate]
    gap: Mapping[str, Estimate]
    """b - a, on the routes that both sides drove."""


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
    groups: tuple[Group, ...]
    overall: Group
    """All the groups together, each weighing the same on each route."""
    agreement: Mapping[str, Agreement]
    """By measure key. Empty unless two groups have both sides."""
    disagreements: tuple[RouteGap, ...]
    """The routes where the sides differ, worst first: by SR, then SPL, then NE."""
    notes: tuple[str, ...]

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
    success_radius: float | None = None,
) -> Comparison:
    """Compare two sets of episodes, in groups by the labels `by`.

    Raises NavmetricsError when they cannot be brought to the same rules.
    """
    study = prepare_study(sim, real, names=names, success_radius=success_radius)
    return compare_study(study, by=by)


def compare_study(
    study: Study, *, by: str | Sequence[str] = (), worst_routes: int = _WORST_ROUTES
) -> Comparison:
    """`compare`, for episodes that are already reconciled and paired."""
    labels = (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    sides = _split(study, labels)
    samples = {
        name: {measure: (a.sample(measure), b.sample(measure)) for measure in MEASURES}
        for name, (a, b) in sides.items()
    }
    comparable = [m for m in MEASURES if m is not COLLISIONS or study.collisions_alike]
    groups = tuple(
        _group(name, sides[name], pairs, {m: pairs[m] for m in comparable})
        for name, pairs in samples.items()
    )
    matched = {m: [_matched(*pairs[m]) for pairs in samples.values()] for m in comparable}
    pooled = {measure: _pooled(pairs) for measure, pairs in matched.items()}
    overall = groups[0]
    if len(groups) > 1:
        everything = {m: _pooled([pairs[m] for pairs in samples.values()]) for m in MEASURES}
        overall = _group(ALL, (study.a, study.b), everything, pooled)
    methods = sum(bool(a.episodes and b.episodes) for a, b in sides.values())
    agreements = {m.key: _agreement(m, pairs) for m, pairs in matched.items() if methods > 1}
    notes = (
        *study.notes,
        *caveats.about_pairing(sides, study.route_names),
        *caveats.about_weights([study.a, study.b]),
        *caveats.about_methods(study, labels, methods),
    )
    return Comparison(
        (study.a.name, study.b.name),
        labels,
        study.yardstick.success_radius,
        groups,
        overall,
        agreements,
        _disagreements(pooled, study.route_names, worst_routes),
        notes,
    )


def _split(study: Study, labels: Sequence[str]) -> dict[str, tuple[Side, Side]]:
    if not labels:
        return {ALL: (study.a, study.b)}
    for side in (study.a, study.b):
        require_labels(side.episodes, labels, side.name)
    a, b = study.a.split(labels), study.b.split(labels)
    if not a.keys() & b.keys():
        raise NavmetricsError(
            f"No {listed(labels)} is on both sides: {study.a.name} has {listed(a)}, and "
            f"{study.b.name} has {listed(b)}. Label both sides alike, or leave out --by."
        )
    return {
        name: (a.get(name, study.a.take([])), b.get(name, study.b.take([])))
        for name in sorted(a.keys() | b.keys(), key=natural_order)
    }


def _group(
    name: str,
    sides: tuple[Side, Side],
    samples: Mapping[Measure, _Pair],
    for_gap: Mapping[Measure, _Pair],
) -> Group:
    return Group(
        name,
        (len(sides[0].episodes), len(sides[1].episodes)),
        {m.key: estimate(samples[m][0], m) for m in MEASURES},
        {m.key: estimate(samples[m][1], m) for m in MEASURES},
        {m.key: estimate_gap(*for_gap[m], m) if m in for_gap else Estimate() for m in MEASURES},
    )


def _matched(a: Sample, b: Sample) -> _Pair:
    """The rows that a gap rests on. A group that one side lacks has none."""
    return on_shared_routes(a, b) if can_pair(a, b) or not (len(a) and len(b)) else (a, b)


def _pooled(pairs: Sequence[_Pair]) -> _Pair:
    """One row for each group and route, so that uneven cells do not shift the mix of groups."""
    return (
        Sample.joined([a.by_route() for a, _ in pairs]),
        Sample.joined([b.by_route() for _, b in pairs]),
    )


def _agreement(measure: Measure, pairs: Sequence[_Pair]) -> Agreement:
    sign = 1 if measure.higher_is_better else -1
    known = [(a, b) for a, b in pairs if len(a) and len(b) and a.exact and b.exact]
    return agreement(
        [sign * float(a.by_route().least.mean()) for a, _ in known],
        [sign * float(b.by_route().least.mean()) for _, b in known],
    )


def _disagreements(
    pooled: Mapping[Measure, _Pair], names: Sequence[str], limit: int
) -> tuple[RouteGap, ...]:
    means = {measure: np.full((2, len(names)), np.nan) for measure in MEASURES}
    for measure, pair in pooled.items():
        for row, sample in zip(means[measure], on_shared_routes(*pair), strict=True):
            routes = sample.by_route()
            row[routes.route] = np.where(routes.least == routes.most, routes.least, np.nan)
    # Rounded as they are shown, so that a difference nobody can see is not named.
    sizes = [np.nan_to_num(np.abs(means[m][1] - means[m][0])).round(2) for m in (NE, SPL, SR)]
    order = np.lexsort(-np.array(sizes))[: min(limit, np.count_nonzero(sum(sizes)))]

    def figures(side: int, route: int) -> dict[str, float | None]:
        values = {measure.key: float(both[side, route]) for measure, both in means.items()}
        return {key: None if np.isnan(value) else value for key, value in values.items()}

    return tuple(RouteGap(names[route], figures(0, route), figures(1, route)) for route in order)
