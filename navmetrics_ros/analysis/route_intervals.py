"""95% intervals whose unit is the route, since repeats of one route are not independent.

Each takes one value a route. benchmarks/statistics_check.py measures how often they cover.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from navmetrics_ros.analysis.measures import Measure
from navmetrics_ros.arrays import Floats
from navmetrics_ros.results.intervals import Z_95, student, wilson

Interval = tuple[float, float]

SEED = 0
RESAMPLES = 2000
FEW_ROUTES = 10
"""Below this, a bootstrap has too little to draw from."""
_MANY_ROUTES = 1000
"""Above this, the bootstrap and Student's interval agree."""
_ROUNDING = 1e-9


def all_equal(values: Floats) -> bool:
    """Whether the values differ by rounding at most."""
    return bool(np.ptp(values) < _ROUNDING)


def mean_interval(values: Floats, episodes: int, measure: Measure) -> Interval:
    """The interval of the mean of two or more routes, which hold `episodes` episodes in all.

    A rate takes Wilson's interval at its effective sample size (Korn and Graubard, 1998). The
    other measures are skewed by rare failures, and take a bootstrap-t over routes.
    """
    mean = float(values.mean())
    if measure.share and measure.counted:
        count = _effective_count(values, episodes)
        return wilson(mean * count, count)
    unseen = _unseen_share(values, episodes, measure)
    headroom = 1.0 - mean if measure.share else 1.0
    low, high = _hull((mean * (1 - unseen), mean + unseen * headroom), _skewed_interval(values))
    return max(low, 0.0), min(high, 1.0) if measure.share else high


def difference_interval(a: Floats, b: Floats, episodes: int, measure: Measure) -> Interval:
    """The interval of the mean of b - a over two or more shared routes.

    This is the leave-one-route-out jackknife, which for a mean is Student's interval. A rare
    failure skews the differences either way, and a bootstrap-t, chasing that, covers only 89%.
    """
    differences = b - a
    gap = float(differences.mean())
    unseen = _unseen_share(differences, episodes, measure)
    down = up = 1.0
    if measure.share:
        mean_a, mean_b = float(a.mean()), float(b.mean())
        down, up = max(mean_b, 1 - mean_a), max(mean_a, 1 - mean_b)
    low, high = _hull((gap - unseen * down, gap + unseen * up), _student(differences))
    return (max(low, -1.0), min(high, 1.0)) if measure.share else (low, high)


def _unseen_share(values: Floats, episodes: int, measure: Measure) -> float:
    """How common an outcome can be and yet never have shown, by Wilson's bound.

    It keeps an interval from collapsing. Such an outcome is taken to reach the end of a share's
    range, or to differ by one metre or one collision. When all values are equal, nothing shows
    that repeats add anything, so only routes count.
    """
    if all_equal(values):
        return wilson(0, len(values))[1]
    return wilson(0, episodes)[1] if measure.counted else 0.0


def _effective_count(rates: Floats, episodes: int) -> float:
    """How many independent episodes would give this precision: from one a route to all."""
    if all_equal(rates):
        return len(rates)
    low, high = _student(rates)
    mean = float(rates.mean())
    count = mean * (1 - mean) * (2 * Z_95 / (high - low)) ** 2
    return min(max(count, len(rates)), episodes)


def _student(values: Floats) -> Interval:
    return student(float(values.mean()), float(values.var(ddof=1)), len(values))


def _skewed_interval(values: Floats) -> Interval:
    if all_equal(values) or len(values) > _MANY_ROUTES:
        return _student(values)
    resampled = _bootstrap_t(values)
    return resampled if len(values) >= FEW_ROUTES else _hull(resampled, _student(values))


def _bootstrap_t(values: Floats) -> Interval:
    mean, variance = float(values.mean()), float(values.var())
    weights, centred = _resampling_weights(len(values)), values - mean
    shifts = np.einsum("ij,j->i", weights, centred)
    variances = np.einsum("ij,j->i", weights, centred**2) - shifts**2
    # Three routes' worth of spread, so that a resample of equal values has a finite t.
    cushion = 3 * variance / len(values)
    low, high = np.quantile(shifts / np.sqrt(variances + cushion), [0.025, 0.975])
    scale = math.sqrt(variance + cushion)
    return mean - float(high) * scale, mean - float(low) * scale


@lru_cache(maxsize=8)
def _resampling_weights(routes: int) -> Floats:
    """One row a resample: the share of it that each route makes up."""
    draws = np.random.default_rng(SEED).multinomial(routes, [1 / routes] * routes, RESAMPLES)
    return draws / routes


def _hull(one: Interval, other: Interval) -> Interval:
    return min(one[0], other[0]), max(one[1], other[1])
