"""Episodes delimited by a navigator's action status, real or implied: one for each goal."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from navmetrics_ros.core.episode import EndReason
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.borders import Border, at_its_stamp, deadline, start_border
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.continuation import Attempt, Continuations
from navmetrics_ros.scoring.episodes.endings import (
    as_logged,
    in_a_dropout,
    last_sign_of_life,
    was_running_before,
)
from navmetrics_ros.scoring.episodes.goal_book import GoalBook
from navmetrics_ros.scoring.episodes.goals import goal_of_plan
from navmetrics_ros.scoring.episodes.logged_status import LOGGED
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.observations import ACTIVE, Action, Command, GoalState, Status
from navmetrics_ros.scoring.tracking.clock import ClockReset
from navmetrics_ros.scoring.tracking.history import SETTLE
from navmetrics_ros.scoring.tracking.series import NEVER

_VERDICTS: dict[int, EndReason] = {4: "succeeded", 5: "canceled", 6: "aborted"}

_AT_ONCE_S = 0.5


class StatusEpisodes:
    """Follows the goal that Nav2 is executing, and those that wait to preempt it."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions, self._book = conditions, GoalBook(conditions.history)
        self._history = conditions.history
        self._running: Attempt | None = None
        self._waiting: list[Attempt] = []
        self._ended = Continuations(conditions)
        self._last: Status | None = None
        self._seen: Counter[str] = Counter()
        self._listed: dict[Action, Status] = {}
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
        if self._running and (span := self.current):
            timeout_s = self._conditions.settings.timeout
            if end := deadline(self._history, span.start, timeout_s, until):
                self._cut_short(self._running, end, "timeout")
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
        if self._running and self.current:
            self._cut_short(self._running, Border(arrival, arrival), "interrupted", Flag.cut_off)
        self._running, self._waiting = None, []

    def _on_status(self, status: Status) -> None:
        self._identify(status)
        before = self._listed.get(status.action, status)
        self._catch_up(status)
        self._last, active, running = status, status.active, self._running
        if running and running.outdated and [g.status for g in active] in ([1], [2]):
            self._running = running = None
        known = {attempt.goal_id for attempt in (running, *self._waiting) if attempt}
        newcomers = [
            goal
            for goal in active
            if goal.goal_id not in known and (goal.goal_id, goal.stamp_s) not in self._lost
        ]
        for goal in sorted(newcomers, key=lambda goal: goal.stamp_s):
            known.add(goal.goal_id)
            self._waiting.append(self._admit(goal, status, known, before.arrival))

        codes = {goal.goal_id: goal.status for goal in status.goals}
        self._drop_refused(status, codes)
        if self._running and self._running.span.end and self._running.span.action != status.action:
            self._running = None if self._waiting else self._running
        while self._running or self._waiting:
            self._running = running = self._running or self._waiting.pop(0)
            code = codes.get(running.goal_id, 0)
            if running.span.action != status.action or code in ACTIVE:
                break
            self._end_running(running, status, _VERDICTS.get(code), before)

    def _identify(self, status: Status) -> None:
        """Real status has begun while a goal from the log was running."""
        running = self._running
        if not running or not running.goal_id.startswith(LOGGED) or not status.goals:
            return
        if status.action == running.span.action and not status.goals[0].goal_id.startswith(LOGGED):
            goal = min(
                status.active or status.goals, key=lambda g: abs(g.stamp_s - running.stamp_s)
            )
            running.goal_id, running.stamp_s = goal.goal_id, goal.stamp_s
            running.span = self._named(running.span, goal)

    def _catch_up(self, status: Status) -> None:
        """Nav2 keeps only its newest array, so a dropout can hide all of a goal but its verdict.

        That is an episode too, unless it was refused while an older goal ran.
        """
        if status.goals and status.goals[0].goal_id.startswith(LOGGED):
            return
        before, self._listed[status.action] = self._listed.get(status.action, status), status
        known = {goal.goal_id for goal in before.goals}
        missed = [
            goal
            for goal in sorted(status.goals, key=lambda goal: goal.stamp_s)
            if goal.status in _VERDICTS
            and not (goal.goal_id in known or goal.goal_id in self._seen)
        ]
        late, running = Border(status.arrival, status.arrival, after=before.arrival), self._running
        if missed and running and running.span.action == status.action:
            code = next((g.status for g in status.goals if g.goal_id == running.goal_id), 0)
            if code not in _VERDICTS:
                return
            self._running = None
            if not running.span.end:
                self._close(running, late, _VERDICTS[code], _VERDICTS[code])
        for goal in [] if self.current else missed:
            start = at_its_stamp(self._history, replace(late, stamp_s=goal.stamp_s))
            attempt, verdict = self._attempt(goal, status, start), _VERDICTS[goal.status]
            attempt.span = replace(
                attempt.span, is_outrun=goal is not missed[-1] or bool(status.active)
            )
            self._close(attempt, late, verdict, verdict)

    def _named(self, span: Span, goal: GoalState) -> Span:
        self._seen[goal.goal_id] += 1
        return replace(
            span,
            goal_ids=() if goal.goal_id.startswith(LOGGED) else (goal.goal_id,),
            identity=f"{goal.goal_id} {goal.stamp_s:.3f} {self._seen[goal.goal_id]}",
            accepted_s=goal.stamp_s,
        )

    def _attempt(self, goal: GoalState, status: Status, start: Border) -> Attempt:
        joined = not self._seen and self._history.is_beginning(status.arrival)
        span = replace(self._conditions.open_span(start), action=status.action, joined=joined)
        return Attempt(goal.goal_id, goal.stamp_s, status.arrival, self._named(span, goal))

    def _admit(self, goal: GoalState, status: Status, known: set[str], before: int) -> Attempt:
        """`before` is the arrival of the array before this one."""
        history, arrival = self._history, status.arrival
        attempt = self._attempt(goal, status, start_border(history, arrival, goal.stamp_s))
        if was_running_before(history, goal, status):
            after = before if before < arrival else -NEVER
            late = at_its_stamp(history, Border(arrival, arrival, goal.stamp_s, after))
            span = attempt.span
            attempt.span = (
                span.flagged(Flag.start_missed) if span.joined else replace(span, start=late)
            )
        rivals, seen = [], set(known)
        for later in [status, *history.statuses.between(arrival + 1, arrival + SETTLE)]:
            fresh = {g.goal_id for g in later.active} - seen
            rivals += [later.arrival] * len(fresh)
            seen |= fresh
        attempt.span = self._book.claim(attempt.span, arrival, rivals)
        return attempt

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

    def _end_running(
        self, attempt: Attempt, status: Status, verdict: EndReason | None, before: Status
    ) -> None:
        self._running = None
        span, now = attempt.span, Border(status.arrival, status.arrival)
        successor = self._waiting[0] if self._waiting else None
        overlapped = successor is not None and successor.listed < status.arrival
        if successor and overlapped:
            elapsed_at = self._history.clock.elapsed_at
            has_waited = elapsed_at(status.arrival) - elapsed_at(successor.listed) > _AT_ONCE_S
            if has_waited or (verdict in ("succeeded", "canceled") and not span.end):
                start = start_border(self._history, status.arrival)
                if any((g.goal_id, g.status) == (successor.goal_id, 4) for g in status.goals):
                    # It has run already, so the array that let it start was lost.
                    now = start = replace(now, after=before.arrival)
                successor.span = replace(successor.span, start=start)

        if verdict is None:
            self._lose(attempt, successor.span.start if successor else now)
        elif span.end:
            if (
                successor
                and overlapped
                and self._ended.continues(span, successor.span, now.arrival)
            ):
                successor.span = span
        elif verdict == "aborted" and successor:
            self._preempt(attempt, successor, overlapped=overlapped)
        else:
            if _has_news(status, before) or (successor and not overlapped):
                # The verdict came only with the next goal, so its own array was missed.
                since = max(before.arrival, attempt.listed)
                lost = in_a_dropout(self._history, span, now, since=since)
                now = lost or last_sign_of_life(self._history, span, now) or now
            self._close(attempt, now, verdict, verdict)

    def _preempt(self, attempt: Attempt, successor: Attempt, *, overlapped: bool) -> None:
        span, end = attempt.span, successor.span.start
        plans = self._history.plans.between(span.start.arrival, end.arrival)
        led_to = goal_of_plan(plans[-1]).poses[0] if plans else span.inherited_end
        successor.span = replace(successor.span, inherited_end=led_to)
        if not overlapped:
            attempt.span = span.flagged(Flag.preemption_inferred)
        self._close(attempt, end, "preempted", "aborted", successor if overlapped else None)

    def _on_reset(self, arrival: int) -> None:
        elapsed_at = self._history.clock.elapsed_at

        def just_before(event: int) -> bool:
            near = event >= self._history.look_back(arrival)
            return near and elapsed_at(arrival) - elapsed_at(event) <= _AT_ONCE_S

        self._waiting, self._lost = [], set()
        if (running := self._running) and self.current and just_before(running.listed):
            running.span = replace(running.span, start=Border(arrival, arrival))
        elif running:
            if self.current:
                running.span = running.span.flagged(Flag.clock_jump)
                self._cut_short(running, Border(arrival - 1, arrival - 1), "interrupted")
            running.outdated = True
            if self._last and just_before(self._last.arrival):
                self._on_status(replace(self._last, arrival=arrival))

    def _on_command(self, command: Command) -> None:
        running, now = self._running, Border(command.arrival, command.arrival)
        if command.name == "server_lost":
            if running:
                self._lose(running, now)
            self._running, self._waiting = None, []
        elif not running or running.span.end:
            return
        elif command.name == "end_episode":
            self._close(running, now, "stopped")
        elif command.name == "timeout" and command.goal_id in (None, *running.span.known_ids):
            self._close(running, now, "timeout")

    def _lose(self, attempt: Attempt, end: Border) -> None:
        """Give up on a goal's verdict."""
        if not attempt.outdated:
            self._lost.add((attempt.goal_id, attempt.stamp_s))
        if not attempt.span.end:
            self._cut_short(attempt, end, "interrupted", Flag.server_lost)

    def _cut_short(
        self, attempt: Attempt, end: Border, reason: EndReason, flag: Flag | None = None
    ) -> None:
        """Close a span that has no verdict."""
        if last := last_sign_of_life(self._history, attempt.span, end):
            end, reason, flag = last, "interrupted", Flag.server_lost
        if flag:
            attempt.span = attempt.span.flagged(flag)
        self._close(attempt, end, reason)

    def _close(
        self,
        attempt: Attempt,
        end: Border,
        reason: EndReason,
        nav2_status: str | None = None,
        successor: Attempt | None = None,
    ) -> None:
        if nav2_status and reason != "preempted":
            end = as_logged(self._history, attempt.span, end)
        attempt.span = self._book.claim_late(
            attempt.span.ended(end, reason, nav2_status), end.arrival
        )
        self._ended.add(attempt, successor)


def _has_news(status: Status, before: Status) -> bool:
    return not {goal.goal_id for goal in status.goals} <= {goal.goal_id for goal in before.goals}
