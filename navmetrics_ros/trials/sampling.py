"""Choosing which of the simulated routes to drive on the robot."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from navmetrics_ros.analysis.prediction import route_scores
from navmetrics_ros.analysis.sides import Side
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import SPL, SR
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.routes import ROUTE_LABEL, RouteFinder, labels_with_two_goals
from navmetrics_ros.trials.suite import Place, SuiteRoute, route_id


def stratified(scores: Floats, count: int, seed: int) -> list[int]:
    """Places at even steps through the order of the scores, from a random first one, shuffled.

    Every place has the same chance, also of being among the first few. Only `random()` is drawn,
    whose sequence Python keeps the same across versions.
    """
    draw = random.Random(seed).random
    order = np.lexsort((np.array([draw() for _ in scores]), scores))
    chosen = order[((np.arange(count) + draw()) * len(scores) / count).astype(int)]
    return sorted(chosen.tolist(), key=lambda _: draw())


def sample_routes(
    episodes: Sequence[Episode], count: int, seed: int
) -> list[tuple[SuiteRoute, float]]:
    """Routes from easy to hard among these counted episodes, each with its simulated SR."""
    if doubtful := labels_with_two_goals(episodes):
        raise NavmetricsError(
            f"Goals over 1 m apart share a route label ({listed(doubtful)}). Choose one suite with "
            "--where suite=NAME."
        )
    finder = RouteFinder()
    side = Side.of("sim", episodes, finder)
    placed = defaultdict(list)
    for episode, route in zip(episodes, side.routes.tolist(), strict=True):
        if episode.start and episode.goal:
            placed[route].append(episode)
    if lacking := [name for route, name in enumerate(finder.names) if route not in placed]:
        raise NavmetricsError(
            f"The start or goal of {count_of(len(lacking), 'route')} is unknown "
            f"({listed(lacking, limit=3)}), so the robot could not drive them. Leave them out with "
            "--where, here and in `navmetrics predict`, or exclude their episodes."
        )
    if count > len(placed):
        raise NavmetricsError(
            f"--count is {count}, but simulation has only {count_of(len(placed), 'route')}."
        )
    rates = route_scores(side, SR)
    chosen = stratified(rates + route_scores(side, SPL), count, seed)
    return [(_route(placed[route]), float(rates[route])) for route in chosen]


def _route(trials: Sequence[Episode]) -> SuiteRoute:
    """As the trial whose start is most central drove it, since a robot stops a little off."""
    starts = np.array([each.start[:2] for each in trials if each.start])
    central = trials[int(np.abs(starts - np.median(starts, axis=0)).sum(axis=1).argmin())]
    start, goal = _place(central.start or ()), _place(central.goal or ())
    label = next((each.labels[ROUTE_LABEL] for each in trials if ROUTE_LABEL in each.labels), "")
    return SuiteRoute(label or route_id(start, goal), start, goal)


def _place(pose: Sequence[float | None]) -> Place:
    x, y, yaw = (round(each or 0.0, 2) + 0.0 for each in pose[:3])
    return x, y, yaw
