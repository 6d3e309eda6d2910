"""The gate's checks against a baseline: worse by more than a margin, and by more than noise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.analysis.broken_routes import check_routes
from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.analysis.gaps import estimate_gap
from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.analysis.significance import p_of_rise
from navmetrics_ros.analysis.study import Study
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import (
    SR,
    TABLE,
    Measure,
    choose_measures,
    find_measure,
    require_direction,
)
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.summary.estimate_text import interval_text, value_text
from navmetrics_ros.summary.estimator import Estimate

GATED = tuple(sorted((m for m in TABLE if m.margin is not None), key=lambda m: not m.share))
"""The measures that are checked unless others are named."""
_SHARE_MARGIN, _RELATIVE_MARGIN = 0.01, 0.1
_LARGE_LOSS = 0.25
"""Of a share, or of the baseline's mean where the margin is relative. It never passes."""
_LEAST_KNOWN = 0.9
"""The part of each run's episodes in which an amount must be known, for a pass."""
_FAR = 1e6


class Margins:
    """Changes for the worse that always pass, however certain they are.

    They are given by measure key, in its unit. `share` serves SR, SPL and every other share.
    """

    def __init__(self, share: float | None = None, **by_key: float) -> None:
        self.share, self.by_key = share, by_key
        if not (0 <= (share or 0) < 1 and all(0 <= x < math.inf for x in by_key.values())):
            raise NavmetricsError(
                "A margin is out of range. Give 0 or more, and for SR and SPL less than 1, such "
                "as 0.05 for five points."
            )

    def of(self, measure: Measure, baseline: float) -> float:
        """The margin that applies to a measure with this mean in the baseline."""
        given = self.by_key.get(measure.key, self.share if measure.share else None)
        if given is not None:
            return given
        if measure.margin is not None:
            return measure.margin * (baseline if measure.relative else 1)
        return _SHARE_MARGIN if measure.share else _RELATIVE_MARGIN * abs(baseline)


def levels(measures: Sequence[Measure]) -> tuple[float, float]:
    """The share of the 5% false alarms that SR has, and that each other check has.

    SR has most: being yes or no, it needs the most evidence. The check of routes comes with it.
    """
    return 0.03, (0.02 if any(m.key == SR.key for m in measures) else 0.05) / len(measures)


def check_baseline(study: Study, margins: Margins, keys: Sequence[str] = ()) -> list[Check]:
    """Hold side b against side a. IR is no default: it only splits the failures in two."""
    measures = choose_measures(keys, study.episodes) if keys else GATED
    for key in margins.by_key.keys() - {measure.key for measure in measures}:
        find_measure(key, study.episodes)
        raise NavmetricsError(f"{key} has a margin but is not checked. Add it to --measures.")
    pair, (of_sr, of_others) = Pair.of(study.a, study.b), levels(measures)
    checks = []
    for measure in measures:
        require_direction(measure)
        level = of_sr if measure.key == SR.key else of_others
        checks.append(_check(study, pair, measure, margins, level))
    if SR in measures:
        checks.append(check_routes(pair, study.route_names, margins.of(SR, 1.0), of_others))
    return checks


def _check(study: Study, whole: Pair, measure: Measure, margins: Margins, level: float) -> Check:
    pair = whole.having(measure)
    before, now, gap = estimate_gap(pair, measure)
    baseline = before.span[1] if before.span else 0.0
    margin = margins.of(measure, baseline)
    worse_truth = _truth_is_worse(study.b, measure, margin)
    if unchecked := _why_unchecked(study, pair, measure):
        verdict, message = unchecked
    else:
        verdict, reason = _judge(pair, gap, measure, margin, level, baseline)
        if verdict in (Verdict.PASSED, Verdict.SKIPPED) and (few := _few_known(whole, measure)):
            verdict, reason = Verdict.UNUSABLE, few
        if worse_truth and verdict is Verdict.PASSED:
            reason = "."
        change = f"{value_text(gap, signed=True)} {interval_text(gap, signed=True)}".rstrip()
        message = f"It was {value_text(before)} and is {value_text(now)}, so {change}{reason}"
        lost_a, lost_b = (
            x.applicable(measure) - len(y) for x, y in ((study.a, pair.a), (study.b, pair.b))
        )
        if lost_a or lost_b:
            message += (
                f" That leaves out {count_of(lost_b, 'episode')} of this run "
                f"and {lost_a:,} of the baseline."
            )
    if worse_truth and verdict is not Verdict.FAILED:
        verdict = Verdict.UNUSABLE
    return Check(f"{measure.name} against the baseline", verdict, message + worse_truth, gap.doubts)


def _why_unchecked(study: Study, pair: Pair, measure: Measure) -> tuple[Verdict, str] | None:
    if not _measured(study.a.sample(measure)):
        verdict = Verdict.UNUSABLE if measure is SR else Verdict.SKIPPED
        return verdict, "It could not be measured in the baseline."
    if not (pair.has_gap and pair.b.known(measure).any()):
        return Verdict.UNUSABLE, "The baseline has it, but it could not be measured in this run."
    shared, driven = (len(np.unique(side.routes)) for side in (pair.b, study.b))
    if measure is SR and 2 * shared < driven:
        return Verdict.UNUSABLE, (
            f"The baseline has only {shared:,} of this run's {driven:,} routes. Give one that "
            "drove at least half of them."
        )
    if not study.is_comparable(measure):
        return Verdict.UNUSABLE, "Laser estimates cannot be held against sensed contacts."
    return None


