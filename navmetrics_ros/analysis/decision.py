"""Which of two methods is better, by a test that may be asked after every pair of trials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.sides import Side
from navmetrics_ros.analysis.study import prepare_study
from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.episode import WALL_TIME_S, Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import Measure, find_measure, require_direction
from navmetrics_ros.core.wording import count_of, listed, number, printable
from navmetrics_ros.summary.intervals import ALPHA

LEAST_BUDGET, MOST_BUDGET = 6, 10_000
_POWER = 0.6
"""Above a half, the boundary spends more of the 5% early, when stopping saves most."""
_UNSEEN = 3.0
"""Whole differences that are added to the squares of any measure but a rate. Small, steady leads
could be undone by a failure of a kind that has not shown yet."""


@dataclass(frozen=True)
class Decision:
    """The answer so far."""

    winner: Literal["a", "b"] | None
    trials: int
    """The pairs at which the answer was first certain, or else all that the budget holds."""
    finished: bool
    """There is a winner, or the budget is spent."""
    more: int | None
    """About how many more pairs a winner takes at the present lead. None without a lead."""
    budget: int
    names: tuple[str, str]
    measure: str
    means: tuple[float | None, float | None]
    """Over those pairs, where both values are known."""
    verdict: str
    notes: tuple[str, ...]

    def text(self) -> str:
        """The notes, then the verdict."""
        return "\n".join(map(printable, [*(f"Note: {x}" for x in self.notes), self.verdict]))


def decide(
    a: Sequence[Episode],
    b: Sequence[Episode],
    *,
    measure: str = "sr",
    budget: int = 100,
    names: tuple[str, str] = ("A", "B"),
    success_radius: float | None = None,
) -> Decision:
    """Pair the trials by route, in the order driven. Fix measure and budget before the first.

    Between equal methods, a winner is named at most 5% of the time over the whole budget.
    """
    check_budget(budget)
    study = prepare_study(a, b, names=names, success_radius=success_radius)
    found = find_measure(measure, study.episodes)
    require_direction(found)
    if not study.is_comparable(found):
        raise NavmetricsError("Laser estimates cannot be held against sensed contacts.")
    pairs = _pairs(study.a, study.b)
    if not len(pairs):
        raise NavmetricsError(
            f"{names[0]} and {names[1]} share no route, so no trials can be paired. Drive the same "
            "suite with both."
        )
    for side in study.sides:
        if side.applicable(found) and not side.known(found).any():
            raise NavmetricsError(f"{found.name} is unknown in every episode of {side.name}.")
    x, y = (side.values(found)[0][pairs[:budget, n]] for n, side in enumerate(study.sides))
    if found.share and found.over:
        # A pair in which the measure does not apply is a tie.
        applies = study.a.values(found)[1][pairs[:, 0]] & study.b.values(found)[1][pairs[:, 1]]
        x, y = (np.where(applies[:budget], each, 0.0) for each in (x, y))
    lead, trials = map(int, first_crossing(x, y, found, budget))
    x, y = x[:trials], y[:trials]
    both = np.isfinite(x + y)
    means = (float(x[both].mean()), float(y[both].mean())) if both.any() else (None, None)
    fewest, more = (0, 0) if lead else _more(x, y, found, budget)

    notes = [*study.notes, *caveats.about_mixed_labels(study.sides)]
    if unknown := trials - int(both.sum()):
        how = "at its worst for whoever leads" if found.share else "as a tie"
        notes.append(f"A value is missing in {count_of(unknown, 'pair')}. Each counts {how}.")
    if not lead and trials < budget and (alone := len(study.episodes) - 2 * len(pairs)):
        notes.append(f"No trial on the other side pairs with {count_of(alone, 'trial')} yet.")
    verdict = _verdict(names, found, lead, trials, budget, more, fewest)
    if both.any():
        values = (f"{number(mean)} in {name}" for mean, name in zip(means, names, strict=True))
        verdict += f" {found.title} is {listed(values)}."
    if study.a.true or study.b.true:
        verdict = f"Only beliefs are compared, since one side has no true NE. {verdict}"
    winner: Literal["a", "b"] | None = "b" if lead > 0 else "a" if lead else None
    finished = bool(lead) or trials == budget
    return Decision(
        winner, trials, finished, more, budget, names, found.key, means, verdict, tuple(notes)
    )


def check_budget(budget: int) -> None:
    """Refuse one with which nothing can be decided."""
    if not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise NavmetricsError(
            f"The budget is {budget}. Give {LEAST_BUDGET} to {MOST_BUDGET:,} pairs of trials: "
            "with fewer, even winning them all could be chance."
        )


def first_crossing(a: Floats, b: Floats, measure: Measure, budget: int) -> tuple[Ints, Ints]:
    """1 if b wins, -1 if a does, else 0; and after how many pairs. They are the last axis."""
    crossed = [
        total >= _boundary(squares, measure, budget) for total, squares in _leads(a, b, measure)
    ]
    either = crossed[0] | crossed[1]
    first = np.where(either.any(axis=-1), either.argmax(axis=-1), a.shape[-1] - 1)
    of_a, of_b = (np.take_along_axis(each, first[..., None], -1)[..., 0] for each in crossed)
    return of_b.astype(np.int64) - of_a, first + 1


def _leads(a: Floats, b: Floats, measure: Measure) -> list[tuple[Floats, Floats]]:
    """The running sum of a's leads and of their squares, then the same of b's.

    The unit is the whole range of a share, one of a count, and else the mean so far.
    """
    known, unit = np.isfinite(a + b), np.ones(a.shape)
    if not (measure.share or measure.counted):
        sizes = np.where(known, (np.abs(a) + np.abs(b)) / 2, 0.0).cumsum(axis=-1)
        unit = np.where(sizes > 0, sizes / np.maximum(known.cumsum(axis=-1), 1), 1.0)
    worst, found = float(measure.sign < 0), []
    for one, other in ((a, b), (b, a)):
        if measure.share:
            one, other = np.nan_to_num(one, nan=worst), np.nan_to_num(other, nan=1 - worst)
        leads = measure.sign * np.nan_to_num(one - other)
        found.append((leads.cumsum(axis=-1) / unit, (leads**2).cumsum(axis=-1) / unit**2))
    return found


def _boundary(squares: Floats, measure: Measure, budget: int) -> Floats:
    boundary: Floats = (
        _height(budget) * (squares + (1 if measure.kind == "rate" else _UNSEEN)) ** _POWER
    )
    return boundary


@cache
def _height(budget: int) -> float:
    """The lowest boundary that a fair coin's lead crosses at most 5% of the time in so many tosses.

    Between equal methods, each pair that differs is such a toss, and ties only leave fewer.
    """
    low, high = 1.0, 3.0
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (
            (low, middle) if _chance_of_crossing(middle, budget) <= ALPHA else (middle, high)
        )
    return high


def _chance_of_crossing(height: float, tosses: int) -> float:
    """Exact, by following the chance of each lead that has not crossed."""
    boundaries = height * (np.arange(1, tosses + 1) + 1.0) ** _POWER
    leads = np.abs(np.arange(-int(boundaries[-1]) - 1, int(boundaries[-1]) + 2))
    chances = (leads == 0).astype(float)
    for boundary in boundaries:
        chances = np.convolve(chances, (0.5, 0.0, 0.5), "same") * (leads < boundary)
    return 1.0 - float(chances.sum())


def _more(a: Floats, b: Floats, measure: Measure, budget: int) -> tuple[int, int | None]:
    """The further pairs that it takes if the leader wins them all, and at the present lead."""
    total, squares = max((float(x[-1]), float(y[-1])) for x, y in _leads(a, b, measure))
    further = np.arange(1, MOST_BUDGET, dtype=float)
    growth = 1 + further / len(a)
    surely = total + further >= _boundary(squares + further, measure, budget)
    likely = total * growth >= _boundary(squares * growth, measure, budget)
    return int(surely.argmax()) + 1, int(likely.argmax()) + 1 if likely.any() else None


def _pairs(a: Side, b: Side) -> Ints:
    """The rows of each route's nth trial on both sides, in the order that the pairs were complete.

    That goes by the wall clock if every trial has it, and else by the places in the records.
    """
    starts = [np.nan_to_num(side.episodes.numbers("start_time")).tolist() for side in (a, b)]
    if min(map(min, starts)) < WALL_TIME_S:
        starts = [list(range(len(side))) for side in (a, b)]
    rows: list[dict[tuple[int, int], int]] = [{}, {}]
    for side, times, found in zip((a, b), starts, rows, strict=True):
        seen: Counter[int] = Counter()
        for row in np.argsort(times, kind="stable").tolist():
            seen[route := int(side.routes[row])] += 1
            found[route, seen[route]] = row
    pairs = [(row, rows[1][key]) for key, row in rows[0].items() if key in rows[1]]
    pairs.sort(key=lambda pair: max(starts[0][pair[0]], starts[1][pair[1]]))
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def _verdict(
    names: Sequence[str],
    measure: Measure,
    lead: int,
    trials: int,
    budget: int,
    more: int | None,
    fewest: int,
) -> str:
    pairs, left = count_of(trials, "pair"), budget - trials
    if lead:
        winner, loser = names[::-lead]
        return f"{winner} is better than {loser} in {measure.name}, decided after {pairs}."
    if not left:
        return f"No winner in {measure.name}, and the budget of {pairs} is spent."
    needs = f"At this lead it takes about {more or 0:,} more"
    if more is None:
        needs = f"Neither leads, so it takes {fewest:,} more at the very least"
    return f"Undecided in {measure.name} after {pairs}. {needs}, and the budget has {left:,} left."
