"""Pass or fail a run, against fixed limits or against a baseline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from navmetrics_ros.analysis import caveats
from navmetrics_ros.analysis.checks import Check, Verdict
from navmetrics_ros.analysis.limits import check_limits
from navmetrics_ros.analysis.regression import Margins, check_baseline
from navmetrics_ros.analysis.runs import counted
from navmetrics_ros.analysis.study import prepare_study
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import MAIN
from navmetrics_ros.core.wording import printable
from navmetrics_ros.summary.counting import common_radius, restated
from navmetrics_ros.summary.totals import Summary

_RUN, _BASELINE = "this run", "the baseline"
_ENDINGS = ("The gate passed.", "The gate FAILED.", "The data cannot decide the gate.")


@dataclass(frozen=True)
class GateResult:
    """Every check, and what the reader should know beside them."""

    checks: tuple[Check, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def unusable(cls, reason: str) -> GateResult:
        """The result when no check could even start."""
        return cls((Check("Usable results", Verdict.UNUSABLE, reason),))

    def text(self) -> str:
        """One line a check, then the notes and the verdict."""
        lines = [f"{each.verdict.value:<9}{each.name}. {each.grounds}" for each in self.checks]
        lines += [f"Note: {note}" for note in self.notes]
        return "\n".join(map(printable, [*lines, _ENDINGS[self.exit_code]]))

    @property
    def exit_code(self) -> int:
        """1 if any check failed, else 2 if any could not be decided, else 0."""
        verdicts = {check.verdict for check in self.checks}
        return 1 if Verdict.FAILED in verdicts else 2 if Verdict.UNUSABLE in verdicts else 0


def gate(
    episodes: Sequence[Episode],
    *,
    limits: Mapping[str, float] | None = None,
    baseline: Sequence[Episode] | None = None,
    margins: Margins | None = None,
    success_radius: float | None = None,
) -> GateResult:
    """Check a run. `limits` holds the least sr and spl, and the most ne_m, ir and collisions."""
    if not limits and baseline is None:
        raise NavmetricsError(
            "There is nothing to check. Give --baseline DIR, or a limit such as --min-sr 0.9."
        )
    if margins and baseline is None:
        raise NavmetricsError("A margin applies only to a baseline. Add --baseline DIR.")
    checks: list[Check] = []
    notes: list[str] = []
    if limits:
        radius, notes = common_radius(episodes, success_radius)
        run = [restated(episode, radius) for episode in episodes]
        counted(run, _RUN)
        summary = Summary(run)
        checks += check_limits(summary, limits)
        figures = {measure.key: summary.estimate(measure) for measure in MAIN}
        if baseline is None:
            notes += caveats.about_run(_RUN, run, figures, summary.remarks)
    if baseline is not None:
        names = _BASELINE, _RUN
        study = prepare_study(baseline, episodes, names=names, success_radius=success_radius)
        checks += check_baseline(study, margins or Margins())
        notes += [*study.notes, *caveats.about_pairing({"": (study.a, study.b)}, study.route_names)]
    return GateResult(tuple(checks), tuple(dict.fromkeys(notes)))
