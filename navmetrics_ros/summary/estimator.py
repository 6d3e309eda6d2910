"""A mean with its interval, bounds and doubts, kept so that each new episode costs the same."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add, mul, sub

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.core.episode import LARGEST
from navmetrics_ros.core.measures import Measure
from navmetrics_ros.summary.counting import Doubts, doubts_of
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.intervals import ALPHA, Interval, Spread, mean_interval

# Sums are whole numbers. Taking a route out of them and putting it back then loses nothing, and
# the figures do not depend on when they were asked for.
_VALUE_SCALE = 2**64
_FLOAT_SCALE = float(_VALUE_SCALE)
_WEIGHT_SCALE = 720720 * 2**20
_DIGIT_BITS = 32
_DIGIT_SCALES = np.array([[_FLOAT_SCALE / 2 ** (_DIGIT_BITS * place)] for place in range(16)])

_Unit = tuple[int, int, int]
"""The weight of some episodes, their weighted total, and the most that unknown ones could add."""
_EMPTY: _Unit = 0, 0, 0


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. What could not be measured is None."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    bounds: Interval | None = None
    """In place of a share's `mean` when some are unknown: the least and the most it can be."""
    n: int = 0
    """The episodes in which it is known."""
    routes: int = 0
    unknown: int = 0
    doubts: Mapping[str, int] = field(default_factory=dict)
    """The flags that put it in doubt, and in how many episodes."""

    @property
    def span(self) -> Interval | None:
        """The least and the most that the mean can be, which are equal when it is known."""
        return self.bounds if self.mean is None else (self.mean, self.mean)

    @property
    def interval(self) -> Interval | None:
        """`low` and `high` together."""
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def excludes_zero(self) -> bool:
        """For a gap: whether the data show its direction."""
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)

    @property
    def least_over_all(self) -> float:
        """For an amount such as NE: the mean if every unknown one were 0."""
        return (self.mean or 0.0) * (self.n / (self.n + self.unknown) if self.unknown else 1)


def is_known(value: float | None) -> bool:
    """Whether a value can go into a mean."""
    return value is not None and abs(value) < LARGEST


def measured(episodes: Episodes, measure: Measure) -> tuple[Floats, Mask]:
    """Each episode's value, NaN where it has none, and whether the measure applies to it."""
    values = episodes.numbers(measure.value or measure.key)
    values[np.abs(values) >= LARGEST] = np.nan
    if not measure.over:
        return values, np.ones(len(values), bool)
    applies = episodes.mask(measure.over)
    return np.where(applies, values, np.nan), applies


class Batch:
    """Episodes with the numbers of their routes, sorted once for every measure."""

    def __init__(self, episodes: Episodes, routes: Ints, weights: Floats | None = None) -> None:
        weights = np.ones(len(routes)) if weights is None else weights
        self.episodes, self.order = episodes, np.lexsort((weights, routes))
        routes, weights = routes[self.order], weights[self.order]
        is_first = np.ones(len(routes), bool)
        is_first[1:] = (routes[1:] != routes[:-1]) | (weights[1:] != weights[:-1])
        self.starts, self.stretches = np.flatnonzero(is_first), is_first.cumsum() - 1
        """Where in `order` each stretch of one route and one weight begins, and each row's."""
        self.routes: list[int] = routes[self.starts].tolist()
        self.sizes = [round(weight * _WEIGHT_SCALE) for weight in weights[self.starts].tolist()]
        doubts = episodes.values(doubts_of)
        self.doubted = np.flatnonzero(doubts)
        self.doubts = doubts[self.doubted]


