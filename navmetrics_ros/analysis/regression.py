"""The gate's checks against a baseline: worse by more than a margin, and by more than noise."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.analysis.estimate_text import interval_text, value_text
from navmetrics_ros.analysis.estimates import Estimate, estimate_gap
from navmetrics_ros.analysis.measures import COLLISIONS, NE, SPL, SR, Measure
from navmetrics_ros.analysis.samples import Sample
from navmetrics_ros.analysis.significance import p_of_rise
from navmetrics_ros.analysis.study import Study
from navmetrics_ros.errors import NavmetricsError

FALSE_ALARMS = {SR: 0.035, SPL: 0.005, NE: 0.005, COLLISIONS: 0.005}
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
        return self.share if measure.share else float(getattr(self, measure.key))


def check_baseline(study: Study, margins: Margins) -> list[Check]:
    """Hold side b against side a. IR is not checked: it only splits the failures in two."""
    return [
        Check(f"{measure.name} against the baseline", *_judge(study, measure, margins.of(measure)))
        for measure in FALSE_ALARMS
    ]


def _judge(study: Study, measure: Measure, margin: float) -> tuple[Verdict, str]:
    before, now = study.a.sample(measure), study.b.sample(measure)
    if not _measured(before):
        verdict = Verdict.UNUSABLE if measure is SR else Verdict.SKIPPED
        return verdict, "It could not be measured in the baseline."
    if not len(now):
        return Verdict.UNUSABLE, "The baseline has it, but it could not be measured in this run."
    if measure is COLLISIONS and not study.collisions_alike:
        return Verdict.UNUSABLE, "Laser estimates cannot be held against sensed contacts."

    gap = estimate_gap(before, now, measure)
    change = f"It changed by {value_text(gap, signed=True)} {interval_text(gap, signed=True)}"
    change = change.rstrip()
    kindest, harshest = _readings(before, now, gap, measure)
    level = FALSE_ALARMS[measure]
    if kindest.loss > margin and kindest.p <= level:
        return Verdict.FAILED, f"{change}: more than the margin and noise (p = {kindest.p:.2g})."
    if harshest.loss > margin and harshest.p <= level:
        return Verdict.UNUSABLE, f"{change}. Episodes where it is unknown could hide a regression."
    cannot_fail = p_of_rise(_filled(before, 0.0), _filled(now, 1.0)) > level
    if cannot_fail and measure is SR:
        return Verdict.UNUSABLE, f"{change}. Too few episodes to tell even a total failure."
    if measure.share and harshest.loss > max(_LARGE_FALL, margin):
        return Verdict.UNUSABLE, f"{change}. Too few episodes to tell so large a fall from noise."
    message = f"{change}: {_why_it_passes(harshest, margin, level)}."
    if cannot_fail:
        message += " Too few episodes to tell: no change could fail this check."
    elif measure.share and (gap.low is None or gap.low < -max(_LARGE_FALL, margin)):
        message += " Too few episodes to tell: a large fall could go unseen."
    if len(now) < len(study.b.episodes):
        message += f" It is known in only {len(now)} of {len(study.b.episodes)} episodes."
    return Verdict.PASSED, message


@dataclass(frozen=True)
class _Reading:
    """The change for the worse under one guess at the unknown values, and its p-value."""

    loss: float
    p: float


def _readings(
    before: Sample, now: Sample, gap: Estimate, measure: Measure
) -> tuple[_Reading, _Reading]:
    """The reading that is kindest to the run, and the harshest."""
    least, most = (round(bound, 9) for bound in gap.span or (0.0, 0.0))
    if not measure.higher_is_better:
        reading = _Reading(most, p_of_rise(before, now))
        return reading, reading
    kindest = _Reading(-most, p_of_rise(_best(now), _worst(before)))
    if before.exact and now.exact:
        return kindest, kindest
    return kindest, _Reading(-least, p_of_rise(_worst(now), _best(before)))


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
