"""How likely it is that noise alone made one run look worse than another."""

from __future__ import annotations

import math

import numpy as np

from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.core.arrays import Floats

ROUTES_FOR_PAIRED_TEST = 8
"""With fewer, even a fall on every route could be chance, at the levels that the gate uses."""
_SHUFFLES = 4000
_SEED = 0
_LARGE_BLOCK = 500
_ROUNDING = 1e-9

_Block = tuple[Floats, Floats]
"""Values of a and of b that could trade places if nothing had changed."""


def all_equal(values: Floats) -> bool:
    """Whether the values differ by rounding at most."""
    return bool(np.ptp(values) < _ROUNDING)


def p_of_rise(a: Sample, b: Sample, *, paired: bool) -> float:
    """The one-sided p-value for b's mean lying above a's. Both samples are exact.

    With enough shared routes this is a paired t-test on the routes' means, which holds however
    alike the repeats are. With fewer, trials are shuffled between the runs within each route,
    which takes them as independent. Runs that share no routes have whole routes shuffled.
    """
    if not paired:
        return _shuffled([(a.units().least, b.units().least)])
    routes = np.unique(a.route)
    if len(routes) >= ROUTES_FOR_PAIRED_TEST:
        return p_of_differences(b.by_route().least - a.by_route().least)
    return _shuffled([(a.least[a.route == each], b.least[b.route == each]) for each in routes])


def p_of_differences(differences: Floats) -> float:
    """The one-sided p-value for a mean above 0, by Student's t."""
    from scipy.special import stdtr

    mean, routes = float(differences.mean()), len(differences)
    # No evidence is stronger than every route that changed doing so the same way.
    floor = 0.5 ** int(np.count_nonzero(np.abs(differences) > _ROUNDING))
    if all_equal(differences):
        return floor if mean > 0 else 1.0
    t = mean / math.sqrt(differences.var(ddof=1) / routes)
    return max(floor, float(stdtr(routes - 1, -t)))


def _shuffled(blocks: list[_Block]) -> float:
    """A permutation test on the sum of the blocks' differences in mean."""
    generator = np.random.default_rng(_SEED)
    observed = sum(float(b.mean() - a.mean()) for a, b in blocks)
    by_chance = sum(_chance_differences(a, b, generator) for a, b in blocks)
    return (1 + int(np.count_nonzero(by_chance >= observed - _ROUNDING))) / (1 + _SHUFFLES)


def _chance_differences(a: Floats, b: Floats, generator: np.random.Generator) -> Floats:
    pool = np.concatenate([a, b])
    if min(len(a), len(b)) > _LARGE_BLOCK:
        spread = math.sqrt(pool.var(ddof=1) * (1 / len(a) + 1 / len(b)))
        return generator.normal(0.0, spread, _SHUFFLES)
    fewer, more = sorted((len(a), len(b)))
    sums = np.array([generator.choice(pool, fewer, replace=False).sum() for _ in range(_SHUFFLES)])
    differences: Floats = sums / fewer - (pool.sum() - sums) / more
    return differences if len(b) == fewer else -differences