class Estimator:
    """Add episodes, then ask for one measure's estimate.

    An unknown share stays in, as anything from 0 to 1: leaving out the successes that lack l
    would leave SPL with the failures alone. An unknown amount has no upper bound, and is left out.
    """

    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self._units: dict[int, _Unit] = {}
        self._routes, self._trials = _Sums(), _Sums()
        self._known = self._unknown = 0
        self._doubts: Counter[str] = Counter()

    def add(self, batch: Batch) -> None:
        """Count more episodes."""
        values, applies = measured(batch.episodes, self._measure)
        known = values == values
        count, applicable = int(np.count_nonzero(known)), int(np.count_nonzero(applies))
        self._known += count
        self._unknown += applicable - count
        if not (applicable if self._measure.share else count):
            return
        if len(batch.doubted):
            self._add_doubts(batch.doubts[known[batch.doubted]].tolist())
        held = applies if self._measure.share else known
        rows = np.concatenate([[held, held ^ known], _digits(np.where(known, values, 0.0))])
        rows = rows.take(batch.order, axis=1)
        before: dict[int, _Unit] = {}
        more = _units(batch.sizes, np.add.reduceat(rows, batch.starts, axis=1))
        for route, unit in zip(batch.routes, more, strict=True):
            if unit[0]:
                old = self._units.get(route, _EMPTY)
                before.setdefault(route, old)
                self._units[route] = old[0] + unit[0], old[1] + unit[1], old[2] + unit[2]
        self._routes.take([unit for unit in before.values() if unit[0]], sub)
        self._routes.take([self._units[route] for route in before], add)
        if len(self._units) == 1:
            sizes = [batch.sizes[each] for each in batch.stretches.tolist()]
            self._trials.take([unit for unit in _units(sizes, rows) if unit[0]], add)

    def _add_doubts(self, found: Iterable[Doubts]) -> None:
        for doubts, count in Counter(found).items():
            for flag, doubted in doubts:
                if not doubted.isdisjoint(self._measure.rests_on):
                    self._doubts[flag] += count

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        """The weighted mean. Routes are the independent units, or the trials of a lone route."""
        routes = len(self._units)
        if not routes:
            return Estimate(unknown=self._unknown)
        spreads = (self._routes if routes > 1 else self._trials).spreads()
        least, most = spreads if alpha == ALPHA else (replace(x, alpha=alpha) for x in spreads)
        episodes = self._known + self._unknown * self._measure.share
        low = high = None
        if episodes > 1:
            low, high = mean_interval(least, episodes, self._measure)
            if most != least:
                high = mean_interval(most, episodes, self._measure)[1]
        mean, bounds = (least.mean, None) if most == least else (None, (least.mean, most.mean))
        doubts = dict(sorted(self._doubts.items()))
        return Estimate(mean, low, high, bounds, self._known, routes, self._unknown, doubts)


def _digits(values: Floats) -> Ints:
    """The whole part of each scaled value in digits, the lowest first, which int64 can sum."""
    count = max(math.frexp(np.abs(values).max() * _FLOAT_SCALE)[1], 0) // _DIGIT_BITS + 1
    above = np.trunc(values * _DIGIT_SCALES[: count + 1])
    digits: Ints = (above[:-1] - above[1:] * 2.0**_DIGIT_BITS).astype(np.int64)
    return digits


def _units(sizes: Sequence[int], rows: Ints) -> Iterable[_Unit]:
    """From each one's weight an episode, its count, its unknown ones and its total's digits."""
    counts, unknown, *digits = rows.tolist()
    totals = digits.pop()
    for lower in reversed(digits):
        totals = [(high << _DIGIT_BITS) + low for high, low in zip(totals, lower, strict=True)]
    most = (size * count * _VALUE_SCALE for size, count in zip(sizes, unknown, strict=True))
    return zip(map(mul, sizes, counts), map(mul, sizes, totals), most, strict=True)


class _Sums:
    """Sums of powers over some units."""

    def __init__(self) -> None:
        self._count = 0
        self._least = self._most = _powers((), ())

    def take(self, units: Sequence[_Unit], combine: Callable[[int, int], int]) -> None:
        """Add units, or subtract them."""
        if units:
            weights, totals, unknown = zip(*units, strict=True)
            least = _powers(weights, totals)
            most = _powers(weights, list(map(add, totals, unknown))) if any(unknown) else least
            self._count = combine(self._count, len(units))
            self._least = tuple(map(combine, self._least, least))
            self._most = tuple(map(combine, self._most, most))

    def spreads(self) -> tuple[Spread, Spread]:
        """With every unknown value at its least, and at its most."""
        least = _spread(self._least, self._count)
        return least, least if self._most == self._least else _spread(self._most, self._count)


def _powers(w: Sequence[int], t: Sequence[int]) -> tuple[int, ...]:
    ww, tt = list(map(mul, w, w)), list(map(mul, t, t))
    cubes = (map(mul, *pair) for pair in ((tt, t), (tt, w), (t, ww), (ww, w)))
    return tuple(map(sum, (w, t, tt, map(mul, t, w), ww, *cubes)))


def _spread(sums: tuple[int, ...], units: int) -> Spread:
    """The cluster-robust error of total / weight, from each unit's residual t - mean * w."""
    w, t, tt, tw, ww, ttt, ttw, tww, www = sums
    squares = w**2 * tt - 2 * w * t * tw + t**2 * ww
    cubes = w**3 * ttt - 3 * w**2 * t * ttw + 3 * w * t**2 * tww - t**3 * www
    mean, effective = t / (w * _VALUE_SCALE), w**2 / ww
    if not squares:
        return Spread(mean, 0.0, effective)
    error = math.sqrt(squares * units / ((units - 1) * w**4 * _VALUE_SCALE**2))
    skew = math.sqrt(cubes**2 / squares**3)
    return Spread(mean, error, effective, skew if cubes > 0 else -skew)
