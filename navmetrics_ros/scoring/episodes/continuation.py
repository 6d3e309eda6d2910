"""Joining a preempted goal to its successor when that is the same goal again."""

from __future__ import annotations

from dataclasses import dataclass

from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.goals import SAME_GOAL_M, apart_m, find_target, same_poses
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.tracking.series import NEVER

_REPLAN_S = 1.2
"""By then the default behaviour tree has planned for a preempting goal."""
_EVIDENCE_S = 3.0


@dataclass(eq=False)
class Attempt:
    """One of the navigator's goals. Its span may end before it does, by timeout for example."""

    goal_id: str
    stamp_s: float
    listed: int
    span: Span
    outdated: bool = False
    """The clock was reset under it."""


class Continuations:
    """Holds spans that have ended until it is known whether a successor continues them."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions, self._history = conditions, conditions.history
        self._ended: list[tuple[Attempt, Attempt | None]] = []

    def add(self, attempt: Attempt, successor: Attempt | None) -> None:
        """Take an attempt whose span has ended, with the one that preempted it if any did."""
        self._ended.append((attempt, successor))

    def held(self) -> list[Span]:
        """The spans that have not been released."""
        return [attempt.span for attempt, _ in self._ended]

    def release(self, until: int) -> list[Span]:
        """The spans that are whole episodes, as far as is known by then, in order."""
        done = []
        while self._ended:
            attempt, successor = self._ended[0]
            continues = self.continues(attempt.span, successor.span, until) if successor else False
            if continues is None:
                break
            del self._ended[0]
            if successor and continues:
                successor.span = attempt.span.continued_by(successor.span)
            else:
                done.append(attempt.span)
        return done

    def continues(self, span: Span, successor: Span, until: int) -> bool | None:
        """Whether a preempting goal is the running one again; None while it is too soon to say."""
        # The trial runner names its goals, and each is an attempt of its own.
        is_trial = "topic" in successor.goals and successor.goals["topic"].goal_id is not None
        if is_trial or span.action != successor.action:
            return False
        if span.goals and successor.goals:
            return self._same_by_goals(span, successor)
        return self._same_by_plans(successor, until)

    def _same_by_goals(self, span: Span, successor: Span) -> bool:
        border = successor.start.arrival
        # The history no longer reaches back to the start of a span that timed out.
        since = span.start.arrival if span.end_reason == "preempted" else border
        locator = self._conditions.locator(since, border)
        one, other = (find_target(each, [], locator, self._history) for each in (span, successor))
        if one.any_of is not None or other.any_of is not None:
            return one.goals.tobytes() == other.goals.tobytes()
        if one.poses and other.poses:
            return same_poses(one.poses, other.poses)
        return any(
            (goal.frame, goal.poses) == (again.frame, again.poses)
            for goal in span.goals.values()
            for again in successor.goals.values()
        )

    def _same_by_plans(self, successor: Span, until: int) -> bool | None:
        if successor.inherited_end is None:
            return False
        history, border = self._history, successor.start.arrival
        elapsed_at = history.clock.elapsed_at
        ends = (attempt.span.end for attempt, after in self._ended if not after)
        chain_end = next((end.arrival for end in ends if end), NEVER)
        for plan in history.plans.between(border, min(until, chain_end)):
            if _REPLAN_S <= elapsed_at(plan.arrival) - elapsed_at(border) <= _EVIDENCE_S:
                return apart_m(tuple(plan.points[-1]), successor.inherited_end) <= SAME_GOAL_M
        settled = chain_end < NEVER or elapsed_at(until) - elapsed_at(border) > _EVIDENCE_S
        return False if settled else None
