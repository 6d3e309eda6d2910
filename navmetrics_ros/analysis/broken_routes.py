"""The gate's check for single routes that have broken, which a mean over all routes hides."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.analysis.sides import Pair
from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.measures import SR
from navmetrics_ros.core.wording import listed

_NAME = "Routes against the baseline"
_LEAST_FALL = 0.5
_SUSPECT = 0.05 + 1e-9
"""A route's own p-value, at and below which it adds to the evidence."""
_PLAIN_CHANGE = 7.9
"""The chi-square that chance passes one time in 200."""
_POINTS_A_NAT, _MOST_POINTS = 10, 200

Tally = tuple[int, int, int, int]
"""One route's successes and trials in the baseline, then in the run."""


def check_routes(pair: Pair, names: Sequence[str], margin: float, level: float) -> Check:
    """Fail if routes fell by half or more, further than chance explains among so many."""
    if not pair.paired:
        return Check(_NAME, Verdict.SKIPPED, "The runs share too few routes.")
    before, now = pair.a.sample(SR), pair.b.sample(SR)
    routes = np.unique(before.route)

    def tallies(a: Floats, b: Floats) -> list[Tally]:
        columns = [
            np.bincount(sample.route, weights)[routes].astype(int).tolist()
            for sample, values in ((before, a), (now, b))
            for weights in (values, None)
        ]
        return list(zip(*columns, strict=True))

    fall = max(_LEAST_FALL, margin)
    for found, verdict, how in (
        (tallies(before.least, now.most), Verdict.FAILED, "Broken"),
        (tallies(before.most, now.least), Verdict.UNUSABLE, "Unknown outcomes could hide broken"),
    ):
        if (p := p_of_broken(found, fall)) <= level:
            return Check(
                _NAME, verdict, f"{how}: {_named(found, routes, names, fall)}, p = {p:.2g}."
            )
    if p_of_broken(tallies(before.most, 0 * now.least), fall) > level:
        reason = "No route could have been found broken. That takes 3 or more successes on it."
        return Check(_NAME, Verdict.SKIPPED, reason)
    if suspects := _named(found, routes, names, fall):
        return Check(_NAME, Verdict.PASSED, f"Within noise (p = {p:.2g}), but watch {suspects}.")
    return Check(_NAME, Verdict.PASSED, "None has broken.")


def p_of_broken(tallies: Sequence[Tally], fall: float = _LEAST_FALL) -> float:
    """`exact_p`, with the evidence divided by how much the other routes vary from run to run."""
    return float(exact_p(tallies, fall) ** (1 / _dispersion(tallies)))


def _dispersion(tallies: Sequence[Tally]) -> float:
    """The mean chi-square of the routes that did not plainly break or mend. Chance gives 1."""
    squares = [1.0, 1.0]  # So that one route alone does not settle it.
    for a, trials_a, b, trials_b in tallies:
        change, successes, trials = a / trials_a - b / trials_b, a + b, trials_a + trials_b
        if 0 < successes < trials and abs(change) < 1:
            square = (
                change**2 * trials_a * trials_b * (trials - 1) / (successes * (trials - successes))
            )
            squares += [square] * (square < _PLAIN_CHANGE)
    return max(1.0, sum(squares) / len(squares))


def exact_p(tallies: Sequence[Tally], fall: float = _LEAST_FALL) -> float:
    """The chance of so much evidence, had each route's trials been dealt to the runs at random.

    A route's evidence is -log of its p-value by Fisher's exact test, or 0 if it is no suspect.
    The sum's distribution is exact, by convolution.
    """
    observed = sum(_points(tally, fall) for tally in tallies)
    if not observed:
        return 1.0
    outcomes = [_outcomes(a + b, trials_a, trials_b, fall) for a, trials_a, b, trials_b in tallies]
    # Where Chernoff's bound is below the least float, the long convolution could only give 0.
    tilt = 0.5 / _POINTS_A_NAT
    moments = sum(math.log(chances @ np.exp(tilt * points)) for points, chances in outcomes)
    if not math.exp(min(0.0, moments - tilt * observed)):
        return 0.0
    below, reached = np.eye(1, observed)[0], 0.0
    for points, chances in outcomes:
        if points.any():
            sums = np.convolve(below, np.bincount(points, chances))
            below, reached = sums[:observed], reached + float(sums[observed:].sum())
    return reached


def _points(tally: Tally, fall: float) -> int:
    a, trials_a, b, trials_b = tally
    return int(_outcomes(a + b, trials_a, trials_b, fall)[0][b - max(0, a + b - trials_a)])


@lru_cache(maxsize=4096)
def _outcomes(successes: int, trials_a: int, trials_b: int, fall: float) -> tuple[Ints, Floats]:
    """The evidence and the chance of each number of the successes that the run could hold."""
    from scipy.special import gammaln

    b = np.arange(max(0, successes - trials_a), min(successes, trials_b) + 1)
    a = successes - b
    logs = -gammaln(np.array([a, trials_a - a, b, trials_b - b]) + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    chances /= chances.sum()
    p = np.maximum(np.cumsum(chances), math.exp(-_MOST_POINTS / _POINTS_A_NAT))
    suspect = (p <= _SUSPECT) & (a / trials_a - b / trials_b >= fall - 1e-9)
    return np.rint(-_POINTS_A_NAT * np.log(p) * suspect).astype(np.int64), chances


def _named(tallies: Sequence[Tally], routes: Ints, names: Sequence[str], fall: float) -> str:
    rows = sorted(zip(tallies, routes, strict=True), key=lambda row: -_points(row[0], fall))
    texts = [
        "{} ({}/{} to {}/{})".format(names[route], *tally)
        for tally, route in rows
        if _points(tally, fall)
    ]
    return listed(texts, limit=20)
