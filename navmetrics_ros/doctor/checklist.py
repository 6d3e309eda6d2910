"""The checks in order, and how they are shown. To add one, list its function in CHECKS."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from navmetrics_ros.core.wording import count_of, printable
from navmetrics_ros.doctor import goals, laser, odometry, places, tolerance, wiring
from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.findings import Finding, Verdict

CHECKS: dict[str, Callable[[Facts], Iterator[Finding]]] = {
    "Input": wiring.check_input,
    "Robots": wiring.check_robots,
    "Odometry": odometry.check_odometry,
    "TF": places.check_tf,
    "Map": places.check_map,
    "Laser": laser.check_laser,
    "Goals": goals.check_goals,
    "Action status": goals.check_status,
    "Contact sensor": wiring.check_contact,
    "Ground truth": places.check_ground_truth,
    "Clocks": odometry.check_clocks,
    "QoS": wiring.check_qos,
    "Packages": wiring.check_packages,
    "Goal tolerance": tolerance.check_tolerance,
}

Checklist = Sequence[tuple[str, Finding]]

_VERDICT_WIDTH = 9
_INDENT = _VERDICT_WIDTH + max(map(len, CHECKS)) + 2


def run_checks(facts: Facts) -> Checklist:
    """Every finding, with the name of its check. A check that does not apply gives none."""
    return [(name, finding) for name, check in CHECKS.items() for finding in check(facts)]


def would_score(checklist: Checklist) -> bool:
    """Whether nothing failed."""
    return all(finding.verdict != "failure" for _, finding in checklist)


def render(
    checklist: Checklist,
    *,
    width: int | None = None,
    paint: Callable[[Verdict], str] = str,
) -> str:
    """The checklist as text. With no `width`, nothing is wrapped."""
    lines = []
    for name, finding in checklist:
        rows = _wrap(finding.text, width) + _wrap(finding.fix and f"Fix: {finding.fix}", width)
        head = paint(finding.verdict) + " " * (_VERDICT_WIDTH - len(finding.verdict))
        lines.append(head + name.ljust(_INDENT - _VERDICT_WIDTH) + rows[0])
        lines += [" " * _INDENT + row for row in rows[1:]]
    counts = Counter(finding.verdict for _, finding in checklist)
    tally = f"{count_of(counts['failure'], 'failure')}, {count_of(counts['warning'], 'warning')}"
    verdict = "Scoring would work" if would_score(checklist) else "Scoring would not work"
    return "\n".join([*lines, "", f"{verdict}: {tally}."])


def _wrap(text: str, width: int | None) -> list[str]:
    """Frame names come from the robot, so nothing in them may steer the terminal."""
    text = printable(text)
    columns = max(width - _INDENT, 30) if width else len(text) + 1
    return textwrap.wrap(text, columns, break_long_words=False, break_on_hyphens=False)
