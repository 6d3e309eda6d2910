"""Two sets of episodes, scored by the same rules and numbered by route."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.common_rules import CommonRules, find_common_rules, has_truth
from navmetrics_ros.analysis.loading import count_shared
from navmetrics_ros.analysis.runs import counted, group_name, require_labels
from navmetrics_ros.analysis.sides import Side
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.wording import count_of, listed, natural_order
from navmetrics_ros.summary.counting import common_radius, restated
from navmetrics_ros.summary.routes import RouteFinder

ALL = "all"


@dataclass(frozen=True, eq=False)
class Study:
    """What a comparison, a gate and a report all start from."""

    a: Side
    b: Side
    by: tuple[str, ...]
    group_names: Sequence[str]
    route_names: Sequence[str]
    success_radius: float
    collisions_alike: bool
    """False when only some of the collision counts are estimates from the laser."""
    notes: tuple[str, ...]


def prepare_study(
    a: Sequence[Episode],
    b: Sequence[Episode],
    *,
    names: tuple[str, str],
    by: str | Sequence[str] = (),
    success_radius: float | None = None,
) -> Study:
    """Restate the episodes that count by the same rules, and find their routes and groups."""
    if names[0] == names[1] or not all(name.strip() for name in names):
        raise NavmetricsError(f"The sides are called {names}. Give --names two different names.")
    labels = (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    radius, notes = common_radius([*a, *b], success_radius)
    runs = [[restated(episode, radius) for episode in run] for run in (a, b)]
    kept = list(map(counted, runs, names))
    rules, routes = find_common_rules(kept, names), RouteFinder()
    group_names, groups = _groups(kept, names, labels)
    first, second = (
        _side(name, episodes, numbers, routes, rules)
        for name, episodes, numbers in zip(names, kept, groups, strict=True)
    )
    estimate = Flag.collisions_estimated.name
    alike = len({estimate in e.flags for run in kept for e in run if e.collisions is not None}) < 2
    if shared := count_shared(a, b):
        notes.append(f"Both sides hold the same {count_of(shared, 'episode')}: that shrinks gaps.")
    notes += rules.notes
    for side, run in zip((first, second), runs, strict=True):
        notes += caveats.about_side(side, run)
    notes += caveats.about_both(first, second, collisions_alike=alike)
    return Study(first, second, labels, group_names, routes.names, radius, alike, tuple(notes))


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
