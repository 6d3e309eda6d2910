"""Episodes delimited by Nav2's action status: one for each goal id."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from navmetrics_ros.scoring.episode import EndReason
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.goals import SAME_GOAL_M, GoalBook, apart_m, find_target, same_poses
from navmetrics_ros.scoring.history import SETTLE
from navmetrics_ros.scoring.observations import ACTIVE, Command, GoalState, Status
from navmetrics_ros.scoring.odometry import ClockReset
from navmetrics_ros.scoring.series import NEVER
from navmetrics_ros.scoring.span import Border, Scene, Span

_VERDICTS: dict[int, EndReason] = {4: "succeeded", 5: "canceled", 6: "aborted"}

_AT_ONCE_S = 0.5
_REPLAN_S = 1.2
"""By then the default behaviour tree has planned for a preempting goal."""
_EVIDENCE_S = 3.0
_FEEDBACK_SILENCE_S = 5.0
_FEEDBACK_STREAM = 20


@dataclass
class _Attempt:
    """An action goal that has not ended. Its span may have, by timeout for example."""

    goal_id: str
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
        self._ended: list[tuple[Span, Span | None]] = []
        """Spans to hand over, each with a successor that may turn out to continue it."""
        self._last: Status | None = None
        self._seen: Counter[str] = Counter()

    @property
    def current(self) -> Span | None:
        """The episode that is running."""
        return self._running.span if self._running and not self._running.span.end else None

    def spans(self) -> list[Span]:
        """Every span that has not been handed over."""
        running = [self.current] if self.current else []
        return [*(span for span, _ in self._ended), *running, *(a.span for a in self._waiting)]

    def advance(self, until: int) -> list[Span]:
        """Apply the timeout, and hand over the episodes that are complete by then."""
        done = self._hand_over(until)
        if self.current and (deadline := self._scene.deadline(self.current, until)):
            self._cut_short(self.current, deadline, "timeout")
        return done + self._hand_over(until)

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
        active = status.active
        running = self._running
        if running and running.outdated and [g.status for g in active] in ([1], [2]):
            self._running = running = None
        known = {attempt.goal_id for attempt in (running, *self._waiting) if attempt}
        newcomers = [goal for goal in active if goal.goal_id not in known]
        for goal in sorted(newcomers, key=lambda goal: goal.stamp_s):
            self._waiting.append(self._admit(goal, status, [*known, *(g.goal_id for g in active)]))

        codes = {goal.goal_id: goal.status for goal in status.goals}
        self._drop_refused(status, codes)
        running = self._running
        ours = running and running.span.action == status.action
        if running and ours and codes.get(running.goal_id) not in ACTIVE:
            self._end_running(running, status, _VERDICTS.get(codes.get(running.goal_id, 0)))
        elif running and running.span.end and not ours and self._waiting:
            self._running = None
        if self._running is None and self._waiting:
            self._running = self._waiting.pop(0)

    def _admit(self, goal: GoalState, status: Status, listed: list[str]) -> _Attempt:
        history, arrival = self._scene.history, status.arrival
        span = self._scene.open_span(self._scene.start_border(arrival, goal.stamp_s))
        self._seen[goal.goal_id] += 1
        span.goal_ids, span.action = [goal.goal_id], status.action
        span.identity = f"{goal.goal_id} {goal.stamp_s:.3f} {self._seen[goal.goal_id]}"
        track = history.odometry.between(history.look_back(arrival), arrival + SETTLE)
        if len(track) and track.elapsed_s[0] == 0 and len(self._seen) == 1:
            age_s = track.stamps_s[0] - goal.stamp_s
            if goal.stamp_s and 1.0 < age_s < 24 * 3600:
                span.flags.add(Flag.start_missed)

        rivals, seen = [], set(listed)
        for later in history.statuses.between(arrival + 1, arrival + SETTLE):
            fresh = {g.goal_id for g in later.active} - seen
            rivals += [later.arrival] * len(fresh)
            seen |= fresh
        self._book.claim(span, arrival, rivals)
        return _Attempt(goal.goal_id, arrival, span)

    def _drop_refused(self, status: Status, codes: dict[str, int]) -> None:
        for attempt in list(self._waiting):
            code = codes.get(attempt.goal_id)
            if attempt.span.action != status.action or code in ACTIVE:
                continue
            self._waiting.remove(attempt)
            if code == 4:
                # It was executed, so the goal that seemed to be running was long gone.
                if self.current:
                    self.current.flags.add(Flag.server_lost)
                    self._cut_short(self.current, attempt.span.start, "interrupted")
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

        if span.end:
            if successor and overlapped and self._continues(span, successor.span, status.arrival):
                successor.span = span
        elif verdict is None:
            span.flags.add(Flag.server_lost)
            self._cut_short(span, successor.span.start if successor else now, "interrupted")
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
            successor.inherited_end = (
                float(plans[-1].points[-1, 0]),
                float(plans[-1].points[-1, 1]),
            )
        if not overlapped:
            span.flags.add(Flag.preemption_inferred)
        follower = successor if overlapped else None
        self._close(span, end, "preempted", nav2_status="aborted", successor=follower)

    def _on_reset(self, arrival: int) -> None:
        elapsed_at = self._scene.history.odometry.elapsed_at

        def just_before(event: int) -> bool:
            near = event >= self._scene.history.look_back(arrival)
            return near and elapsed_at(arrival) - elapsed_at(event) <= _AT_ONCE_S

        self._waiting = []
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
            if span:
                span.flags.add(Flag.server_lost)
            self.finish(command.arrival)
        elif span and command.name == "end_episode":
            self._close(span, now, "stopped")
        elif span and command.name == "timeout" and command.goal_id in (None, *span.goal_ids):
            self._close(span, now, "timeout")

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
        self._book.claim_by_id(span, end.arrival)
        self._ended.append((span, successor))

    def _hand_over(self, until: int) -> list[Span]:
        done = []
        while self._ended:
            span, successor = self._ended[0]
            continues = self._continues(span, successor, until) if successor else False
            if continues is None:
                break
            del self._ended[0]
            if successor and continues:
                successor.start, successor.identity = span.start, span.identity
                successor.goals, successor.inherited_end = span.goals, span.inherited_end
                successor.labels, successor.grid = span.labels, span.grid
                successor.goal_ids[:0] = span.goal_ids
                successor.flags |= span.flags
            else:
                done.append(span)
        return done

    def _continues(self, span: Span, successor: Span, until: int) -> bool | None:
        """Whether a preempting goal is the running one again; None while it is too soon to say."""
        if span.action != successor.action or _is_trial(successor):
            return False
        history, border = self._scene.history, successor.start.arrival
        if span.goals and successor.goals:
            since = border if span.end_reason != "preempted" else span.start.arrival
            locator = self._scene.locator(since, border)
            one, other = (find_target(each, [], locator, history) for each in (span, successor))
            if one.poses and other.poses:
                return same_poses(one.poses, other.poses)
            return any(
                (goal.frame, goal.poses) == (again.frame, again.poses)
                for goal in span.goals.values()
                for again in successor.goals.values()
            )
        if successor.inherited_end is None:
            return False
        elapsed_at = history.odometry.elapsed_at
        chain_end = next((s.end.arrival for s, after in self._ended if s.end and not after), NEVER)
        for plan in history.plans.between(border, min(until, chain_end)):
            if _REPLAN_S <= elapsed_at(plan.arrival) - elapsed_at(border) <= _EVIDENCE_S:
                return apart_m(tuple(plan.points[-1]), successor.inherited_end) <= SAME_GOAL_M
        settled = chain_end < NEVER or elapsed_at(until) - elapsed_at(border) > _EVIDENCE_S
        return False if settled else None


def _is_trial(span: Span) -> bool:
    """The trial runner names its goals, and each is an attempt of its own."""
    return "topic" in span.goals and span.goals["topic"].goal_id is not None
