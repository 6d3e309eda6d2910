"""Any number of groups in one table, and which of their differences are more than noise."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.gaps import estimate_gap
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.analysis.study import Study, prepare_study
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import Measure, choose_measures
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.intervals import ALPHA

MOST_GROUPS = 40


@dataclass(frozen=True)
class GroupFigures:
    """One row, by measure key."""

    name: str
    episodes: int
    left_out: int
    """Its episodes on routes that another group did not drive."""
    figures: Mapping[str, Estimate]
    true: Mapping[str, Estimate] | None
    """Its true figures, where `figures` holds beliefs because another group has no truth."""

    @classmethod
    def of(cls, side: Side, measures: Sequence[Measure]) -> GroupFigures:
        """The row of one side."""
        true = None if side.true is None else side.truth.figures(measures)
        return cls(side.name, len(side), 0, side.figures(measures), true)

    @property
    def named_figures(self) -> list[tuple[str, Mapping[str, Estimate]]]:
        """The figures, and then any true ones, each with what to call them."""
        if self.true is None:
            return [(self.name, self.figures)]
        return [(f"{self.name}, believed", self.figures), (f"{self.name}, true", self.true)]


@dataclass(frozen=True)
class Difference:
    """b minus a, by measure key. All the intervals of a table hold together 95% of the time."""

    a: str
    b: str
    gap: Mapping[str, Estimate]


@dataclass(frozen=True)
class Ranking:
    """The table, and who leads it."""

    by: tuple[str, ...]
    success_radius: float
    measures: tuple[Measure, ...]
    groups: tuple[GroupFigures, ...]
    differences: tuple[Difference, ...]
    comparisons: int
    """How many intervals the differences are corrected for."""
    best: Mapping[str, tuple[str, ...]]
    """By measure key, the groups with the best mean."""
    winners: Mapping[str, str]
    """By measure key, the group that is better than every other beyond noise, if one is."""
    winner: str | None
    """The group that wins in some measure, and that none beats in any."""
    notes: tuple[str, ...]


def rank(
    groups: Mapping[str, Sequence[Episode]],
    *,
    by: Sequence[str] = (),
    measures: Sequence[str] = (),
    success_radius: float | None = None,
) -> Ranking:
    """Set the named groups against each other. `by` says which labels name them."""
    return rank_study(prepare_groups(groups, success_radius), by, measures)


def prepare_groups(groups: Mapping[str, Sequence[Episode]], radius: float | None) -> Study:
    """One side for each group."""
    if not 1 < len(groups) <= MOST_GROUPS:
        raise NavmetricsError(
            f"A table takes 2 to {MOST_GROUPS} groups, and this would have {len(groups):,} "
            f"({listed(groups)}). Change the folders, --by or --where."
        )
    return prepare_study(*groups.values(), names=list(groups), success_radius=radius)


def on_common_routes(sides: Sequence[Side]) -> Sequence[Side] | None:
    """The sides on the routes that all drove. None if that is under half of any side's routes."""
    routes = [np.unique(side.routes) for side in sides]
    common = reduce(np.intersect1d, routes)
    if 2 * len(common) < max(map(len, routes)):
        return None
    return [side.where(np.isin(side.routes, common)) for side in sides]


def corrected_alpha(comparisons: int) -> float:
    """The share of the 5% that each of these intervals may miss by (Bonferroni)."""
    return ALPHA / max(comparisons, 1)


