"""What Nav2's complaints show. One is a cause only if the navigator had to act on it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.scoring.measuring.causes.findings import Finding

_BURST_S = 1.5
_ACTS_WITHIN_S = 3.0
_OUT_OF_ORDER_S = 0.5
_HELD_UP_S = 3.0
_CAUSES = {
    "no_path": "no_path",
    "obstacle": "blocked",
    "no_control": "blocked",
    "stale": "sensor_lost",
    "no_answer": "server_lost",
}
_GIVEN_UP = ("aborted", "timeout", "interrupted")


@dataclass(frozen=True)
class Setbacks:
    """The moments at which the navigator ran a recovery or gave up."""

    times_s: list[float]
    are_untimed: bool
    """It did so, but the recording does not say when."""

    @classmethod
    def of(cls, episode: Episode, recoveries_s: Sequence[float], end_s: float) -> Setbacks:
        """From the recoveries that the logs show."""
        times_s = [*recoveries_s, *([end_s] if episode.end_reason in _GIVEN_UP else [])]
        return cls(times_s, bool(episode.recoveries) and not recoveries_s)

    def follow(self, finding: Finding) -> bool:
        """Whether there was one during a finding, or soon after."""
        row = bisect_left(self.times_s, finding.time_s - _OUT_OF_ORDER_S)
        last_s = max(finding.time_s, finding.until_s) + _ACTS_WITHIN_S
        return self.are_untimed or any(each <= last_s for each in self.times_s[row : row + 1])


def bursts(lines: Sequence[Finding]) -> list[Finding]:
    """Lines of one kind that follow each other closely, as one."""
    found: list[Finding] = []
    rows: dict[str, int] = {}
    for line in lines:
        row = rows.get(line.kind)
        if row is not None and line.time_s - found[row].until_s <= _BURST_S:
            found[row] = replace(found[row], until_s=line.time_s, count=found[row].count + 1)
        else:
            rows[line.kind] = len(found)
            found.append(replace(line, until_s=line.time_s))
    return found


def judged(complaints: Sequence[Finding], setbacks: Setbacks) -> list[Finding]:
    """Each as its cause if it had consequences, and otherwise as a warning."""
    found: list[Finding] = []
    explained_s = -_BURST_S - 1
    for each in complaints:
        # The controller loses patience for the reason that it gave just before.
        if each.kind == "no_control" and each.time_s <= explained_s + _BURST_S:
            continue
        if each.kind in ("obstacle", "no_transform"):
            explained_s = max(explained_s, each.until_s)
        is_held_up = each.kind == "obstacle" and each.until_s - each.time_s >= _HELD_UP_S
        if each.kind not in _CAUSES:
            found.append(each)
        elif is_held_up or setbacks.follow(each):
            found.append(replace(each, kind=_CAUSES[each.kind]))
        else:
            found.append(replace(each, kind="warning"))
    return found
