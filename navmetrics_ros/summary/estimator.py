"""A mean with its interval, bounds and doubts, kept so that each new episode costs the same."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add, sub

from navmetrics_ros.core.episode import LARGEST, Episode
from navmetrics_ros.core.measures import Measure
from navmetrics_ros.summary.counting import doubts_on
from navmetrics_ros.summary.intervals import ALPHA, Interval, Spread, mean_interval

# Sums are whole numbers. Taking a route out of them and putting it back then loses nothing, and
# the figures do not depend on when they were asked for.
_VALUE_SCALE = 2**64
_FLOAT_SCALE = float(_VALUE_SCALE)
_WEIGHT_SCALE = 720720 * 2**20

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


class Estimator:
    """Add episodes, then ask for one measure's estimate.

    An unknown share stays in, as anything from 0 to 1: leaving out the successes that lack l
    would leave SPL with the failures alone. An unknown amount has no upper bound, and is left out.
    """

    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self._routes, self._trials = _Units(), _Units()
        self._known = self._unknown = 0
        self._doubts: Counter[str] = Counter()

    def add(self, episodes: Sequence[Episode], route: int, weight: float = 1.0) -> None:
        """Count episodes of the route with this number, each with this weight."""
        measure, size = self._measure, round(weight * _WEIGHT_SCALE)
        values: list[int] = []
        unknown, read = 0, measure.read
        for episode in filter(measure.over, episodes) if measure.over else episodes:
            value = read(episode)
            if value is None or not is_known(value):
                unknown += 1
                continue
            values.append(int(float(value) * _FLOAT_SCALE))
            if episode.flags and (doubts := doubts_on(episode, measure.rests_on)):
                self._doubts.update(doubts)
        self._known += len(values)
        self._unknown += unknown
        unknown *= measure.share
        if count := len(values) + unknown:
            most = size * _VALUE_SCALE
            self._routes.add(route, (size * count, size * sum(values), most * unknown))
            if len(self._routes.units) == 1:
                for unit in [(size, size * x, 0) for x in values] + [(size, 0, most)] * unknown:
                    self._trials.add(len(self._trials.units), unit)

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        """The weighted mean. Routes are the independent units, or the trials of a lone route."""
        routes = len(self._routes.units)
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


class _Units:
    """Sums of powers over the units, brought up to date for those that changed."""

    def __init__(self) -> None:
        self.units: dict[int, _Unit] = {}
        self._as_summed: dict[int, _Unit] = {}
        self._least = self._most_less_least = _powers(0, 0)

    def add(self, key: int, more: _Unit) -> None:
        unit = self.units.get(key, _EMPTY)
        self._as_summed.setdefault(key, unit)
        self.units[key] = unit[0] + more[0], unit[1] + more[1], unit[2] + more[2]

    def spreads(self) -> tuple[Spread, Spread]:
        """With every unknown value at its least, and at its most."""
        for key, before in self._as_summed.items():
            for (weight, total, unknown), combine in ((before, sub), (self.units[key], add)):
                if weight:
                    least = _powers(weight, total)
                    self._least = tuple(map(combine, self._least, least))
                if unknown:
                    extra = map(sub, _powers(weight, total + unknown), least)
                    self._most_less_least = tuple(map(combine, self._most_less_least, extra))
        self._as_summed.clear()
        most = tuple(map(add, self._least, self._most_less_least))
        return _spread(self._least, len(self.units)), _spread(most, len(self.units))


def _powers(w: int, t: int) -> tuple[int, ...]:
    ww, tt = w * w, t * t
    return w, t, tt, t * w, ww, tt * t, tt * w, t * ww, ww * w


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
