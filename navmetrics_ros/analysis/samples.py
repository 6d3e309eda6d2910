"""One measure's values as columns, with the route that each belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from navmetrics_ros.analysis.measures import Measure
from navmetrics_ros.arrays import Floats, Ints, Mask
from navmetrics_ros.scoring.episode import Episode


@dataclass(frozen=True, eq=False)
class Sample:
    """One row an episode or, after `by_route`, a route.

    An unknown share stays in, as anything from 0 to 1: leaving out the successes that lack l
    would leave SPL with the failures alone. An unknown NE or collision count has no row.
    """

    route: Ints
    least: Floats
    most: Floats
    episodes: Ints
    """How many episodes stand behind each row."""

    @classmethod
    def of(cls, episodes: Sequence[Episode], routes: Ints, measure: Measure) -> Sample:
        """The measure's values in these episodes, whose route numbers are `routes`."""
        values = np.array(list(map(attrgetter(measure.field), episodes)), dtype=float)
        known = np.isfinite(values)
        least, most = np.where(known, values, 0.0), np.where(known, values, 1.0)
        sample = cls(routes, least, most, np.ones(len(values), dtype=np.int64))
        return sample if measure.share and known.any() else sample.where(known)

    @classmethod
    def joined(cls, samples: Sequence[Sample]) -> Sample:
        """All the rows of several samples."""
        columns = zip(*(vars(each).values() for each in samples), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.route)

    @property
    def exact(self) -> bool:
        """Whether every value is known."""
        return bool(np.array_equal(self.least, self.most))

    @property
    def centre(self) -> Floats:
        """The values, with an unknown one halfway between its bounds."""
        return (self.least + self.most) / 2

    def where(self, keep: Mask) -> Sample:
        """Only the chosen rows."""
        return Sample(self.route[keep], self.least[keep], self.most[keep], self.episodes[keep])

    def by_route(self) -> Sample:
        """Each route's mean, in the order of the route numbers."""
        routes, index, rows = np.unique(self.route, return_inverse=True, return_counts=True)
        least, most = np.bincount(index, self.least), np.bincount(index, self.most)
        episodes = np.bincount(index, self.episodes).astype(np.int64)
        return Sample(routes, least / rows, most / rows, episodes)

    def units(self) -> Sample:
        """The rows that can be taken as independent: routes, or the trials of a lone route."""
        routes = self.by_route()
        return routes if len(routes) > 1 else self


def on_shared_routes(a: Sample, b: Sample) -> tuple[Sample, Sample]:
    """Both samples without the routes that the other lacks."""
    return a.where(np.isin(a.route, b.route)), b.where(np.isin(b.route, a.route))


def can_pair(a: Sample, b: Sample) -> bool:
    """Whether the sides share at least half the routes of the one that has fewer."""
    routes_a, routes_b = np.unique(a.route), np.unique(b.route)
    shared = len(np.intersect1d(routes_a, routes_b, assume_unique=True))
    return shared > 0 and 2 * shared >= min(len(routes_a), len(routes_b))
