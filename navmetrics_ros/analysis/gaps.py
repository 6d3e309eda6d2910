"""Both sides' means and the gap between them, all from the same episodes."""

from __future__ import annotations

import math
from collections import Counter

from navmetrics_ros.analysis.sides import Pair
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.measures import Measure
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.intervals import ALPHA, Interval, Spread, difference_interval


def estimate_gap(
    pair: Pair, measure: Measure, alpha: float = ALPHA
) -> tuple[Estimate, Estimate, Estimate]:
    """a, b and b - a, for a pair that has been cut down to the measure.

    The gap's `n` counts both sides, and its `routes` the pairs: 0 when nothing is paired.
    """
    a, b = pair.a.estimate(measure), pair.b.estimate(measure)
    if not pair.has_gap or a.span is None or b.span is None:
        return a, b, Estimate()
    (least_a, most_a), (least_b, most_b) = a.span, b.span
    span = least_b - most_a, most_b - least_a
    routes = a.routes if pair.paired else 0
    low = high = None
    if routes > 1:
        first, second = pair.a.sample(measure).by_route(), pair.b.sample(measure).by_route()
        episodes = min(len(pair.a), len(pair.b))
        low, high = paired_interval(first.most, second.least, span[0], episodes, measure, alpha)
        if span[0] != span[1]:
            high = paired_interval(first.least, second.most, span[1], episodes, measure, alpha)[1]
    elif (one := pair.a.estimate(measure, alpha).interval) and (
        other := pair.b.estimate(measure, alpha).interval
    ):
        # Square-and-add (Newcombe, 1998).
        (low_a, high_a), (low_b, high_b) = one, other
        low = span[0] - math.hypot(least_b - low_b, high_a - most_a)
        high = span[1] + math.hypot(high_b - most_b, least_a - low_a)
    mean, bounds = (span[0], None) if span[0] == span[1] else (None, span)
    doubts = dict(Counter(a.doubts) + Counter(b.doubts))
    return a, b, Estimate(mean, low, high, bounds, a.n + b.n, routes, a.unknown + b.unknown, doubts)


def paired_interval(
    a: Floats, b: Floats, gap: float, episodes: int, measure: Measure, alpha: float
) -> Interval:
    """The interval of the gap, from each route's mean on both sides."""
    spread = Spread(gap, math.sqrt((b - a).var(ddof=1) / len(a)), len(a), alpha=alpha)
    return difference_interval(spread, (float(a.mean()), float(b.mean())), episodes, measure)
