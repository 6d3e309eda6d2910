"""95% intervals whose unit is the route, since repeats of one route are not independent.

benchmarks/statistics_check.py measures how often they cover.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

from navmetrics_ros.core.measures import Measure

Interval = tuple[float, float]

ALPHA = 0.05
"""How often an interval may miss."""
Z_95 = 1.959963984540054
FEW_ROUTES = 10
"""Below this, the skew of the routes is too rough to narrow either side of an interval."""
_ROUNDING = 1e-11


@dataclass(frozen=True)
class Spread:
    """A mean over two or more independent units, and how they scatter."""

    mean: float
    error: float
    """The standard error."""
    units: float
    """Their effective number, which is smaller when some weigh more than others (Kish)."""
    skew: float = 0.0
    """Of the mean, not of the units."""
    alpha: float = ALPHA

    @property
    def all_equal(self) -> bool:
        """Whether the units differ by rounding at most."""
        return self.error <= _ROUNDING * max(1.0, abs(self.mean))

    @property
    def t(self) -> float:
        """Student's quantile."""
        from scipy.special import stdtrit

        return float(stdtrit(max(1.0, self.units - 1), 1 - self.alpha / 2))

    @property
    def z(self) -> float:
        """The normal quantile."""
        return Z_95 if self.alpha == ALPHA else NormalDist().inv_cdf(1 - self.alpha / 2)


def wilson(successes: float, count: float, z: float = Z_95) -> Interval:
    """Wilson's score interval for a proportion, without continuity correction."""
    share, pull = successes / count, z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def mean_interval(spread: Spread, episodes: float, measure: Measure) -> Interval:
    """The interval of a mean over `episodes` episodes. It always holds the mean.

    A rate takes Wilson's interval at its effective sample size (Korn and Graubard, 1998). The
    other measures are skewed by rare failures, and take Student's, corrected for that.
    """
    mean = spread.mean
    if measure.kind == "rate":
        count = _effective_count(spread, episodes)
        return wilson(mean * count, count, spread.z)
    if measure.kind == "signed":
        return _skewed(spread)
    unseen = _unseen_share(spread, episodes, measure)
    headroom = 1.0 - mean if measure.share else 1.0
    low, high = _hull((mean * (1 - unseen), mean + unseen * headroom), _skewed(spread))
    if not measure.share:
        return max(low, 0.0), high
    # Nothing between 0 and 1 scatters more than a yes or no with the same mean.
    widest = wilson(mean * spread.units, spread.units, spread.z)
    return max(low, widest[0]), min(high, widest[1])


def difference_interval(
    spread: Spread, means: Interval, episodes: float, measure: Measure
) -> Interval:
    """The interval of b - a, from the spread of the routes' differences and the means of a and b.

    This is the leave-one-route-out jackknife, which for a mean is Student's interval. A rare
    failure skews the differences either way, and an interval that chases that covers less.
    """
    gap, (a, b) = spread.mean, means
    unseen = _unseen_share(spread, episodes, measure)
    down, up = (max(b, 1 - a), max(a, 1 - b)) if measure.share else (1.0, 1.0)
    low, high = _hull((gap - unseen * down, gap + unseen * up), _student(spread))
    return (max(low, -1.0), min(high, 1.0)) if measure.share else (low, high)


def _unseen_share(spread: Spread, episodes: float, measure: Measure) -> float:
    """How common an outcome can be and yet never have shown, by Wilson's bound.

    It keeps an interval from collapsing. Such an outcome is taken to reach the end of a share's
    range, or to differ by one metre or one collision. When all values are equal, nothing shows
    that repeats add anything, so only routes count.
    """
    if spread.all_equal:
        return wilson(0, spread.units, spread.z)[1]
    return wilson(0, episodes, spread.z)[1] if measure.counted else 0.0


def _effective_count(spread: Spread, episodes: float) -> float:
    """How many independent episodes would give this precision: from one a route to all."""
    if spread.all_equal:
        return spread.units
    count = spread.mean * (1 - spread.mean) * (spread.z / (spread.t * spread.error)) ** 2
    return min(max(count, spread.units), episodes)


def _student(spread: Spread) -> Interval:
    half = spread.t * spread.error
    return spread.mean - half, spread.mean + half


def _skewed(spread: Spread) -> Interval:
    """Hall's (1992) cubic transformation, which removes the skew of Student's statistic."""

    def end(quantile: float) -> float:
        shifted = quantile - spread.skew / 6
        cube = 1 + spread.skew * shifted
        root = math.copysign(math.pow(abs(cube), 1 / 3), cube)
        return spread.mean - spread.error * 3 * shifted / (root**2 + root + 1)

    interval = end(spread.t), end(-spread.t)
    return interval if spread.units >= FEW_ROUTES else _hull(interval, _student(spread))


def _hull(one: Interval, other: Interval) -> Interval:
    return min(one[0], other[0]), max(one[1], other[1])
