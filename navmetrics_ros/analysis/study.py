"""Sets of episodes, scored by the same rules and numbered by route."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.common_rules import find_common_rules, has_truth
from navmetrics_ros.analysis.loading import count_shared
from navmetrics_ros.analysis.runs import counted
from navmetrics_ros.analysis.selection import group_names, require_labels
from navmetrics_ros.analysis.sides import Side
from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.measures import COLLISIONS, Measure
from navmetrics_ros.core.wording import count_of, listed, natural_order
from navmetrics_ros.summary.counting import all_restated, common_radius
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.routes import RouteFinder

ALL = "all"


@dataclass(frozen=True, eq=False)
class Study:
    """What a comparison, a gate and a report all start from."""

    sides: Sequence[Side]
    by: tuple[str, ...]
    group_names: Sequence[str]
    route_names: Sequence[str]
    success_radius: float
    collisions_alike: bool
    """False when only some of the collision counts are estimates from the laser."""
    notes: tuple[str, ...]

    @property
    def a(self) -> Side:
        """The first side."""
        return self.sides[0]

    @property
    def b(self) -> Side:
        """The second side."""
        return self.sides[1]

    @property
    def episodes(self) -> Episodes:
        """Of every side."""
        return Episodes.joined(side.episodes for side in self.sides)

    def is_comparable(self, measure: Measure) -> bool:
        """Whether all the sides measured it alike."""
        return self.collisions_alike or COLLISIONS.key not in measure.rests_on


def prepare_study(
    *given: Sequence[Episode],
    names: Sequence[str],
    by: str | Sequence[str] = (),
    success_radius: float | None = None,
    notes_by_side: bool = True,
) -> Study:
    """Restate the episodes that count by the same rules, and find their routes and groups."""
    if len(set(names)) < len(names) or not all(name.strip() for name in names):
        raise NavmetricsError(f"The sides are called {tuple(names)}. Give each a name of its own.")
    labels = (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    stored = Episodes.joined(given)
    radius, notes = common_radius(stored, success_radius)
    runs = all_restated(stored, radius).like(given)
    kept = list(map(counted, runs, names))
    rules, routes, every = find_common_rules(kept, names), RouteFinder(), Episodes.joined(kept)
    titles, groups = _groups(kept, names, labels)
    true = [run if rules.estimated_pose and has_truth(run) else None for run in kept]
    ruled = rules.apply(every).like(kept)
    sides = tuple(map(Side, names, ruled, map(routes.numbers, kept), groups, true))
    sensed = every.where(~np.isnan(every.numbers("collisions")))
    alike = len({Flag.collisions_estimated.name in flags for flags in sensed.tally("flags")}) < 2
    if shared := count_shared(stored.like(given)):
        who = "Both" if len(given) == 2 else "Several"
        notes.append(f"{who} sides hold the same {count_of(shared, 'episode')}: that shrinks gaps.")
    notes += rules.notes
    for side, run in zip(sides, runs, strict=True):
        notes += caveats.about_side(side, run) if notes_by_side else ()
    notes += caveats.about_tasks(sides, collisions_alike=alike)
    return Study(sides, labels, titles, routes.names, radius, alike, tuple(notes))


def _groups(
    runs: Sequence[Episodes], names: Sequence[str], labels: Sequence[str]
) -> tuple[list[str], list[Ints]]:
    """The groups' names, and each episode's number among them."""
    if not labels:
        return [ALL], [np.zeros(len(run), np.int64) for run in runs]
    for run, name in zip(runs, names, strict=True):
        require_labels(run, labels, name)
    a, b = (group_names(run, labels) for run in runs)
    if set(a).isdisjoint(b):
        raise NavmetricsError(
            f"No {listed(labels)} is on both sides: {names[0]} has {listed(dict.fromkeys(a))}, and "
            f"{names[1]} has {listed(dict.fromkeys(b))}. Label both sides alike, or leave out --by."
        )
    numbers = {name: n for n, name in enumerate(sorted({*a, *b}, key=natural_order))}
    return list(numbers), [np.array([numbers[name] for name in run]) for run in (a, b)]
