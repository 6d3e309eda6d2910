"""A side's mean and the gap between two sides. Every route weighs the same in both."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.analysis.measures import Measure
from navmetrics_ros.analysis.route_intervals import Interval, difference_interval, mean_interval
from navmetrics_ros.analysis.samples import Sample, can_pair, on_shared_routes


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. What could not be measured is None."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    bounds: Interval | None = None
    """In place of `mean` when some episodes are unknown: the least and the most it can be."""
    n: int = 0
    routes: int = 0

    @property
    def span(self) -> Interval | None:
        """The least and the most that the mean can be, which are equal when it is known."""
        return self.bounds if self.mean is None else (self.mean, self.mean)

    @property
    def interval(self) -> Interval | None:
        """`low` and `high` together."""
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def excludes_zero(self) -> bool:
        """For a gap: whether the data show its direction."""
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)


def estimate(sample: Sample, measure: Measure) -> Estimate:
    """The mean of the routes' means, so that a missing trial does not shift the mix of routes."""
    if not len(sample):
        return Estimate()
    units, episodes = sample.units(), int(sample.episodes.sum())
    interval = None
    if len(units) > 1:
        low, high = mean_interval(units.least, episodes, measure)
        interval = low, high if units.exact else mean_interval(units.most, episodes, measure)[1]
    span = float(units.least.mean()), float(units.most.mean())
    return _estimate(span, interval, episodes, len(np.unique(sample.route)))


def estimate_gap(a: Sample, b: Sample, measure: Measure) -> Estimate:
    """b - a, route by route where the sides share enough routes.

    `n` counts the episodes used on both sides, and `routes` the pairs: 0 when nothing is paired.
    """
    if not can_pair(a, b):
        return _unpaired_gap(a, b, measure)
    a, b = on_shared_routes(a, b)
    if len(np.unique(a.route)) == 1:
        return replace(_unpaired_gap(a, b, measure), routes=1)
    a, b = a.by_route(), b.by_route()
    counts = int(a.episodes.sum()), int(b.episodes.sum())
    low = difference_interval(a.most, b.least, min(counts), measure)[0]
    high = difference_interval(a.least, b.most, min(counts), measure)[1]
    span = float((b.least - a.most).mean()), float((b.most - a.least).mean())
    return _estimate(span, (low, high), sum(counts), len(a))


def _unpaired_gap(a: Sample, b: Sample, measure: Measure) -> Estimate:
    """The two sides' intervals, combined by square-and-add (Newcombe, 1998)."""
    first, second = estimate(a, measure), estimate(b, measure)
    if first.span is None or second.span is None:
        return Estimate()
    (least_a, most_a), (least_b, most_b) = first.span, second.span
    span = least_b - most_a, most_b - least_a
    interval = None
    if first.interval and second.interval:
        (low_a, high_a), (low_b, high_b) = first.interval, second.interval
        interval = (
            span[0] - math.hypot(least_b - low_b, high_a - most_a),
            span[1] + math.hypot(high_b - most_b, least_a - low_a),
        )
    return _estimate(span, interval, first.n + second.n, 0)


def _estimate(span: Interval, interval: Interval | None, episodes: int, routes: int) -> Estimate:
    low, high = interval or (None, None)
    mean, bounds = (span[0], None) if span[0] == span[1] else (None, span)
    return Estimate(mean, low, high, bounds, episodes, routes)
