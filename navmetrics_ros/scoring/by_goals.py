"""Episodes delimited by goals and rests, for policies without Nav2 and bags without status."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.scoring.episode import EndReason
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.goals import (
    PLAN_REACH_M,
    apart_m,
    find_target,
    goal_of_plan,
    same_poses,
)
from navmetrics_ros.scoring.history import SETTLE
from navmetrics_ros.scoring.observations import Command, Goal, Plan, Pose
from navmetrics_ros.scoring.odometry import ClockReset
from navmetrics_ros.scoring.rest import RestWatch
from navmetrics_ros.scoring.span import Border, Scene, Span

_ARRIVED_REST_S = 2.0
_BRIEF_REST_S = 0.5
_ECHO_S = 1.0
"""Sources that speak within this time of one another speak of one goal."""
_PAUSE_S = 5.0
_MOVED_AWAY_M = 0.5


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

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.current: Span | None = None
        """The episode that is running."""
        self._watch = RestWatch(scene.history.odometry, 0)
        self._request: _Request | None = None
        self._checked_rest_s = 0.0
        self._nav2_logs_goals = False
        self._ended: list[Span] = []

    def spans(self) -> list[Span]:
        """Every span that has not been handed over."""
        return [*self._ended, *([self.current] if self.current else [])]

    def advance(self, until: int) -> list[Span]:
        """Apply rests and the timeout, and hand over the episodes that are complete by then."""
        if span := self.current:
            deadline = self._scene.deadline(span, until)
            for arrival in self._watch.steps(deadline.pose if deadline else until):
                if "given" not in span.goals and self._has_stopped(span, arrival):
                    self._close(Border(arrival, arrival), "stopped")
                    break
            if deadline and self.current:
                self._close(deadline, "timeout")
        done, self._ended = self._ended, []
        return done

    def handle(self, event: object) -> None:
        """Take the next event."""
        given = self._request is not None and self._request.goal.source == "given"
        if isinstance(event, Goal) and not given:
            self._on_goal(event)
        elif isinstance(event, Plan) and not given and not self._nav2_logs_goals:
            self._on_plan(event)
        elif isinstance(event, ClockReset):
            self._on_reset(event.arrival)
        elif isinstance(event, Command) and event.name in ("end_episode", "timeout"):
            reason: EndReason = "stopped" if event.name == "end_episode" else "timeout"
            self._close(Border(event.arrival, event.arrival), reason)

    def finish(self, arrival: int) -> None:
        """The data has ended."""
        given = self.current is not None and "given" in self.current.goals
        at_rest = given and self._watch.rest_s >= _BRIEF_REST_S
        self._close(Border(arrival, arrival), "stopped" if at_rest else "interrupted")

    def give_way(self, arrival: int) -> None:
        """Action status has appeared. A goal that has only just come will be listed there."""
        elapsed_at = self._scene.history.odometry.elapsed_at
        if (
            self.current
            and elapsed_at(arrival) - elapsed_at(self.current.start.arrival) <= _PAUSE_S
        ):
            self.current = None
        self.finish(arrival)

    def _on_plan(self, plan: Plan) -> None:
        if self.current and "plan" not in self.current.goals:
            return
        if not self._scene.history.goals.between(plan.arrival, plan.arrival + SETTLE):
            self._on_goal(goal_of_plan(plan))

    def _on_goal(self, goal: Goal) -> None:
        history = self._scene.history
        now_s = history.odometry.elapsed_at(goal.arrival)
        self._nav2_logs_goals |= goal.source == "rosout"
        request, span = self._request, self.current
        if request and span and goal.source not in (request.goal.source, "plan"):
            started_s = history.odometry.elapsed_at(span.start.arrival)
            if now_s - started_s <= _ECHO_S and goal.source not in span.goals:
                span.goals[goal.source] = goal
                return
        if request and self._is_repeat(goal, request):
            gap_s, request.heard_s = now_s - request.heard_s, now_s
            resumed = gap_s > max(_PAUSE_S, 3 * request.period_s)
            if goal.source == request.goal.source:
                request.period_s = gap_s
            if span or not self._is_new_attempt(goal, request, resumed=resumed):
                return
        start = self._scene.start_border(goal.arrival)
        if span:
            span.ended_by_goal = True
            self._close(start, "stopped" if self._watch.rest_s >= _BRIEF_REST_S else "preempted")
        self._open(goal, start)

    def _is_repeat(self, goal: Goal, request: _Request) -> bool:
        known = request.goal
        if goal.goal_id and known.goal_id:
            return goal.goal_id == known.goal_id
        if goal.source == "plan":
            poses = known.poses if goal.frame == known.frame else request.placed
            return bool(poses) and apart_m(goal.poses[-1], poses[-1]) <= PLAN_REACH_M
        as_told = goal.frame in ("", known.frame) and same_poses(goal.poses[-1:], known.poses[-1:])
        frames = self._scene.history.odometry_frames(goal.arrival) or ("",)
        if as_told and goal.frame in ("", self._scene.map_frame, frames[0]):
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
        if apart_m(here, request.placed[-1]) < self._scene.settings.success_radius:
            return False
        reach_m = _MOVED_AWAY_M + (self._scene.settings.max_speed or 2.0) * min(
            request.period_s, _PAUSE_S
        )
        return resumed or (before is not None and apart_m(here, before) > reach_m)

    def _open(self, goal: Goal, start: Border) -> None:
        self.current = span = self._scene.open_span(start)
        span.goals[goal.source], span.identity = goal, str(start.arrival)
        heard_s = self._scene.history.odometry.elapsed_at(start.arrival)
        self._request = _Request(goal, self._placed(goal), heard_s)
        self._watch = RestWatch(self._scene.history.odometry, start.pose)
        self._checked_rest_s = 0.0

    def _on_reset(self, arrival: int) -> None:
        span, request, elapsed_at = (
            self.current,
            self._request,
            self._scene.history.odometry.elapsed_at,
        )
        self._request = None
        if span and request:
            if elapsed_at(arrival) - elapsed_at(span.start.arrival) <= _BRIEF_REST_S:
                self._open(request.goal, Border(arrival, arrival))
                return
            span.flags.add(Flag.clock_jump)
            self._close(Border(arrival - 1, arrival - 1), "interrupted")
        if request and request.goal.source == "given":
            self._open(replace(request.goal, arrival=arrival), Border(arrival, arrival))
        elif request and elapsed_at(arrival) - request.heard_s <= _BRIEF_REST_S:
            self._open(request.goal, Border(arrival, arrival))

    def _has_stopped(self, span: Span, arrival: int) -> bool:
        rest_s, settings = self._watch.rest_s + 1e-6, self._scene.settings
        if rest_s >= settings.rest_timeout:
            return True
        # Localisation may still move a robot at rest into the radius, so look once a second.
        if rest_s < _ARRIVED_REST_S or self._checked_rest_s <= rest_s < self._checked_rest_s + 1:
            self._checked_rest_s *= rest_s >= _ARRIVED_REST_S
            return False
        self._checked_rest_s = rest_s
        history, locator = self._scene.history, self._scene.locator(span.start.arrival, arrival)
        plans = history.plans.between(span.start.arrival, arrival)[-1:]
        target, here = find_target(span, plans, locator, history), self._position(arrival)
        return bool(
            here and target.poses and apart_m(here, target.poses[-1]) < settings.success_radius
        )

    def _position(self, arrival: int) -> Pose | None:
        locator = self._scene.locator(arrival, arrival)
        poses = locator.best(np.array([locator.stamp_at(arrival)]))
        return None if poses is None else (float(poses[0, 0]), float(poses[0, 1]), None)

    def _placed(self, goal: Goal) -> tuple[Pose, ...]:
        locator = self._scene.locator(goal.arrival, goal.arrival)
        placed = locator.place(goal.poses[-1], goal.frame or locator.frame, goal.arrival)
        return (placed,) if placed else ()

    def _close(self, end: Border, reason: EndReason) -> None:
        span, self.current = self.current, None
        if span is None:
            return
        span.end = Border(end.arrival, max(end.pose, span.start.pose))
        span.end_reason = reason
        span.rest_s = self._watch.rest_s if reason != "timeout" else 0.0
        if self._request:
            self._request.left_at = self._position(end.pose)
        self._ended.append(span)
