"""The episodes of one side, and the part of two sides that a gap rests on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.measures import Measure
from navmetrics_ros.summary.estimator import Estimate, Estimator, is_known

_ROUTE_BITS = 32


@dataclass(frozen=True, eq=False)
class Side:
    """The episodes that count on one side, each with the numbers of its route and its group."""

    name: str
    episodes: Sequence[Episode]
    routes: Ints
    groups: Ints
    true: Sequence[Episode] | None = None
    """Where `episodes` hold the robot's belief in place of a known truth: the same, with it."""

    def __len__(self) -> int:
        return len(self.episodes)

    @property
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

    def take(self, rows: list[int]) -> Side:
        """Only these episodes."""
        episodes = [self.episodes[row] for row in rows]
        true = None if self.true is None else [self.true[row] for row in rows]
        return Side(self.name, episodes, self.routes[rows], self.groups[rows], true)

    def where(self, keep: Mask) -> Side:
        """Only the chosen episodes."""
        return self if keep.all() else self.take(np.flatnonzero(keep).tolist())

    def split(self, groups: int) -> list[Side]:
        """One side for each group number."""
        rows = defaultdict(list)
        for row, group in enumerate(self.groups.tolist()):
            rows[group].append(row)
        return [self.take(rows[group]) for group in range(groups)]

    def known(self, measure: Measure) -> Mask:
        """The episodes in which the measure is known."""
        return np.array([is_known(measure.read(each)) for each in self.episodes], dtype=bool)

    def having(self, measure: Measure) -> Side:
        """The episodes that go into the measure's mean. An unknown share does, as its bounds."""
        return self if measure.share else self.where(self.known(measure))

    def estimate(self, measure: Measure) -> Estimate:
        """The mean of the routes' means."""
        side, estimator = self.having(measure), Estimator(measure)
        for row in zip(side.episodes, side.routes.tolist(), side.weights.tolist(), strict=True):
            estimator.add(*row)
        return estimator.estimate()

    def sample(self, measure: Measure) -> Sample:
        """The values behind `estimate`."""
        side = self.having(measure)
        values = np.array(list(map(measure.read, side.episodes)), dtype=float)
        known = np.isfinite(values)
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
        if measure.share:
            return self
        return self._sharing(self.a.having(measure), self.b.having(measure), paired=self.paired)
