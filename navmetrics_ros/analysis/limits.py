"""The gate's fixed limits, held against the same means that `navmetrics summary` shows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import Measure, find_measure, require_direction
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.summary.estimate_text import interval_text, value_text
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.totals import Summary

_ROUNDING = 1e-9


def check_limits(
    summary: Summary, limits: Mapping[str, float], episodes: Sequence[Episode]
) -> list[Check]:
    """One check for each limit, by measure key. A mean that equals its limit passes."""
    checks = []
    for key, limit in limits.items():
        measure = find_measure(key, episodes)
        found = summary.estimate(measure)
        if measure.kind == "signed":
            # Episodes that were scored without the metric lack its name.
            found = replace(found, unknown=summary.remarks.counted - found.n)
        checks.append(_check(measure, found, limit))
    return checks


def _check(measure: Measure, found: Estimate, limit: float) -> Check:
    require_direction(measure)
    lowest, highest = -math.inf if measure.kind == "signed" else 0, 1 if measure.share else math.inf
    if not (lowest <= limit <= highest and math.isfinite(limit)):
        allowed = "from 0 to 1, such as 0.9 for 90%" if measure.share else "of 0 or more"
        allowed = "that is finite" if lowest else allowed
        raise NavmetricsError(f"The limit on {measure.name} is {limit:g}. Give a number {allowed}.")
    name = f"{measure.name} at {'least' if measure.sign > 0 else 'most'} {limit:g}"
    name = f"{name} {measure.unit}".rstrip()
    if _meets(measure, lowest, limit) and _meets(measure, highest, limit):
        return Check(name, Verdict.SKIPPED, "No run could fail this check.")
    if not found.n or found.span is None:
        return Check(name, Verdict.UNUSABLE, "It could not be measured in any episode.")

    least, most = found.span
    value = f"{value_text(found, digits=3)} {interval_text(found, digits=3)}".rstrip()
    episodes = count_of(found.n + found.unknown, "episode")
    message = f"It is {value} over {episodes}."
    if found.unknown and not measure.share:
        least, most = lowest or found.least_over_all, math.inf
        bound = f"in {found.n:,} of" if lowest else f"so {least:.3f} or more over"
        message = f"It is {value} where known, {bound} {episodes}."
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
