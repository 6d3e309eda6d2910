"""Two sets of episodes, scored by the same rules and numbered by route."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.measures import Measure
from navmetrics_ros.analysis.routes import find_routes
from navmetrics_ros.analysis.runs import counted, group_name
from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.analysis.yardstick import Yardstick, find_yardstick
from navmetrics_ros.arrays import Ints
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.scoring.flags import Flag


@dataclass(frozen=True, eq=False)
class Side:
    """The episodes that count on one side."""

    name: str
    episodes: Sequence[Episode]
    routes: Ints

    def sample(self, measure: Measure) -> Sample:
        """One measure's values."""
        return Sample.of(self.episodes, self.routes, measure)

    def take(self, rows: list[int]) -> Side:
        """Only these episodes."""
        return Side(self.name, [self.episodes[row] for row in rows], self.routes[rows])

    def split(self, labels: Sequence[str]) -> dict[str, Side]:
        """One side for each group, by its name."""
        rows = defaultdict(list)
        for row, episode in enumerate(self.episodes):
            rows[group_name(episode, labels)].append(row)
        return {name: self.take(each) for name, each in rows.items()}


@dataclass(frozen=True, eq=False)
class Study:
    """What a comparison, a gate and a report all start from."""

    a: Side
    b: Side
    route_names: Sequence[str]
    yardstick: Yardstick
    collisions_alike: bool
    """False when only some of the collision counts are estimates from the laser."""
    notes: tuple[str, ...]


def prepare_study(
    a: Sequence[Episode],
    b: Sequence[Episode],
    *,
    names: tuple[str, str],
    success_radius: float | None = None,
) -> Study:
    """Leave out the excluded episodes, restate the rest alike, and find their routes."""
    if names[0] == names[1] or not all(name.strip() for name in names):
        raise NavmetricsError(f"The sides are called {names}. Give --names two different names.")
    kept_a, kept_b = counted(a, names[0]), counted(b, names[1])
    yardstick = find_yardstick(kept_a + kept_b, success_radius=success_radius)
    episodes = list(map(yardstick.apply, kept_a + kept_b))
    split = len(kept_a)
    (first, second), route_names = number_routes(names, [episodes[:split], episodes[split:]])

    estimate = Flag.collisions_estimated.name
    kinds = {estimate in each.flags for each in episodes if each.collisions is not None}
    notes = (
        *yardstick.notes,
        *caveats.about_exclusions(a, names[0]),
        *caveats.about_exclusions(b, names[1]),
        *caveats.about_episodes(first.episodes, names[0]),
        *caveats.about_episodes(second.episodes, names[1]),
        *caveats.about_both(first, second, collisions_alike=len(kinds) < 2),
    )
    return Study(first, second, route_names, yardstick, len(kinds) < 2, notes)


def number_routes(
    names: Sequence[str], runs: Sequence[Sequence[Episode]]
) -> tuple[list[Side], list[str]]:
    """The runs as sides whose route numbers agree, and the routes' names by number."""
    routes = find_routes([episode for run in runs for episode in run])
    numbers = np.split(routes.number, np.cumsum([len(run) for run in runs])[:-1])
    return list(map(Side, names, runs, numbers)), routes.names