def _few_known(pair: Pair, measure: Measure) -> str:
    """What to say if an amount is unknown in too many episodes. Those could hold anything."""
    for side in () if measure.share else (pair.b, pair.a):
        known, episodes = int(side.known(measure).sum()), side.applicable(measure)
        if known < _LEAST_KNOWN * episodes:
            return (
                f". But it is known in only {known:,} of the {count_of(episodes, 'episode')} of "
                f"{side.name}, and the rest could hide a regression."
            )
    return ""


def _truth_is_worse(run: Side, measure: Measure, margin: float) -> str:
    """What to say if beliefs were compared, and the run's truth is worse by over the margin."""
    if run.true is None:
        return ""
    believed, true = run.estimate(measure), run.truth.estimate(measure)
    ends = zip(believed.span or (), true.span or (), strict=False)
    if all(round(measure.sign * (belief - truth), 9) <= margin for belief, truth in ends):
        return ""
    return (
        f" But those are beliefs: this run believes {value_text(believed)} and truly has "
        f"{value_text(true)}. Give the baseline a true NE too, by laser, ground truth or tape."
    )


def _judge(
    pair: Pair, gap: Estimate, measure: Measure, margin: float, level: float, baseline: float
) -> tuple[Verdict, str]:
    """The verdict, and the end of the sentence that gives the change."""
    before, now = pair.a.sample(measure), pair.b.sample(measure)
    best_case, worst_case = _readings(before, now, gap, measure, paired=pair.paired)
    if best_case.loss > margin and best_case.p <= level:
        return Verdict.FAILED, f": more than the margin and noise (p = {best_case.p:.2g})."
    if worst_case.loss > margin and worst_case.p <= level:
        return Verdict.UNUSABLE, ". Episodes where it is unknown could hide a regression."
    if measure is SR and p_of_rise(_filled(before, 0), _filled(now, 1), paired=pair.paired) > level:
        return Verdict.UNUSABLE, ". Too few episodes to tell even a total failure."
    large = _LARGE_LOSS * (1 if measure.share else baseline if measure.relative else math.inf)
    if worst_case.loss > max(large, margin):
        return Verdict.UNUSABLE, ". Too few episodes to tell so large a change from noise."
    if not _could_fail(before, now, measure, margin, level, paired=pair.paired):
        return Verdict.SKIPPED, ". With this baseline, no change could fail this check."
    message = f": {_why_it_passes(worst_case, margin, level)}."
    if measure.share and (gap.low is None or gap.low < -max(_LARGE_LOSS, margin)):
        message += " Too few episodes to tell: a large fall could go unseen."
    return Verdict.PASSED, message


def _could_fail(
    before: Sample, now: Sample, measure: Measure, margin: float, level: float, *, paired: bool
) -> bool:
    """Whether the worst run possible would be worse by more than the margin and noise."""
    good = _lower_is_better(before, measure)
    good = _filled(good, good.least)
    if measure.sign > 0 and measure.kind != "signed":
        worst = 0.0
    else:
        worst = 1.0 if measure.share else _FAR * (1 + margin + float(np.abs(good.least).max()))
    loss = worst - float(good.by_route().least.mean())
    return round(loss, 9) > margin and p_of_rise(good, _filled(now, worst), paired=paired) <= level


@dataclass(frozen=True)
class _Reading:
    """The change for the worse under one guess at the unknown values, and its p-value."""

    loss: float
    p: float


def _readings(
    before: Sample, now: Sample, gap: Estimate, measure: Measure, *, paired: bool
) -> tuple[_Reading, _Reading]:
    """With the unknown values at their best for the run, and at their worst."""
    least, most = sorted(round(-measure.sign * bound, 9) for bound in gap.span or (0.0, 0.0))
    a, b = _lower_is_better(before, measure), _lower_is_better(now, measure)
    best_case = _Reading(least, p_of_rise(_filled(a, a.most), _filled(b, b.least), paired=paired))
    if before.exact and now.exact:
        return best_case, best_case
    p = p_of_rise(_filled(a, a.least), _filled(b, b.most), paired=paired)
    return best_case, _Reading(most, p)


def _why_it_passes(reading: _Reading, margin: float, level: float) -> str:
    if reading.loss <= 0:
        return "no worse"
    if reading.loss <= margin:
        return "within the margin"
    return f"within noise (p = {reading.p:.2g}, and {level:.2g} would fail)"


def _measured(sample: Sample) -> bool:
    """False when nothing is known but the zeros of failures, as with SPL and no map."""
    return len(sample) > 0 and (sample.exact or bool(sample.least.any()))


def _lower_is_better(sample: Sample, measure: Measure) -> Sample:
    return sample if measure.sign < 0 else replace(sample, least=-sample.most, most=-sample.least)


def _filled(sample: Sample, value: float | Floats) -> Sample:
    values = np.full(len(sample), value, dtype=float)
    return replace(sample, least=values, most=values)