def rank_study(study: Study, by: Sequence[str], keys: Sequence[str] = ()) -> Ranking:
    """`rank`, for episodes that are already reconciled and numbered."""
    measures = choose_measures(keys, study.episodes)
    common = on_common_routes(study.sides)
    sides = common or study.sides
    comparable = list(filter(study.is_comparable, measures))
    cut = {m: _with_values(sides, m) if common else None for m in measures}
    parts = {m: cut[m] or sides for m in measures}
    rows = [
        _row({m: parts[m][row] for m in measures}, side, len(study.sides[row]) - len(side))
        for row, side in enumerate(sides)
    ]
    having = [sum(row.figures[m.key].span is not None for row in rows) for m in comparable]
    comparisons = sum(count * (count - 1) // 2 for count in having)
    differences = [
        _difference(study, parts, a, b, corrected_alpha(comparisons))
        for a, b in combinations(range(len(sides)), 2)
    ]
    beaten = {m.key: _who_beats_whom(differences, m) for m in comparable}
    winners = {
        key: row.name
        for key, wins in beaten.items()
        for row in rows
        if sum(better == row.name for better, _ in wins) == len(rows) - 1
    }
    unbeaten = set(winners.values()) - {worse for wins in beaten.values() for _, worse in wins}
    best = {m.key: best_of({row.name: row.figures[m.key] for row in rows}, m) for m in comparable}
    # Means over other routes say which routes are long, not which group is quick.
    for key in (m.key for m in comparable if common and not cut[m]):
        best[key] = (winners[key],) if key in winners else ()
    notes = (
        *study.notes,
        *_about_routes(study, common),
        *(note for m in measures for note in _about_part(m, cut[m], sides) if common),
        *caveats.about_left_out(study.sides, [row.left_out for row in rows]),
        *caveats.about_weights(sides),
        *caveats.about_mixed_labels(sides),
    )
    return Ranking(
        tuple(by),
        study.success_radius,
        measures,
        tuple(rows),
        tuple(differences),
        comparisons,
        best,
        winners,
        next(iter(unbeaten), None),
        notes,
    )


def best_of(figures: Mapping[str, Estimate], measure: Measure) -> tuple[str, ...]:
    """The names with the best mean. None where all tie, or unknown values leave it open."""
    spans = {
        name: sorted(round(measure.sign * end, 9) for end in each.span)
        for name, each in figures.items()
        if each.span
    }
    top = max((most for _, most in spans.values()), default=0.0)
    best = [
        name
        for name, (least, most) in spans.items()
        if most == top and all(least >= span[1] for other, span in spans.items() if other != name)
    ]
    return tuple(best) if len(best) < len(spans) else ()


def _with_values(sides: Sequence[Side], measure: Measure) -> Sequence[Side] | None:
    """`on_common_routes` among the episodes with a value. A side that has none stays empty."""
    parts = [side.having(measure) for side in sides]
    common = on_common_routes(list(filter(None, parts))) if any(parts) else parts
    if common is None:
        return None
    remaining = iter(common)
    return [next(remaining) if part else part for part in parts]


def _row(parts: Mapping[Measure, Side], side: Side, left_out: int) -> GroupFigures:
    figures = {m: part.estimate(m) for m, part in parts.items()}
    return GroupFigures(
        side.name,
        len(side),
        left_out,
        {m.key: replace(x, unknown=side.applicable(m) - x.n) for m, x in figures.items()},
        None if side.true is None else side.truth.figures(list(parts)),
    )


def _difference(
    study: Study, parts: Mapping[Measure, Sequence[Side]], a: int, b: int, alpha: float
) -> Difference:
    gaps = {
        m.key: estimate_gap(Pair.of(sides[a], sides[b]).having(m), m, alpha)[2]
        if study.is_comparable(m)
        else Estimate()
        for m, sides in parts.items()
    }
    return Difference(study.sides[a].name, study.sides[b].name, gaps)


def _about_part(measure: Measure, cut: Sequence[Side] | None, sides: Sequence[Side]) -> list[str]:
    if cut is None:
        return [
            f"{measure.name}: few routes have a value in every row, so each row is on its own "
            "routes. Go by the differences."
        ]
    having = list(filter(None, cut))
    return list(caveats.about_part(measure, having, sides)) if having else []


def _who_beats_whom(differences: Sequence[Difference], measure: Measure) -> list[tuple[str, str]]:
    return [
        (each.b, each.a) if measure.sign * (gap.low or 0.0) > 0 else (each.a, each.b)
        for each in differences
        if measure.sign and (gap := each.gap[measure.key]).excludes_zero
    ]


def _about_routes(study: Study, common: Sequence[Side] | None) -> list[str]:
    if common is None:
        unpaired = sum(not Pair.of(a, b).paired for a, b in combinations(study.sides, 2))
        return [
            "The groups share too few routes, so each row is on its own routes, and its figures "
            "include how hard those are. A difference is on the routes that its two groups share."
            + f" {unpaired:,} of them share too few, and are unpaired."
            * bool(unpaired)
        ]
    kept = set(common[0].routes.tolist())
    lost = [name for route, name in enumerate(study.route_names) if route not in kept]
    leaves = f"The figures leave out {count_of(len(lost), 'route')} that not every group drove"
    return [f"{leaves}: {listed(lost, limit=3)}."] * bool(lost) + caveats.about_few({len(kept)})
