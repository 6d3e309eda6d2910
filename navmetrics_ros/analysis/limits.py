"""The gate's fixed limits, held against the same means that `navmetrics summary` shows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.analysis.estimate_text import interval_text
from navmetrics_ros.analysis.estimates import estimate
from navmetrics_ros.analysis.measures import MEASURES, Measure
from navmetrics_ros.analysis.routes import find_routes
from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.wording import count_of, listed

_ROUNDING = 1e-9


def check_limits(episodes: Sequence[Episode], limits: Mapping[str, float]) -> list[Check]:
    """One check for each limit, by measure key. A mean that equals its limit passes."""
    keys = [measure.key for measure in MEASURES]
    if strange := limits.keys() - keys:
        raise NavmetricsError(f"{listed(strange)} has no limit. Use {listed(keys, limit=9)}.")
    routes = find_routes(episodes).number
    return [
        _check(measure, Sample.of(episodes, routes, measure), len(episodes), limits[measure.key])
        for measure in MEASURES
        if measure.key in limits
    ]


def _check(measure: Measure, sample: Sample, episodes: int, limit: float) -> Check:
    if not (0 <= limit <= 1 if measure.share else 0 <= limit < math.inf):
        allowed = "from 0 to 1, such as 0.9 for 90%" if measure.share else "of 0 or more"
        raise NavmetricsError(f"The limit on {measure.name} is {limit:g}. Give a number {allowed}.")
    name = f"{measure.name} at {'least' if measure.higher_is_better else 'most'} {limit:g}"
    name = f"{name} {measure.unit}".rstrip()
    if not len(sample):
        return Check(name, Verdict.UNUSABLE, "It could not be measured in any episode.")

    least, most = float(sample.least.sum()) / episodes, float(sample.most.sum()) / episodes
    if len(sample) < episodes:
        most = math.inf
    value = f"{least:.3f}"
    if most != least:
        value = f"{value} or more" if most == math.inf else f"{value} to {most:.3f}"
    message = f"It is {value} over {count_of(episodes, 'episode')}."
    meets = {_meets(measure, bound, limit) for bound in (least, most)}
    if len(meets) > 1:
        return Check(
            name,
            Verdict.UNUSABLE,
            f"{message} Those where it could not be measured decide the check: measure or "
            "exclude them with `navmetrics annotate`.",
        )
    passed = meets.pop()
    found = estimate(sample, measure)
    if not found.interval or any(_meets(measure, x, limit) != passed for x in found.interval):
        doubt = "confirm it" if passed else "rule out bad luck"
        interval = f": the 95% interval is {interval_text(found)}" if found.interval else ""
        message += f" Too few episodes to {doubt}{interval}."
    return Check(name, Verdict.PASSED if passed else Verdict.FAILED, message)


def _meets(measure: Measure, value: float, limit: float) -> bool:
    return value >= limit - _ROUNDING if measure.higher_is_better else value <= limit + _ROUNDING
