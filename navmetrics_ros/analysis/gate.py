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
from navmetrics_ros.core.wording import count_of, printable
from navmetrics_ros.summary.counting import all_restated, common_radius
from navmetrics_ros.summary.episodes import Episodes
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
        lines.append(_ENDINGS[self.exit_code])
        if skipped := sum(each.verdict is Verdict.SKIPPED for each in self.checks):
            lines[-1] += (
                f" {skipped} of {count_of(len(self.checks), 'check')} could not have failed."
            )
        return "\n".join(map(printable, lines))

    @property
    def exit_code(self) -> int:
        """1 if any check failed, else 2 if any could not be decided or none could fail, else 0."""
        verdicts = {check.verdict for check in self.checks}
        if Verdict.FAILED in verdicts:
            return 1
        return 2 if Verdict.UNUSABLE in verdicts or Verdict.PASSED not in verdicts else 0


def gate(
    episodes: Sequence[Episode],
    *,
    limits: Mapping[str, float] | None = None,
    baseline: Sequence[Episode] | None = None,
    margins: Margins | None = None,
    measures: Sequence[str] = (),
    success_radius: float | None = None,
) -> GateResult:
    """Check a run. `limits` holds the worst mean allowed, by measure key.

    `measures` are those to hold against the baseline.
    """
    if not limits and baseline is None:
        raise NavmetricsError(
            "There is nothing to check. Give --baseline DIR, or a limit such as --min-sr 0.9."
        )
    if (margins or measures) and baseline is None:
        raise NavmetricsError(
            "Margins and --measures apply only to a baseline. Add --baseline DIR."
        )
    checks: list[Check] = []
    notes: list[str] = []
    if limits:
        radius, notes = common_radius(episodes := Episodes.of(episodes), success_radius)
        run = all_restated(episodes, radius)
        counted(run, _RUN)
        summary = Summary(run)
        checks += check_limits(summary, limits, run)
        figures = {measure.key: summary.estimate(measure) for measure in MAIN}
        if baseline is None:
            notes += caveats.about_run(_RUN, run, figures, summary.remarks)
    if baseline is not None:
        names = _BASELINE, _RUN
        study = prepare_study(baseline, episodes, names=names, success_radius=success_radius)
        checks += check_baseline(study, margins or Margins(), measures)
        notes += [*study.notes, *caveats.about_pairing({"": (study.a, study.b)}, study.route_names)]
    return GateResult(tuple(checks), tuple(dict.fromkeys(notes)))
