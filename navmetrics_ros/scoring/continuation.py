"""Joining a preempted goal to its successor when that is the same goal again."""

from __future__ import annotations

from navmetrics_ros.scoring.goals import SAME_GOAL_M, apart_m, find_target, same_poses
from navmetrics_ros.scoring.series import NEVER
from navmetrics_ros.scoring.span import Scene, Span

_REPLAN_S = 1.2
"""By then the default behaviour tree has planned for a preempting goal."""
_EVIDENCE_S = 3.0


class Continuations:
    """Holds spans that have ended until it is known whether a successor continues them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._ended: list[tuple[Span, Span | None]] = []

    def add(self, span: Span, successor: Span | None) -> None:
        """Take a span that has ended, with the one that preempted it if any did."""
        self._ended.append((span, successor))

    def held(self) -> list[Span]:
        """The spans that have not been released."""
        return [span for span, _ in self._ended]

    def release(self, until: int) -> list[Span]:
        """The spans that are whole episodes, as far as is known by then, in order."""
        done = []
        while self._ended:
            span, successor = self._ended[0]
            continues = self.continues(span, successor, until) if successor else False
            if continues is None:
                break
            del self._ended[0]
            if successor and continues:
                _join(span, successor)
            else:
                done.append(span)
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
        locator = self._scene.locator(since, border)
        one, other = (
            find_target(each, [], locator, self._scene.history) for each in (span, successor)
        )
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
        history, border = self._scene.history, successor.start.arrival
        elapsed_at = history.clock.elapsed_at
        chain_end = next((s.end.arrival for s, after in self._ended if s.end and not after), NEVER)
        for plan in history.plans.between(border, min(until, chain_end)):
            if _REPLAN_S <= elapsed_at(plan.arrival) - elapsed_at(border) <= _EVIDENCE_S:
                return apart_m(tuple(plan.points[-1]), successor.inherited_end) <= SAME_GOAL_M
        settled = chain_end < NEVER or elapsed_at(until) - elapsed_at(border) > _EVIDENCE_S
        return False if settled else None


def _join(span: Span, successor: Span) -> None:
    successor.start, successor.identity = span.start, span.identity
    successor.goals, successor.inherited_end = span.goals, span.inherited_end
    successor.labels, successor.grid, successor.keepout = span.labels, span.grid, span.keepout
    successor.accepted_s, successor.joined = span.accepted_s, span.joined
    successor.goal_ids[:0] = span.goal_ids
    successor.flags |= span.flags
