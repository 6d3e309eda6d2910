"""The gate's checks against a baseline: worse by more than a margin, and by more than noise."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.analysis.gaps import estimate_gap
from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.analysis.significance import p_of_rise
from navmetrics_ros.analysis.study import Study
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import COLLISIONS, SR, TABLE, Measure
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.summary.estimate_text import interval_text, value_text
from navmetrics_ros.summary.estimator import Estimate

_GATED = sorted((m for m in TABLE if m.margin is not None), key=lambda m: not m.share)
FALSE_ALARMS = {m: 0.035 if m is SR else round(0.015 / (len(_GATED) - 1), 9) for m in _GATED}
"""Each check's share of the 5%. SR has most: being yes or no, it needs the most evidence."""

_LARGE_FALL = 0.25
"""In SR or SPL. One that is seen never passes, and one within the interval earns a warning."""


@dataclass(frozen=True)
class Margins:
    """Changes for the worse that always pass, however certain they are."""

    share: float = 0.01
    """For SR and SPL."""
    ne_m: float = 0.02
    collisions: float = 0.01

    def __post_init__(self) -> None:
        if not (
            0 <= self.share < 1 and 0 <= self.ne_m < math.inf and 0 <= self.collisions < math.inf
        ):
            raise NavmetricsError(
                "A margin is out of range. Give 0 or more, and for SR and SPL less than 1, such "
                "as 0.05 for five points."
            )

    def of(self, measure: Measure) -> float:
        """The margin that applies to a measure."""
        return self.share if measure.share else getattr(self, measure.key, measure.margin or 0.0)


def check_baseline(study: Study, margins: Margins) -> list[Check]:
    """Hold side b against side a. IR is not checked: it only splits the failures in two."""
    pair = Pair.of(study.a, study.b)
    return [_check(study, pair.having(m), m, margins.of(m)) for m in FALSE_ALARMS]


def _check(study: Study, pair: Pair, measure: Measure, margin: float) -> Check:
    before, now, gap = estimate_gap(pair, measure)
    worse_truth = _truth_is_worse(study.b, measure, margin)
    if unchecked := _why_unchecked(study, pair, measure):
        verdict, message = unchecked
    else:
        verdict, reason = _judge(pair, gap, measure, margin)
        if worse_truth and verdict is Verdict.PASSED:
            reason = "."
        change = f"{value_text(gap, signed=True)} {interval_text(gap, signed=True)}".rstrip()
        message = f"It was {value_text(before)} and is {value_text(now)}, so {change}{reason}"
        if len(pair.a) < len(study.a) or len(pair.b) < len(study.b):
            message += (
                f" That leaves out {count_of(len(study.b) - len(pair.b), 'episode')} of this run "
                f"and {len(study.a) - len(pair.a):,} of the baseline."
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
    if measure is COLLISIONS and not study.collisions_alike:
        return Verdict.UNUSABLE, "Laser estimates cannot be held against sensed contacts."
    return None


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


def _judge(pair: Pair, gap: Estimate, measure: Measure, margin: float) -> tuple[Verdict, str]:
    """The verdict, and the end of the sentence that gives the change."""
    before, now = pair.a.sample(measure), pair.b.sample(measure)
    best_case, worst_case = _readings(before, now, gap, measure, paired=pair.paired)
    level = FALSE_ALARMS[measure]
    if best_case.loss > margin and best_case.p <= level:
        return Verdict.FAILED, f": more than the margin and noise (p = {best_case.p:.2g})."
    if worst_case.loss > margin and worst_case.p <= level:
        return Verdict.UNUSABLE, ". Episodes where it is unknown could hide a regression."
    cannot_fail = p_of_rise(_filled(before, 0.0), _filled(now, 1.0), paired=pair.paired) > level
    if cannot_fail and measure is SR:
        return Verdict.UNUSABLE, ". Too few episodes to tell even a total failure."
    if measure.share and worst_case.loss > max(_LARGE_FALL, margin):
        return Verdict.UNUSABLE, ". Too few episodes to tell so large a fall from noise."
    message = f": {_why_it_passes(worst_case, margin, level)}."
    if cannot_fail:
        message += " Too few episodes to tell: no change could fail this check."
    elif measure.share and (gap.low is None or gap.low < -max(_LARGE_FALL, margin)):
        message += " Too few episodes to tell: a large fall could go unseen."
    return Verdict.PASSED, message


@dataclass(frozen=True)
class _Reading:
    """The change for the worse under one guess at the unknown values, and its p-value."""

    loss: float
    p: float


def _readings(
    before: Sample, now: Sample, gap: Estimate, measure: Measure, *, paired: bool
) -> tuple[_Reading, _Reading]:
    """With the unknown values at their best for the run, and at their worst."""
    least, most = (round(bound, 9) for bound in gap.span or (0.0, 0.0))
    if measure.sign < 0:
        reading = _Reading(most, p_of_rise(before, now, paired=paired))
        return reading, reading
    best_case = _Reading(-most, p_of_rise(_best(now), _worst(before), paired=paired))
    if before.exact and now.exact:
        return best_case, best_case
    return best_case, _Reading(-least, p_of_rise(_worst(now), _best(before), paired=paired))


def _why_it_passes(reading: _Reading, margin: float, level: float) -> str:
    if reading.loss <= 0:
        return "no worse"
    if reading.loss <= margin:
        return "within the margin"
    return f"within noise (p = {reading.p:.2g}, and {level:g} would fail)"


def _measured(sample: Sample) -> bool:
    """False when nothing is known but the zeros of failures, as with SPL and no map."""
    return len(sample) > 0 and (sample.exact or bool(sample.least.any()))


def _best(sample: Sample) -> Sample:
    return replace(sample, least=sample.most)


def _worst(sample: Sample) -> Sample:
    return replace(sample, most=sample.least)


def _filled(sample: Sample, value: float) -> Sample:
    values = np.full(len(sample), value)
    return replace(sample, least=values, most=values)
