"""Episodes delimited by goals and rests, where no navigator speaks."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace

from navmetrics_ros.core.episode import EndReason, Pose
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.borders import Border, deadline, start_border
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.endings import has_arrived, is_stranded
from navmetrics_ros.scoring.episodes.goals import (
    PLAN_REACH_M,
    apart_m,
    goal_of_plan,
    own_plans,
    place,
    same_poses,
)
from navmetrics_ros.scoring.episodes.rest import RestWatch
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.observations import Command, Goal, Plan, Remark
from navmetrics_ros.scoring.tracking.clock import ClockReset
from navmetrics_ros.scoring.tracking.history import SETTLE
from navmetrics_ros.scoring.tracking.teleports import Teleport, teleports
from navmetrics_ros.scoring.tracking.travel import measure_travel

_ARRIVED_REST_S = 2.0
_BRIEF_REST_S = 0.5
_ECHO_S = 1.0
"""Sources that speak within this time of one another speak of one goal."""
_PAUSE_S = 5.0
_MOVED_AWAY_M = 0.5
_HINDSIGHT_S = 2.5
"""By then the motion after a step has shown whether it was a jump."""


@dataclass
class _Request:
    """The latest goal, which may be repeated for as long as its sender likes."""

    goal: Goal
    placed: tuple[Pose, ...]
    heard_s: float
    period_s: float = 0.0
    left_at: Pose | None = None
    """Where the robot stood at the last repeat, or when the episode ended."""


class GoalEpisodes:
    """Opens an episode at each new goal, and closes it when the robot has come to rest."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions, self._history = conditions, conditions.history
        self.current: Span | None = None
        """The episode that is running."""
        self._watch = RestWatch(conditions.history.clock, 0)
        self._request: _Request | None = None
        self._checked_rest_s = 0.0
        self._last_goal = self._searched = 0
        self._searched_s = 0.0
        """When the goal was last repeated, and when teleports were last looked for."""
        self._nav2_logs_goals = False
        self._ended: list[Span] = []

    def spans(self) -> list[Span]:
        """Every span that has not been handed over."""
        return [*self._ended, *([self.current] if self.current else [])]

    def advance(self, until: int) -> list[Span]:
        """Apply rests and the timeout, and hand over the episodes that are complete by then."""
        while span := self.current:
            limit = deadline(self._history, span.start, self._conditions.settings.timeout, until)
            steps = self._watch.steps(limit.pose if limit else until)
            rest = next((at for at in steps if self._has_stopped(span, at)), None)
            end = limit if rest is None else Border(rest, rest)
            if end is None:
                break
            if not self._split(end.arrival):
                self._close(end, "timeout" if rest is None else "stopped")
        done, self._ended = self._ended, []
        return done

    def handle(self, event: object) -> None:
        """Take the next event."""
        given = self._request is not None and self._request.goal.source == "given"
        if isinstance(event, Goal) and not given and event.source != "goal_update":
            self._on_goal(event)
        elif isinstance(event, Plan) and not given and not self._nav2_logs_goals:
            self._on_plan(event)
        elif isinstance(event, ClockReset):
            self._split_all(event.arrival - 1)
            self._on_reset(event.arrival)
        elif isinstance(event, Command) and event.name in ("end_episode", "timeout"):
            self._split_all(event.arrival)
            reason: EndReason = "stopped" if event.name == "end_episode" else "timeout"
            self._close(Border(event.arrival, event.arrival), reason)

    def finish(self, arrival: int) -> None:
        """The data has ended. A robot that was still under way has no outcome."""
        self._split_all(arrival)
        if not (span := self.current):
            return
        is_given, rest_s = "given" in span.goals, self._watch.rest_s
        stopped = rest_s >= _ARRIVED_REST_S or is_stranded(self._history, span, arrival)
        if rest_s >= _BRIEF_REST_S:
            stopped = stopped or is_given or has_arrived(self._conditions, span, arrival)
        if not stopped and not is_given:
            self.current = span.flagged(Flag.cut_off)
        # The goal that is given spans the poses, whatever else goes on after them.
        newest = self._history.clock.between(arrival, arrival, previous=True)
        last = int(newest.arrivals.max(initial=0))
        self._close(Border(arrival, last), "stopped" if stopped else "interrupted")

    def give_way(self, event: object, arrival: int) -> None:
        """A navigator has spoken. A goal that has only just come is now in its hands."""
        span, history = self.current, self._history
        if span and isinstance(event, Remark):
            # The recording began too late for the line that gave the goal.
            if "plan" in span.goals and history.is_beginning(span.start.arrival):
                span = span.flagged(Flag.start_missed)
            verdict: EndReason = "aborted" if event.what == "failed" else event.what  # type: ignore[assignment]
            self._ended.append(
                span.ended(Border(arrival, arrival, event.stamp_s), verdict, verdict)
            )
            self.current = None
        elif span and history.clock.heard_s(span.start.arrival, arrival) <= _PAUSE_S:
            self.current = None
        else:
            self._close_for_next(Border(arrival, arrival))

    def _on_plan(self, plan: Plan) -> None:
        if self.current and "plan" not in self.current.goals:
            return
        is_announced = self._history.goals.between(plan.arrival, plan.arrival + SETTLE)
        if not is_announced and own_plans(
            [plan], self._conditions.locator(plan.arrival, plan.arrival)
        ):
            self._on_goal(goal_of_plan(plan))

    def _on_goal(self, goal: Goal) -> None:
        history = self._history
        now_s = history.clock.elapsed_at(goal.arrival)
        self._nav2_logs_goals |= goal.source == "rosout"
        request, span = self._request, self.current
        if request and span and request.goal.any_of and not (goal.any_of or goal.goal_id):
            return  # A robot that searches sets itself goals on the way.
        if request and span and goal.source not in (request.goal.source, "plan"):
            started_s = history.clock.elapsed_at(span.start.arrival)
            if now_s - started_s <= _ECHO_S and goal.source not in span.goals:
                self.current = span.told(goal)
                return
        if request and self._is_repeat(goal, request):
            gap_s, request.heard_s = now_s - request.heard_s, now_s
            resumed = gap_s > max(_PAUSE_S, 3 * request.period_s)
            if goal.source == request.goal.source:
                request.period_s = gap_s
            self._last_goal = goal.arrival
            if span:
                self._split(goal.arrival, is_final=False)
            if span or not self._is_new_attempt(goal, request, resumed=resumed):
                return
        start = start_border(self._history, goal.arrival)
        self._split_all(goal.arrival)
        self._close_for_next(start)
        self._open(goal, start)

    def _close_for_next(self, end: Border, moving: EndReason = "preempted") -> None:
        self._close(end, "stopped" if self._watch.rest_s >= _BRIEF_REST_S else moving)

    def _split_all(self, arrival: int) -> None:
        while self._split(arrival):
            self._ended = self.advance(arrival - 1)

    def _split(self, arrival: int, *, is_final: bool = True) -> bool:
        """End the episode at the last pose before a teleport, if there was one by then.

        Any goal that has come since, which can only be the same one, starts the next.
        """
        span, request, history = self.current, self._request, self._history
        teleport = self._teleport(span, arrival, is_final) if span else None
        if teleport is None or span is None or request is None:
            return False
        self._watch = RestWatch(history.clock, span.start.pose)
        deque(self._watch.steps(teleport.before), maxlen=0)
        self._close_for_next(Border(teleport.before, teleport.before), "interrupted")
        self._request = None
        for goal in history.goals.between(span.start.arrival + SETTLE, self._last_goal):
            if (
                history.clock.elapsed_at(goal.arrival) >= teleport.after_s - _BRIEF_REST_S
                and goal.source == request.goal.source
            ):
                start = max(goal.arrival, teleport.arrival)
                self._open(goal, Border(start, start))
                assert self._request is not None
                self._request.heard_s, self._request.period_s = request.heard_s, request.period_s
                break
        return True

    def _teleport(self, span: Span, arrival: int, is_final: bool) -> Teleport | None:
        elapsed_at = self._history.clock.elapsed_at
        start_s, now_s = elapsed_at(span.start.pose), elapsed_at(arrival)
        if "given" in span.goals or not (is_final or now_s - self._searched_s > _HINDSIGHT_S):
            return None
        # A repeated goal must not cost a search of the whole episode each time.
        since = span.start.arrival if is_final else max(span.start.arrival, self._searched)
        self._searched, self._searched_s = arrival, now_s
        found = teleports(
            self._conditions.locator(since, arrival), start_s, now_s - _HINDSIGHT_S * (not is_final)
        )
        return next((each for each in found if not each.opens(start_s)), None)

    def _is_repeat(self, goal: Goal, request: _Request) -> bool:
        known = request.goal
        if goal.goal_id and known.goal_id:
            return goal.goal_id == known.goal_id
        if goal.any_of or known.any_of:
            return (goal.frame, goal.any_of) == (known.frame, known.any_of)
        if goal.source == "plan":
            poses = known.poses if goal.frame == known.frame else request.placed
            return bool(poses) and apart_m(goal.poses[-1], poses[-1]) <= PLAN_REACH_M
        as_told = goal.frame in ("", known.frame) and same_poses(goal.poses[-1:], known.poses[-1:])
        if as_told and goal.frame in (
            "",
            self._conditions.map_frame,
            self._conditions.settings.odom_frame,
        ):
            return True
        placed = self._placed(goal)
        return same_poses(placed, request.placed) if placed and request.placed else as_told

    def _is_new_attempt(self, goal: Goal, request: _Request, *, resumed: bool) -> bool:
        """After its episode, the same goal starts another if the robot has somewhere to go, and
        was either put elsewhere or is being asked afresh."""
        before, here = request.left_at, self._position(goal.arrival)
        request.left_at = here
        if here is None or not request.placed:
            return resumed
        away_m = min(apart_m(here, each) for each in request.placed)
        if away_m < self._conditions.settings.success_radius:
            return False
        if resumed or before is None or apart_m(here, before) <= _MOVED_AWAY_M:
            return resumed
        locator = self._conditions.locator(goal.arrival, goal.arrival)
        now_s = locator.window.time_at(goal.arrival)
        since_s = now_s - min(request.period_s, _PAUSE_S)
        own = locator.odometry.track()
        lately = own.cut(since_s, now_s) if own else None
        driven_m = measure_travel(lately.elapsed_s, lately.poses).length_m if lately else 0.0
        return apart_m(here, before) > _MOVED_AWAY_M + driven_m

    def _open(self, goal: Goal, start: Border) -> None:
        span = self._conditions.open_span(start).told(goal)
        self.current = replace(span, identity=str(start.arrival))
        heard_s = self._history.clock.elapsed_at(start.arrival)
        self._request = _Request(goal, self._placed(goal), heard_s)
        self._watch = RestWatch(self._history.clock, start.pose)
        self._checked_rest_s = 0.0

    def _on_reset(self, arrival: int) -> None:
        span, request, elapsed_at = self.current, self._request, self._history.clock.elapsed_at
        self._request = None
        if span and request:
            if elapsed_at(arrival) - elapsed_at(span.start.arrival) <= _BRIEF_REST_S:
                self._open(request.goal, Border(arrival, arrival))
                return
            self.current = span.flagged(Flag.clock_jump)
            self._close(Border(arrival - 1, arrival - 1), "interrupted")
        if request and request.goal.source == "given":
            self._open(replace(request.goal, arrival=arrival), Border(arrival, arrival))
        elif request and elapsed_at(arrival) - request.heard_s <= _BRIEF_REST_S:
            self._open(request.goal, Border(arrival, arrival))

    def _has_stopped(self, span: Span, arrival: int) -> bool:
        rest_s = self._watch.rest_s + 1e-6
        if "given" in span.goals:
            return False
        if rest_s >= self._conditions.settings.rest_timeout:
            return True
        # Localisation may still move a robot at rest into the radius, so look once a second.
        if rest_s < _ARRIVED_REST_S or self._checked_rest_s <= rest_s < self._checked_rest_s + 1:
            self._checked_rest_s *= rest_s >= _ARRIVED_REST_S
            return False
        self._checked_rest_s = rest_s
        return has_arrived(self._conditions, span, arrival)

    def _position(self, arrival: int) -> Pose | None:
        return self._conditions.locator(arrival, arrival).position(arrival)

    def _placed(self, goal: Goal) -> tuple[Pose, ...]:
        locator = self._conditions.locator(goal.arrival, goal.arrival)
        ends = [(x, y, None) for x, y, _ in goal.any_of] or goal.poses[-1:]
        frame = goal.frame or locator.frame
        return tuple(filter(None, (place(end, frame, goal.arrival, locator) for end in ends)))

    def _close(self, end: Border, reason: EndReason) -> None:
        span, self.current = self.current, None
        if span is None:
            return
        if self._request:
            self._request.left_at = self._position(end.pose)
        rest_s = self._watch.rest_s if reason != "timeout" else 0.0
        self._ended.append(replace(span.ended(end, reason), rest_s=rest_s))
