"""Sets of episodes, scored by the same rules and numbered by route."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.common_rules import CommonRules, find_common_rules, has_truth
from navmetrics_ros.analysis.loading import count_shared
from navmetrics_ros.analysis.runs import counted
from navmetrics_ros.analysis.selection import group_name, require_labels
from navmetrics_ros.analysis.sides import Side
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.measures import COLLISIONS, Measure
from navmetrics_ros.core.wording import count_of, listed, natural_order
from navmetrics_ros.summary.counting import common_radius, restated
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
    def episodes(self) -> list[Episode]:
        """Of every side."""
        return [episode for side in self.sides for episode in side.episodes]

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
    radius, notes = common_radius([each for run in given for each in run], success_radius)
    runs = [[restated(episode, radius) for episode in run] for run in given]
    kept = list(map(counted, runs, names))
    rules, routes = find_common_rules(kept, names), RouteFinder()
    group_names, groups = _groups(kept, names, labels)
    sides = tuple(
        _side(name, episodes, numbers, routes, rules)
        for name, episodes, numbers in zip(names, kept, groups, strict=True)
    )
    estimate = Flag.collisions_estimated.name
    alike = len({estimate in e.flags for run in kept for e in run if e.collisions is not None}) < 2
    if shared := count_shared(given):
        who = "Both" if len(given) == 2 else "Several"
        notes.append(f"{who} sides hold the same {count_of(shared, 'episode')}: that shrinks gaps.")
    notes += rules.notes
    for side, run in zip(sides, runs, strict=True):
        notes += caveats.about_side(side, run) if notes_by_side else ()
    notes += caveats.about_tasks(sides, collisions_alike=alike)
    return Study(sides, labels, group_names, routes.names, radius, alike, tuple(notes))


def _side(
    name: str, episodes: list[Episode], groups: list[int], routes: RouteFinder, rules: CommonRules
) -> Side:
    return Side(
        name,
        list(map(rules.apply, episodes)),
        np.array(list(map(routes.number, episodes)), dtype=np.int64),
        np.array(groups, dtype=np.int64),
        episodes if rules.estimated_pose and has_truth(episodes) else None,
    )


def _groups(
    runs: Sequence[Sequence[Episode]], names: Sequence[str], labels: Sequence[str]
) -> tuple[list[str], list[list[int]]]:
    """The groups' names, and each episode's number among them."""
    if not labels:
        return [ALL], [[0] * len(run) for run in runs]
    for run, name in zip(runs, names, strict=True):
        require_labels(run, labels, name)
    a, b = ([group_name(episode, labels) for episode in run] for run in runs)
    if set(a).isdisjoint(b):
        raise NavmetricsError(
            f"No {listed(labels)} is on both sides: {names[0]} has {listed(dict.fromkeys(a))}, and "
            f"{names[1]} has {listed(dict.fromkeys(b))}. Label both sides alike, or leave out --by."
        )
    numbers = {name: n for n, name in enumerate(sorted({*a, *b}, key=natural_order))}
    return list(numbers), [[numbers[name] for name in run] for run in (a, b)]
