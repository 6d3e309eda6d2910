"""Episodes delimited by a navigator's action status, real or implied: one for each goal."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from navmetrics_ros.scoring.borders import Border
from navmetrics_ros.scoring.clock import ClockReset
from navmetrics_ros.scoring.continuation import Continuations
from navmetrics_ros.scoring.episode import EndReason
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.goal_book import GoalBook
from navmetrics_ros.scoring.goals import goal_of_plan
from navmetrics_ros.scoring.history import SETTLE
from navmetrics_ros.scoring.logged_status import ENDINGS, LOGGED
from navmetrics_ros.scoring.observations import ACTIVE, Action, Command, GoalState, Status
from navmetrics_ros.scoring.span import Scene, Span

_VERDICTS: dict[int, EndReason] = {4: "succeeded", 5: "canceled", 6: "aborted"}

_AT_ONCE_S = 0.5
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
            span = self.current
            self._cut_short(span, Border(arrival, arrival), "interrupted")
            if Flag.server_lost not in span.flags:
                span.flags.add(Flag.cut_off)
        self._running, self._waiting = None, []

    def _on_status(self, status: Status) -> None:
        self._identify(status)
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
            self._name(running.span, goal)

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
        running = self._running
        codes = {goal.goal_id: goal.status for goal in status.goals}
        if not missed or (
            running
            and running.span.action == status.action
            and codes.get(running.goal_id) not in _VERDICTS
        ):
            return
        late = Border(status.arrival, status.arrival, after=before.arrival)
        if running and running.span.action == status.action:
            self._running, verdict = None, _VERDICTS[codes[running.goal_id]]
            if not running.span.end:
                self._close(running.span, late, verdict, nav2_status=verdict)
        elif self.current:
            return
        for goal in missed:
            span = self._scene.open_span(
                self._scene.at_its_stamp(replace(late, stamp_s=goal.stamp_s))
            )
            span.action = status.action
            self._name(span, goal)
            self._close(span, late, _VERDICTS[goal.status], nav2_status=_VERDICTS[goal.status])

    def _name(self, span: Span, goal: GoalState) -> None:
        self._seen[goal.goal_id] += 1
        span.goal_ids = [] if goal.goal_id.startswith(LOGGED) else [goal.goal_id]
        span.identity = f"{goal.goal_id} {goal.stamp_s:.3f} {self._seen[goal.goal_id]}"
        span.accepted_s = goal.stamp_s

    def _admit(self, goal: GoalState, status: Status, listed: list[str]) -> _Attempt:
        history, arrival = self._scene.history, status.arrival
        span = self._scene.open_span(self._scene.start_border(arrival, goal.stamp_s))
        span.action, span.joined = status.action, not self._seen and history.is_beginning(arrival)
        self._name(span, goal)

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
            elapsed_at = self._scene.history.clock.elapsed_at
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
        elapsed_at = self._scene.history.clock.elapsed_at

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
        elif span and command.name == "timeout" and command.goal_id in (None, *span.known_ids):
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
        """Where a steady stream of feedback stopped, if poses went on for long after that."""
        history = self._scene.history
        if span.goal_ids and (feedback := history.feedback.get(span.goal_ids[-1])):
            arrivals, _ = feedback.between(span.start.arrival, end.arrival)
            if len(arrivals) >= _FEEDBACK_STREAM:
                last = int(arrivals[-1])
                if history.clock.heard_s(last, end.pose) > _FEEDBACK_SILENCE_S:
                    return Border(last, last)
        return None

    def _logged_end_s(self, span: Span, end: Border) -> float:
        """The stamp of the first verdict that was logged after the goal, on the goal's clock."""
        lines = self._scene.history.remarks.between(
            span.start.arrival - SETTLE, end.arrival + SETTLE
        )
        stamps_s = (line.stamp_s for line in lines if line.what in ENDINGS)
        return next((each for each in stamps_s if each > span.accepted_s), 0.0)

    def _close(
        self,
        span: Span,
        end: Border,
        reason: EndReason,
        *,
        nav2_status: str | None = None,
        successor: Span | None = None,
    ) -> None:
        if nav2_status and reason != "preempted":
            end = self._scene.at_its_stamp(replace(end, stamp_s=self._logged_end_s(span, end)))
        arrival, pose = max(end.arrival, span.start.arrival), max(end.pose, span.start.pose)
        span.end = replace(end, arrival=arrival, pose=pose)
        span.end_reason, span.nav2_status = reason, nav2_status
        self._book.claim_late(span, end.arrival)
        self._ended.add(span, successor)
