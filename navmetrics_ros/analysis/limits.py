"""The gate's fixed limits, held against the same means that `navmetrics summary` shows."""

from __future__ import annotations

import math
from collections.abc import Mapping

from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import MAIN, Measure
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.estimate_text import interval_text, value_text
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.totals import Summary

_ROUNDING = 1e-9


def check_limits(summary: Summary, limits: Mapping[str, float]) -> list[Check]:
    """One check for each limit, by measure key. A mean that equals its limit passes."""
    keys = [measure.key for measure in MAIN]
    if strange := limits.keys() - keys:
        raise NavmetricsError(f"{listed(strange)} has no limit. Use {listed(keys, limit=9)}.")
    return [
        _check(measure, summary.estimate(measure), limits[measure.key])
        for measure in MAIN
        if measure.key in limits
    ]


def _check(measure: Measure, found: Estimate, limit: float) -> Check:
    if not (0 <= limit <= 1 if measure.share else 0 <= limit < math.inf):
        allowed = "from 0 to 1, such as 0.9 for 90%" if measure.share else "of 0 or more"
        raise NavmetricsError(f"The limit on {measure.name} is {limit:g}. Give a number {allowed}.")
    name = f"{measure.name} at {'least' if measure.sign > 0 else 'most'} {limit:g}"
    name = f"{name} {measure.unit}".rstrip()
    if not found.n or found.span is None:
        return Check(name, Verdict.UNUSABLE, "It could not be measured in any episode.")

    least, most = found.span
    value = f"{value_text(found, digits=3)} {interval_text(found, digits=3)}".rstrip()
    episodes = count_of(found.n + found.unknown, "episode")
    message = f"It is {value} over {episodes}."
    if found.unknown and not measure.share:
        least, most = found.least_over_all, math.inf
        message = f"It is {value} where known, so {least:.3f} or more over {episodes}."
    meets = {_meets(measure, bound, limit) for bound in (least, most)}
    if len(meets) > 1:
        message += (
            " Those where it could not be measured decide the check: measure or exclude them "
            "with `navmetrics annotate`."
        )
        return Check(name, Verdict.UNUSABLE, message, found.doubts)
    passed = meets.pop()
    if not found.interval or any(_meets(measure, x, limit) != passed for x in found.interval):
        message += f" Too few episodes to {'confirm it' if passed else 'rule out bad luck'}."
    return Check(name, Verdict.PASSED if passed else Verdict.FAILED, message, found.doubts)


def _meets(measure: Measure, value: float, limit: float) -> bool:
    return value >= limit - _ROUNDING if measure.sign > 0 else value <= limit + _ROUNDING
