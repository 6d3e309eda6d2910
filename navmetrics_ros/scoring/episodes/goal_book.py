"""Handing each announced goal to at most one of the navigator's goals."""

from __future__ import annotations

import math
from collections import deque
from functools import cache

from navmetrics_ros.scoring.episodes.logged_status import is_backlog
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.observations import Goal
from navmetrics_ros.scoring.tracking.history import SETTLE, History
from navmetrics_ros.scoring.tracking.series import NEVER

_WINDOWS_S = {"topic": 5.0, "action": 5.0, "rosout": 2.0}
_LOGGED_WITHIN_S = 0.25
"""Nav2 logs a goal this soon after accepting it, unless it must load a behaviour tree."""


class GoalBook:
    """Binds by id where a goal has one, then by stamp, and otherwise by order of arrival."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._used_until = dict.fromkeys(_WINDOWS_S, -NEVER)
        self._claimed: deque[int] = deque(maxlen=16)

    def claim(self, span: Span, arrival: int, rivals: list[int]) -> Span:
        """Bind the goals that belong to an action goal first listed at `arrival`.

        `rivals` are the arrivals of the action goals that come just after it.
        """
        span = self._claim_exactly(span, arrival)
        since, elapsed_at = self._history.look_back(arrival), self._history.clock.elapsed_at
        now_s = elapsed_at(arrival)
        for source, window_s in _WINDOWS_S.items():
            offers = [
                goal
                for goal in self._history.goals.between(
                    max(since, self._used_until[source] + 1), arrival + SETTLE
                )
                if goal.source == source
                and not (goal.goal_id and span.goal_ids)
                and abs(elapsed_at(goal.arrival) - now_s) <= window_s
            ]
            if source == "rosout":
                offers = [] if source in span.goals else self._current(offers, span, len(rivals))
            if goal := _best_offer(offers[-8:], [arrival, *rivals[:7]]):
                span = self._bind(span, goal)
        return span

    def claim_late(self, span: Span, arrival: int) -> Span:
        """At the span's end, bind what came too late for its start, such as a slow tree's log."""
        span = self._claim_exactly(span, arrival)
        until = max(arrival, self._used_until["rosout"])
        for goal in self._history.goals.between(span.start.arrival + 1, until):
            if not span.goals and goal.source == "rosout" and goal.arrival not in self._claimed:
                span = self._bind(span, goal)
        return span

    def _current(self, lines: list[Goal], span: Span, rivals: int) -> list[Goal]:
        """Of a backlog, the goals listed now have the last lines."""
        while len(lines) > 1 + rivals and (span.joined or is_backlog(self._history, *lines[:2])):
            del lines[0]
        return lines

    def _claim_exactly(self, span: Span, arrival: int) -> Span:
        """Bind the goals that name the span's id, and the log line that bears its stamp."""
        since = self._history.look_back(span.start.arrival)
        goals = self._history.goals.between(since, arrival + SETTLE)
        for goal in goals:
            known = span.goals.get(goal.source)
            if goal.goal_id in span.goal_ids[:1] and not (known and known.goal_id):
                span = span.told(goal)
        statuses = self._history.statuses.between(span.start.arrival, arrival + SETTLE)
        later_s = (each.stamp_s for status in statuses for each in status.goals[-4:])
        next_s = min((each for each in later_s if each > span.accepted_s), default=math.inf)
        lines = [
            goal
            for goal in goals
            if 0 < goal.stamp_s < next_s
            and -0.02 <= goal.stamp_s - span.accepted_s <= _LOGGED_WITHIN_S
            and goal.arrival not in self._claimed
        ]
        if lines and "rosout" not in span.goals:
            nearest = min(lines, key=lambda goal: abs(goal.stamp_s - span.accepted_s))
            span = self._bind(span, nearest)
        return span

    def _bind(self, span: Span, goal: Goal) -> Span:
        self._used_until[goal.source] = max(self._used_until[goal.source], goal.arrival)
        self._claimed.append(goal.arrival)
        return span if goal.source in span.goals else span.told(goal)


def _best_offer(offers: list[Goal], starts: list[int]) -> Goal | None:
    """The offer for the first start, when as many as can be are paired, in order and closely."""

    @cache
    def best(start: int, offer: int) -> tuple[int, int, int]:
        if start == len(starts) or offer == len(offers):
            return 0, 0, -1
        unpaired, cost, _ = best(start + 1, offer + 1)
        return min(
            (unpaired - 1, cost + (starts[start] - offers[offer].arrival) ** 2, offer),
            best(start, offer + 1),
            (*best(start + 1, offer)[:2], -1),
        )

    chosen = best(0, 0)[2]
    return offers[chosen] if chosen >= 0 else None
