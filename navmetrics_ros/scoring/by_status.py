"""Episodes delimited by Nav2's action status: one for each goal id."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass, replace

from navmetrics_ros.scoring.continuation import Continuations
from navmetrics_ros.scoring.episode import EndReason
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.goals import GoalBook, goal_of_plan
from navmetrics_ros.scoring.history import SETTLE
from navmetrics_ros.scoring.observations import ACTIVE, Action, Command, GoalState, Status
from navmetrics_ros.scoring.odometry import ClockReset
from navmetrics_ros.scoring.span import Border, Scene, Span

_LOG = logging.getLogger(__name__)
_VERDICTS: dict[int, EndReason] = {4: "succeeded", 5: "canceled", 6: "aborted"}

_AT_ONCE_S = 0.5
_JOINING_S = 5.0
_FEEDBACK_SILENCE_S = 5.0
_FEEDBACK_STREAM = 20


@dataclass
class _Attempt:
    """An action goal that has not ended. Its span may have, by timeout for example."""

    goal_id: str
    stamp_s: float
    listed: int
    span: Span
    outdated: bool = False
    """The clock was reset under it."""


class StatusEpisodes:
    """Follows the goal that Nav2 is executing, and those that wait to preempt it."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._book = scene, GoalBook(scene.history)
        self._running: _Attempt | None = None
        self._waiting: list[_Attempt] = []
        self._ended = Continuations(scene)
        self._last: Status | None = None
        self._seen: Counter[str] = Counter()
        self._listed: dict[Action, set[str]] = {}
        self._lost: set[tuple[str, float]] = set()
        """Id and stamp of each goal that was given up. If it turns up again, it is no newcomer."""

    @property
    def current(self) -> Span | None:
        """The episode that is running."""
        return self._running.span if self._running and not self._running.span.end else None

    def spans(self) -> list[Span]:
        """Every span that has not been handed over."""
        running = [self.current] if self.current else []
        return [*self._ended.held(), *running, *(a.span for a in self._waiting)]

    def advance(self, until: int) -> list[Span]:
        """Apply the timeout, and hand over the episodes that are complete by then."""
        done = self._ended.release(until)
        if self.current and (deadline := self._scene.deadline(self.current, until)):
            self._cut_short(self.current, deadline, "timeout")
        return done + self._ended.release(until)

    def handle(self, event: object) -> None:
        """Take the next event."""
        if isinstance(event, Status):
            self._on_status(event)
        elif isinstance(event, ClockReset):
            self._on_reset(event.arrival)
        elif isinstance(event, Command):
            self._on_command(event)

    def finish(self, arrival: int) -> None:
        """The data has ended."""
        if self.current:
            self._cut_short(self.current, Border(arrival, arrival), "interrupted")
        self._running, self._waiting = None, []

    def _on_status(self, status: Status) -> None:
        self._last = status
        self._warn_of_missed(status)
        active = status.active
        running = self._running
        if running and running.outdated and [g.status for g in active] in ([1], [2]):
            self._running = running = None
        known = {attempt.goal_id for attempt in (running, *self._waiting) if attempt}
        newcomers = [
            goal
            for goal in active
            if goal.goal_id not in known and (goal.goal_id, goal.stamp_s) not in self._lost
        ]
        for goal in sorted(newcomers, key=lambda goal: goal.stamp_s):
            self._waiting.append(self._admit(goal, status, [*known, *(g.goal_id for g in active)]))

        codes = {goal.goal_id: goal.status for goal in status.goals}
        self._drop_refused(status, codes)
        if self._running and self._running.span.end and self._running.span.action != status.action:
            self._running = None if self._waiting else self._running
        while self._running or self._waiting:
            self._running = running = self._running or self._waiting.pop(0)
            code = codes.get(running.goal_id, 0)
            if running.span.action != status.action or code in ACTIVE:
                break
            self._end_running(running, status, _VERDICTS.get(code))

    def _warn_of_missed(self, status: Status) -> None:
        """Nav2 keeps only its newest array, so a dropout can hide all of a goal but its verdict."""
        listed = {goal.goal_id for goal in status.goals}
        before, self._listed[status.action] = self._listed.get(status.action, listed), listed
        for goal in status.goals:
            is_new = goal.goal_id not in before and goal.goal_id not in self._seen
            if is_new and goal.status in _VERDICTS:
                _LOG.warning(
                    "Goal %s has no episode: it had ended (%s) before its status got through.",
                    goal.goal_id,
                    _VERDICTS[goal.status],
                )

    def _admit(self, goal: GoalState, status: Status, listed: list[str]) -> _Attempt:
        history, arrival = self._scene.history, status.arrival
        span = self._scene.open_span(self._scene.start_border(arrival, goal.stamp_s))
        self._seen[goal.goal_id] += 1
        span.goal_ids, span.action = [goal.goal_id], status.action
        span.identity = f"{goal.goal_id} {goal.stamp_s:.3f} {self._seen[goal.goal_id]}"
        is_first = len(self._seen) == 1 and history.odometry.elapsed_at(arrival) < _JOINING_S
        span.accepted_s, span.joined = goal.stamp_s, is_first

        rivals, seen = [], set(listed)
        for later in history.statuses.between(arrival + 1, arrival + SETTLE):
            fresh = {g.goal_id for g in later.active} - seen
            rivals += [later.arrival] * len(fresh)
            seen |= fresh
        self._book.claim(span, arrival, rivals)
        return _Attempt(goal.goal_id, goal.stamp_s, arrival, span)

    def _drop_refused(self, status: Status, codes: dict[str, int]) -> None:
        """A newcomer that ends while its predecessor goes on, or is replaced, never ran."""
        running = self._running
        makes_way = running is None or (
            running.span.action == status.action and codes.get(running.goal_id) not in ACTIVE
        )
        for attempt in self._waiting[: -1 if makes_way else None]:
            code = codes.get(attempt.goal_id)
            if attempt.span.action != status.action or code in ACTIVE:
                continue
            self._waiting.remove(attempt)
            if code == 4:
                # It was executed, so the goal that seemed to be running was long gone.
                if self._running:
                    self._lose(self._running, attempt.span.start)
                self._running = attempt

    def _end_running(self, attempt: _Attempt, status: Status, verdict: EndReason | None) -> None:
        self._running = None
        span, now = attempt.span, Border(status.arrival, status.arrival)
        successor = self._waiting[0] if self._waiting else None
        if successor and successor.listed < status.arrival:
            elapsed_at = self._scene.history.odometry.elapsed_at
            if elapsed_at(status.arrival) - elapsed_at(successor.listed) > _AT_ONCE_S:
                successor.span.start = self._scene.start_border(status.arrival)
        overlapped = successor is not None and successor.listed < status.arrival

        if verdict is None:
            self._lose(attempt, successor.span.start if successor else now)
        elif span.end:
            if (
                successor
                and overlapped
                and self._ended.continues(span, successor.span, status.arrival)
            ):
                successor.span = span
        elif verdict == "aborted" and successor:
            self._preempt(span, successor.span, overlapped=overlapped)
        else:
            if successor and overlapped:
                successor.span.start = self._scene.start_border(status.arrival)
            elif successor:
                # The verdict came only with the next goal, so its own array was missed.
                now = self._last_sign_of_life(span, now) or now
            self._close(span, now, verdict, nav2_status=verdict)

    def _preempt(self, span: Span, successor: Span, *, overlapped: bool) -> None:
        end = successor.start
        plans = self._scene.history.plans.between(span.start.arrival, end.arrival)
        successor.inherited_end = span.inherited_end
        if plans:
            successor.inherited_end = goal_of_plan(plans[-1]).poses[0]
        if not overlapped:
            span.flags.add(Flag.preemption_inferred)
        follower = successor if overlapped else None
        self._close(span, end, "preempted", nav2_status="aborted", successor=follower)

    def _on_reset(self, arrival: int) -> None:
        elapsed_at = self._scene.history.odometry.elapsed_at

        def just_before(event: int) -> bool:
            near = event >= self._scene.history.look_back(arrival)
            return near and elapsed_at(arrival) - elapsed_at(event) <= _AT_ONCE_S

        self._waiting, self._lost = [], set()
        if self._running and self.current and just_before(self._running.listed):
            self.current.start = Border(arrival, arrival)
            return
        if self.current:
            self.current.flags.add(Flag.clock_jump)
            self._cut_short(self.current, Border(arrival - 1, arrival - 1), "interrupted")
        if self._running:
            self._running.outdated = True
            if self._last and just_before(self._last.arrival):
                self._on_status(replace(self._last, arrival=arrival))

    def _on_command(self, command: Command) -> None:
        span, now = self.current, Border(command.arrival, command.arrival)
        if command.name == "server_lost":
            if self._running:
                self._lose(self._running, now)
            self._running, self._waiting = None, []
        elif span and command.name == "end_episode":
            self._close(span, now, "stopped")
        elif span and command.name == "timeout" and command.goal_id in (None, *span.goal_ids):
            self._close(span, now, "timeout")

    def _lose(self, attempt: _Attempt, end: Border) -> None:
        """Give up on a goal's verdict."""
        if not attempt.outdated:
            self._lost.add((attempt.goal_id, attempt.stamp_s))
        if not attempt.span.end:
            attempt.span.flags.add(Flag.server_lost)
            self._cut_short(attempt.span, end, "interrupted")

    def _cut_short(self, span: Span, end: Border, reason: EndReason) -> None:
        """Close a span that has no verdict."""
        if last := self._last_sign_of_life(span, end):
            span.flags.add(Flag.server_lost)
            end, reason = last, "interrupted"
        self._close(span, end, reason)

    def _last_sign_of_life(self, span: Span, end: Border) -> Border | None:
        """Where a steady stream of feedback stopped, if that was long before `end`."""
        history = self._scene.history
        if feedback := history.feedback.get(span.goal_ids[-1]):
            arrivals, _ = feedback.between(span.start.arrival, end.arrival)
            if len(arrivals) >= _FEEDBACK_STREAM:
                last, elapsed_at = int(arrivals[-1]), history.odometry.elapsed_at
                if elapsed_at(end.pose) - elapsed_at(last) > _FEEDBACK_SILENCE_S:
                    return Border(last, last)
        return None

    def _close(
        self,
        span: Span,
        end: Border,
        reason: EndReason,
        *,
        nav2_status: str | None = None,
        successor: Span | None = None,
    ) -> None:
        span.end = Border(max(end.arrival, span.start.arrival), max(end.pose, span.start.pose))
        span.end_reason, span.nav2_status = reason, nav2_status
        self._book.claim_late(span, end.arrival)
        self._ended.add(span, successor)
