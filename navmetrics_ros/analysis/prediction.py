"""The robot's mean over all the simulated routes, from real trials on a few of them.

Simulation is the control variate, as in prediction-powered inference (Angelopoulos et al., 2023).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.loading import count_shared
from navmetrics_ros.analysis.runs import counted
from navmetrics_ros.analysis.sides import Side
from navmetrics_ros.analysis.significance import all_equal
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import SR, TABLE, Measure, choose_measures, custom_measure
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.counting import all_restated, common_radius, custom_names
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.intervals import FEW_ROUTES, Z_95, Interval, Spread, mean_interval
from navmetrics_ros.summary.routes import RouteFinder

_LEAST_ROUTES = 3
_UNSEEN_ROUTES = 7
"""The fit leaves at least this many routes' worth of scatter, since a perfect one can be luck."""
_FAR_FROM_RANDOM = 3.3
"""Standard errors, which a random draw is off by once in a thousand."""


@dataclass(frozen=True)
class Prediction(Mapping[str, Estimate]):
    """The predicted estimate by measure key, for every measure. `measures` are those to show."""

    success_radius: float
    measures: tuple[Measure, ...]
    routes: tuple[int, int]
    """How many were simulated, and how many of those the robot drove."""
    episodes: tuple[int, int]
    sim: Mapping[str, Estimate]
    real: Mapping[str, Estimate]
    """From the real trials alone."""
    predicted: Mapping[str, Estimate]
    worth: Mapping[str, float]
    """How many real trials alone would give an interval as narrow as the predicted one."""
    notes: tuple[str, ...]

    def __getitem__(self, key: str) -> Estimate:
        return self.predicted[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.predicted)

    def __len__(self) -> int:
        return len(self.predicted)

    @property
    def lead(self) -> Measure:
        """The measure that a sentence goes by: SR if it is shown, else the first."""
        return SR if SR in self.measures else self.measures[0]

    def more_trials(self, key: str, within: float) -> int | None:
        """About how many more real trials bring the interval to this much on either side.

        None if no number would, since unknown values leave more room than that.
        """
        found = self[key]
        if not (found.interval and found.span):
            return None
        unknown = found.span[1] - found.span[0]
        if unknown >= 2 * within:
            return None
        ratio = (found.interval[1] - found.interval[0] - unknown) / (2 * within - unknown)
        # Wilson's interval narrows as if there were z squared more trials.
        return max(0, math.ceil((self.episodes[1] + Z_95**2) * (ratio**2 - 1)))


def predict(
    sim: Sequence[Episode],
    real: Sequence[Episode],
    *,
    measures: Sequence[str] = (),
    success_radius: float | None = None,
) -> Prediction:
    """Valid however wrong the simulator is, if the real routes were drawn at random from its own.

    Simulation only says which routes are hard, so the sides need not be scored alike, and the
    robot keeps every true pose that it has.
    """
    sim, real = Episodes.of(sim), Episodes.of(real)
    radius, notes = common_radius(real, success_radius)
    finder, runs = RouteFinder(), [all_restated(run, radius) for run in (sim, real)]
    simulated = Side.of("sim", counted(runs[0], "sim"), finder)
    driven = Side.of("real", counted(runs[1], "real"), finder)
    shared = driven.where(np.isin(driven.routes, simulated.routes))
    routes = len(np.unique(simulated.routes)), len(np.unique(shared.routes))
    if routes[1] < _LEAST_ROUTES:
        raise NavmetricsError(
            f"The robot drove {routes[1]} of the {count_of(routes[0], 'simulated route')}, and a "
            f"prediction needs {_LEAST_ROUTES} or more. Drive those that `navmetrics suite --from "
            "SIM_DIR` chooses, or give both sides the same route labels."
        )
    shown = choose_measures(measures, shared.episodes)
    own = map(custom_measure, custom_names(shared.episodes))
    every = [*own, *TABLE]
    found = {m.key: _predicted(simulated, shared, m) for m in every}
    notes += _notes(simulated, driven, shared, finder.names)
    notes += [
        f"{m.name} has a value in only some real trials, so it is their mean, without simulation."
        for m in shown
        if not m.share and 0 < len(shared.having(m)) < len(shared)
    ]
    if same := count_shared([sim, real]):
        notes.append(
            f"Both sides hold the same {count_of(same, 'episode')}, so this is too narrow."
        )
    return Prediction(
        radius,
        shown,
        routes,
        (len(simulated), len(shared)),
        simulated.figures(every),
        shared.figures(every),
        {key: estimate for key, (estimate, _) in found.items()},
        {key: gain * len(shared) for key, (_, gain) in found.items()},
        (*notes, *caveats.about_exclusions(sim, "sim"), *caveats.about_side(driven, runs[1])),
    )


