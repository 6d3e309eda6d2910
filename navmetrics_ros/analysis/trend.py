"""Measures and causes over nights or versions, and where each began to change."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.gaps import estimate_gap
from navmetrics_ros.analysis.ranking import GroupFigures, corrected_alpha
from navmetrics_ros.analysis.selection import grouped, has_value
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.analysis.study import Study, prepare_study
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import Measure, choose_measures
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.summary.counting import counts
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.estimator import Estimate

CauseOf = Callable[[Episode], str | None]


@dataclass(frozen=True)
class Change:
    """A figure's move. Each side reaches to the next change, and holds the routes of both."""

    key: str
    step: str
    """The first step after it."""
    before: Estimate
    after: Estimate
    gap: Estimate


@dataclass(frozen=True)
class Trend:
    """One row for each value of the label, in natural order."""

    label: str
    success_radius: float
    measures: tuple[Measure, ...]
    causes: tuple[Measure, ...]
    """The share of the episodes that has each cause, commonest first."""
    steps: tuple[GroupFigures, ...]
    changes: tuple[Change, ...]
    notes: tuple[str, ...]


def find_trend(
    episodes: Sequence[Episode],
    label: str,
    cause_of: CauseOf,
    *,
    measures: Sequence[str] = (),
    success_radius: float | None = None,
) -> Trend:
    """Where nothing changed, the whole trend marks a change at most 5% of the time."""
    episodes = Episodes.of(episodes)
    placed = episodes.where(episodes.mask(has_value, label))
    groups = grouped(placed or episodes, [label], "these folders")
    groups = {name: group for name, group in groups.items() if group.mask(counts).any()}
    if len(groups) < 2:
        raise NavmetricsError(
            f"A trend needs episodes with two or more values of {label}, and there "
            f"{'is only ' + next(iter(groups)) if groups else 'are none'}. Give more folders."
        )
    study = prepare_study(
        *groups.values(), names=list(groups), success_radius=success_radius, notes_by_side=False
    )
    shown = choose_measures(measures, study.episodes)
    seen = study.episodes.tally(cause_of)
    causes = tuple(_cause_measure(cause, cause_of) for cause, _ in seen.most_common() if cause)
    tested = [m for m in (*shown, *causes) if study.is_comparable(m)]
    alpha = corrected_alpha(2 * (len(groups) - 1) * len(tested))
    changes = [change for measure in tested for change in _changes(study, measure, alpha)]
    notes = [
        *study.notes,
        *caveats.about_side(Side.joined("all steps", study.sides).truth, placed),
        *caveats.about_mixed_labels(study.sides),
    ]
    if unplaced := len(episodes) - len(placed):
        notes.append(f"The trend leaves out {count_of(unplaced, 'episode')} without {label}.")
    if len({frozenset(side.routes.tolist()) for side in study.sides}) > 1:
        notes.append(
            "The steps did not all drive the same routes. A row holds all of its step's routes. A "
            "change is judged on those driven both before and after it, if there are enough."
        )
    steps = tuple(GroupFigures.of(side, (*shown, *causes)) for side in study.sides)
    changes.sort(key=lambda change: list(groups).index(change.step))
    return Trend(label, study.success_radius, shown, causes, steps, tuple(changes), tuple(notes))


def _cause_measure(cause: str, cause_of: CauseOf) -> Measure:
    meaning = "The share of episodes with this cause."
    return Measure(
        f"cause:{cause}", cause, "rate", "lower", meaning, value=lambda e: cause_of(e) == cause
    )


def _changes(study: Study, measure: Measure, alpha: float) -> Iterator[Change]:
    """Binary segmentation: test the likeliest border, and if it is one, search both parts."""

    def gap(first: int, border: int, end: int) -> tuple[Estimate, Estimate, Estimate]:
        a, b = (Side.joined("", study.sides[i:j]) for i, j in ((first, border), (border, end)))
        return estimate_gap(Pair.of(a, b).having(measure), measure, alpha)

    borders, waiting = [], [(0, len(study.sides))]
    while waiting:
        first, end = waiting.pop()
        for stretch in _candidates(study.sides[first:end], measure):
            start, border, stop = (first + each for each in stretch)
            if gap(start, border, stop)[2].excludes_zero:
                borders.append(border)
                waiting += [(first, border), (border, end)]
                break
    ends = [0, *sorted(borders), len(study.sides)]
    for (first, border), (_, end) in pairwise(pairwise(ends)):
        # A border that was found first can lose its grounds once its neighbours are known.
        for found in (
            gap(*each) for each in ((first, border, end), (border - 1, border, border + 1))
        ):
            if found[2].excludes_zero:
                yield Change(measure.key, study.sides[border].name, *found)
                break


def _candidates(steps: Sequence[Side], measure: Measure) -> list[tuple[int, int, int]]:
    """First step, border and end of the best split of all the steps, and of two neighbours."""
    samples = [step.sample(measure).by_route() for step in steps]
    sizes = np.array(list(map(len, samples)))
    known = np.flatnonzero(sizes)
    if len(known) < 2:
        return []
    route = np.concatenate([each.route for each in samples])
    value = np.concatenate([each.least + each.most for each in samples])
    # Less what each route has in every step, so that a change of routes looks like no change.
    drives = np.bincount(route)[route]
    value -= np.where(drives > 1, np.bincount(route, value)[route] / drives, value.mean())
    totals = np.bincount(np.repeat(np.arange(len(steps)), sizes), value)[known]
    sizes = sizes[known]
    total, size = np.cumsum(totals)[:-1], np.cumsum(sizes)[:-1]
    splits = (
        (total, size, totals.sum() - total, sizes.sum() - size),
        (totals[:-1], sizes[:-1], totals[1:], sizes[1:]),
    )
    whole, near = (np.abs(b / m - a / n) / np.sqrt(1 / n + 1 / m) for a, n, b, m in splits)
    before, after = known[near.argmax() :][:2].tolist()
    found = [(0, int(known[whole.argmax() + 1]), len(steps)), (before, after, after + 1)]
    return found if whole.max() >= near.max() else found[::-1]
