"""The episodes of one side, and the part of two sides that a gap rests on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.measures import Measure
from navmetrics_ros.summary.episodes import Episodes, rows_by
from navmetrics_ros.summary.estimator import Batch, Estimate, Estimator, measured
from navmetrics_ros.summary.intervals import ALPHA
from navmetrics_ros.summary.routes import RouteFinder

_ROUTE_BITS = 32


@dataclass(frozen=True, eq=False)
class Side:
    """The episodes that count on one side, each with the numbers of its route and its group."""

    name: str
    episodes: Episodes
    routes: Ints
    groups: Ints
    true: Episodes | None = None
    """Where `episodes` hold the robot's belief in place of a known truth: the same, with it."""
    _estimators: dict[Measure, Estimator] = field(default_factory=dict, init=False)
    _values: dict[Measure, tuple[Floats, Mask]] = field(default_factory=dict, init=False)
    _parts: dict[Measure, Side] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, name: str, episodes: Sequence[Episode], finder: RouteFinder) -> Side:
        """These episodes as they are, in one group."""
        routes = finder.numbers(episodes := Episodes.of(episodes))
        return cls(name, episodes, routes, np.zeros_like(routes))

    @classmethod
    def joined(cls, name: str, sides: Sequence[Side]) -> Side:
        """The sides as one."""
        episodes = Episodes.joined(side.episodes for side in sides)
        true = Episodes.joined(side.truth.episodes for side in sides)
        routes = np.concatenate([side.routes for side in sides])
        groups = np.concatenate([side.groups for side in sides])
        return cls(name, episodes, routes, groups, true if any(x.true for x in sides) else None)

    def __len__(self) -> int:
        return len(self.episodes)

    @cached_property
    def truth(self) -> Side:
        """The side with every true pose that it has."""
        return self if self.true is None else replace(self, episodes=self.true, true=None)

    @cached_property
    def cells(self) -> Ints:
        """One number for each pair of group and route."""
        return (self.groups << _ROUTE_BITS) + self.routes

    @cached_property
    def weights(self) -> Floats:
        """Routes weigh the same, as do the groups on each, so a missing trial shifts no mix."""
        _, first, cell, trials = np.unique(
            self.cells, return_index=True, return_inverse=True, return_counts=True
        )
        _, route, groups = np.unique(self.routes[first], return_inverse=True, return_counts=True)
        weights: Floats = 1 / (trials * groups[route])[cell]
        return weights

    @cached_property
    def _batch(self) -> Batch:
        return Batch(self.episodes, self.routes, self.weights)

    def take(self, rows: Ints) -> Side:
        """Only these episodes."""
        true = None if self.true is None else self.true.take(rows)
        return Side(self.name, self.episodes.take(rows), self.routes[rows], self.groups[rows], true)

    def where(self, keep: Mask) -> Side:
        """Only the chosen episodes."""
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def split(self, groups: int) -> list[Side]:
        """One side for each group number."""
        rows = rows_by(self.groups.tolist())
        return [self.take(rows.get(group, np.empty(0, np.int64))) for group in range(groups)]

    def values(self, measure: Measure) -> tuple[Floats, Mask]:
        """Each episode's value, NaN where it has none, and whether the measure applies to it."""
        if measure not in self._values:
            self._values[measure] = measured(self.episodes, measure)
        return self._values[measure]

    def known(self, measure: Measure) -> Mask:
        """The episodes in which the measure is known."""
        known: Mask = np.isfinite(self.values(measure)[0])
        return known

    def applicable(self, measure: Measure) -> int:
        """How many episodes the measure applies to, known or not."""
        return int(self.values(measure)[1].sum())

    def having(self, measure: Measure) -> Side:
        """The episodes that go into the measure's mean. An unknown share does, as its bounds."""
        if measure not in self._parts:
            keep = self.values(measure)[1] if measure.share else self.known(measure)
            self._parts[measure] = self.where(keep)
        return self._parts[measure]

    def estimate(self, measure: Measure, alpha: float = ALPHA) -> Estimate:
        """The mean of the routes' means."""
        if measure not in self._estimators:
            self._estimators[measure] = Estimator(measure)
            self._estimators[measure].add(self.having(measure)._batch)
        return self._estimators[measure].estimate(alpha)

    def figures(self, measures: Sequence[Measure]) -> dict[str, Estimate]:
        """Each measure's estimate by its key, with the count of the unknown amounts too."""
        found = {measure: self.estimate(measure) for measure in measures}
        return {m.key: replace(x, unknown=self.applicable(m) - x.n) for m, x in found.items()}

    def sample(self, measure: Measure) -> Sample:
        """The values behind `estimate`."""
        side = self.having(measure)
        values, known = side.values(measure)[0], side.known(measure)
        least, most = np.where(known, values, 0.0), np.where(known, values, 1.0)
        return Sample(side.routes, least, most, side.weights)


@dataclass(frozen=True, eq=False)
class Pair:
    """Two sides, cut down to what they share. With nothing to share they are whole."""

    a: Side
    b: Side
    paired: bool
    """They hold the same routes of the same groups. Otherwise only the groups are the same."""
    has_gap: bool = True

    @classmethod
    def of(cls, a: Side, b: Side) -> Pair:
        """A group is paired if its sides share at least half the routes of the one with fewer.

        When some groups are paired, the others are left out.
        """
        cells = np.unique(a.cells), np.unique(b.cells)
        shared = np.intersect1d(*cells, assume_unique=True)
        groups, routes = np.unique(shared >> _ROUTE_BITS, return_counts=True)
        if len(groups):
            fewer = np.minimum(*(np.bincount(each >> _ROUTE_BITS)[groups] for each in cells))
            groups = groups[2 * routes >= fewer]
        if not len(groups):
            return cls._sharing(a, b, paired=False)
        a, b = (side.where(np.isin(side.groups, groups)) for side in (a, b))
        return cls._sharing(a, b, paired=True)

    @classmethod
    def _sharing(cls, a: Side, b: Side, *, paired: bool) -> Pair:
        keys_a, keys_b = (a.cells, b.cells) if paired else (a.groups, b.groups)
        if not (in_b := np.isin(keys_a, keys_b)).any():
            return cls(a, b, paired=False, has_gap=False)
        return cls(a.where(in_b), b.where(np.isin(keys_b, keys_a)), paired)

    def having(self, measure: Measure) -> Pair:
        """The part in which both sides have the measure."""
        if measure.share and not measure.over:
            return self
        return self._sharing(self.a.having(measure), self.b.having(measure), paired=self.paired)
