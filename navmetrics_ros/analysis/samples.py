"""One measure's values as columns, with the route that each belongs to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    """One row an episode or, after `by_route`, a route. An unknown share is from 0 to 1."""

    route: Ints
    least: Floats
    most: Floats
    weight: Floats
    """Each route's add up to 1."""

    def __len__(self) -> int:
        return len(self.route)

    @property
    def exact(self) -> bool:
        """Whether every value is known."""
        return bool(np.array_equal(self.least, self.most))

    def by_route(self) -> Sample:
        """Each route's mean, in the order of the route numbers."""
        routes, index = np.unique(self.route, return_inverse=True)
        least, most = (
            np.bincount(index, self.weight * each).astype(float) for each in (self.least, self.most)
        )
        return Sample(routes, least, most, np.ones(len(routes)))

    def units(self) -> Sample:
        """The rows that can be taken as independent: routes, or the trials of a lone route."""
        routes = self.by_route()
        return routes if len(routes) > 1 else self