def regression(every: Floats, x: Floats, y: Floats) -> tuple[float, float]:
    """What to add to the mean of y, and the factor by which that multiplies the trials' worth.

    x and y are the simulated and real means of the driven routes, and `every` the simulated
    means of all routes. The slope is never negative, and is pulled to 0 where x hardly varies.
    """
    count, dx, dy = len(y), x - x.mean(), y - y.mean()
    scatter, spread = float(dy @ dy), float(every.var(ddof=1))
    if count < FEW_ROUTES or count == len(every) or all_equal(y) or all_equal(every):
        return 0.0, 1.0
    squares, offset = float(dx @ dx) + spread / 2, float(every.mean() - x.mean())
    slope = max(0.0, float(dx @ dy)) / squares
    left = max(float(np.sum((dy - slope * dx) ** 2)), scatter * _UNSEEN_ROUTES / count)
    variance = left / (count - 2) * (1 / count + (slope > 0) * offset**2 / squares)
    variance += slope**2 * spread / len(every)
    return slope * offset, scatter / (count - 1) / count / variance


def adjusted(
    y: Floats, shift: float, gain: float, episodes: int, measure: Measure
) -> tuple[float, Interval]:
    """The shifted mean, and the usual interval for `gain` times as many routes."""
    mean, dy = float(y.mean()) + shift, y - y.mean()
    if measure.kind != "signed":
        mean = min(max(mean, 0.0), 1.0 if measure.share else math.inf)
    error = float(y.std(ddof=1)) / math.sqrt(len(y) * gain)
    skew = 0.0 if all_equal(y) else float(np.sum(dy**3) / (dy @ dy) ** 1.5) / math.sqrt(gain)
    return mean, mean_interval(Spread(mean, error, len(y) * gain, skew), episodes * gain, measure)


def route_scores(side: Side, measure: Measure) -> Floats:
    """Each route's mean where known, in the order of their numbers. Else the others' mean."""
    known = side.where(side.known(measure)).sample(measure).by_route()
    routes = np.unique(side.routes)
    scores = np.full(len(routes), known.least.mean() if len(known) else 0.0)
    scores[np.searchsorted(routes, known.route)] = known.least
    return scores


def _predicted(sim: Side, real: Side, measure: Measure) -> tuple[Estimate, float]:
    """The real trials with a value must be all of them, or they are no random sample."""
    alone = real.figures([measure])[measure.key]
    if len(real.having(measure)) < len(real) or not alone.n:
        return alone, 1.0
    every, y = route_scores(sim, measure), real.sample(measure).by_route()
    x = every[np.searchsorted(np.unique(sim.routes), y.route)]
    fits = [(each, *regression(every, x, each)) for each in (y.least, y.most)]
    if all(fit[1:] == (0.0, 1.0) for fit in fits):
        return alone, 1.0
    means, intervals = zip(*(adjusted(*fit, len(real), measure) for fit in fits), strict=True)
    mean, bounds = (means[0], None) if y.exact else (None, (min(means), max(means)))
    low, high = min(each[0] for each in intervals), max(each[1] for each in intervals)
    return replace(alone, mean=mean, low=low, high=high, bounds=bounds), min(f[2] for f in fits)


def _notes(sim: Side, driven: Side, shared: Side, names: Sequence[str]) -> Iterator[str]:
    if others := [names[route] for route in np.setdiff1d(driven.routes, sim.routes)]:
        yield (
            f"The figures leave out {count_of(len(others), 'real route')} that simulation lacks: "
            f"{listed(others, limit=3)}."
        )
    every = route_scores(sim, SR)
    x = every[np.isin(np.unique(sim.routes), shared.routes)]
    if len(x) == len(every):
        yield "The robot drove every simulated route, so nothing is left to predict."
    elif abs(x.mean() - every.mean()) > _FAR_FROM_RANDOM * every.std() / math.sqrt(len(x)) + 1e-9:
        yield (
            f"The real routes do not look drawn at random: their simulated SR is {x.mean():.2f}, "
            f"against {every.mean():.2f} over all. The intervals hold only if they were."
        )
    if len(x) < min(FEW_ROUTES, len(every)):
        yield f"Simulation is used only from {FEW_ROUTES} real routes on, and there are {len(x)}."
    yield from caveats.about_mixed_labels([sim, shared])
    yield from caveats.about_tasks([sim, shared], collisions_alike=True)
