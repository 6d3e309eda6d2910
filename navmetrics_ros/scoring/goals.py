"""Which goal an episode was asked to reach."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace
from functools import cache

from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.history import SETTLE, History
from navmetrics_ros.scoring.locator import Locator
from navmetrics_ros.scoring.observations import Goal, Plan, Pose
from navmetrics_ros.scoring.series import NEVER
from navmetrics_ros.scoring.span import Span

SAME_GOAL_M = 0.02
PLAN_REACH_M = 0.75
"""NavFn's tolerance lets a plan end up to 0.71 m from its goal."""

_BEST_FIRST = ("given", "topic", "action", "rosout", "plan")
_CONFLICT_M = 0.05
_WINDOWS_S = {"topic": 5.0, "action": 5.0, "rosout": 2.0}
_PROMPT_S = 1.0
"""Nav2 accepts a goal from the topic sooner than this, unless it refused it."""


@dataclass(frozen=True)
class Target:
    """An episode's goal in the frame that it is scored in."""

    source: str | None
    poses: tuple[Pose, ...] = ()
    """Empty if the goal is unknown or cannot be placed."""
    complete: bool = True
    flags: frozenset[Flag] = frozenset()


def apart_m(one: tuple[float | None, ...], other: tuple[float | None, ...]) -> float:
    """The planar distance between two poses."""
    return math.dist(one[:2], other[:2])  # type: ignore[arg-type]


def same_poses(ones: tuple[Pose, ...], others: tuple[Pose, ...]) -> bool:
    """Whether two lists of poses agree to 2 cm."""
    return len(ones) == len(others) and all(
        apart_m(one, other) <= SAME_GOAL_M + 1e-9 for one, other in zip(ones, others, strict=True)
    )


def goal_of_plan(plan: Plan) -> Goal:
    """The plan's end as a goal."""
    x, y = plan.points[-1].tolist()
    return Goal(plan.arrival, "plan", plan.frame, ((x, y, plan.final_yaw),))


class GoalBook:
    """Hands each announced goal to at most one action goal."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._used_until = dict.fromkeys(_WINDOWS_S, -NEVER)
        self._claimed: deque[int] = deque(maxlen=16)

    def claim(self, span: Span, arrival: int, rivals: list[int]) -> None:
        """Bind the goals that belong to an action goal first listed at `arrival`.

        `rivals` are the arrivals of the action goals that come just after it.
        """
        self._claim_by_id(span, arrival)
        since, elapsed_at = self._history.look_back(arrival), self._history.odometry.elapsed_at
        now_s = elapsed_at(arrival)
        for source, window_s in _WINDOWS_S.items():
            offers = [
                goal
                for goal in self._history.goals.between(
                    max(since, self._used_until[source] + 1), arrival + SETTLE
                )
                if goal.source == source
                and goal.goal_id is None
                and abs(elapsed_at(goal.arrival) - now_s) <= window_s
            ]
            if span.joined and source == "rosout" and not rivals:
                # Old log lines come all at once, and the running goal's is the last.
                offers = offers[-1:]
            if goal := _best_offer(offers[-8:], [arrival, *rivals[:7]]):
                self._used_until[source] = goal.arrival
                self._claimed.append(goal.arrival)
                span.goals.setdefault(source, goal)

    def claim_late(self, span: Span, arrival: int) -> None:
        """At the span's end, bind what came too late for its start, such as a slow tree's log."""
        self._claim_by_id(span, arrival)
        for goal in self._history.goals.between(span.start.arrival + SETTLE, arrival):
            if not span.goals and goal.source == "rosout" and goal.arrival not in self._claimed:
                span.goals["rosout"] = goal
                self._used_until["rosout"] = max(self._used_until["rosout"], goal.arrival)

    def _claim_by_id(self, span: Span, arrival: int) -> None:
        """Bind the goals that name the span's goal id, up to just after `arrival`."""
        since = self._history.look_back(span.start.arrival)
        for goal in self._history.goals.between(since, arrival + SETTLE):
            known = span.goals.get(goal.source)
            if goal.goal_id == span.goal_ids[0] and not (known and known.goal_id):
                span.goals[goal.source] = goal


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


def find_target(span: Span, plans: list[Plan], locator: Locator, history: History) -> Target:
    """The span's goal from its best source, transformed as things stood when it started."""
    goals = dict(span.goals)
    ends = _own_plan_ends(span, plans)
    if ends:
        goals["plan"] = replace(ends[-1], complete=span.action == "navigate_to_pose")
    if "rosout" in goals:
        goals["rosout"] = _with_frame(goals["rosout"], ends, span, locator)
    targets = [_place(goals[source], span, locator) for source in _BEST_FIRST if source in goals]
    if not targets:
        return Target(None, flags=frozenset({Flag.no_goal}))

    best, flags = targets[0], set(targets[0].flags)
    if len(targets) > 1 and _contradicts(best, targets[1], ends, span, locator):
        elapsed_at, told = history.odometry.elapsed_at, goals[best.source or ""]
        waited_s = elapsed_at(span.start.arrival) - elapsed_at(told.arrival)
        if (
            span.goal_ids
            and told.goal_id is None
            and best.source == "topic"
            and waited_s > _PROMPT_S
        ):
            best, flags = targets[1], set(targets[1].flags)
        else:
            flags.add(Flag.goal_conflict)
    # Nav2's log gives the goal in the map frame even when ours cannot be placed there.
    if not best.poses and (logged := [t for t in targets if t.source == "rosout" and t.poses]):
        confirmed = any(apart_m(logged[0].poses[-1], e.poses[-1]) <= PLAN_REACH_M for e in ends)
        best, flags = (logged[0], set()) if confirmed else (best, flags)
    return replace(best, flags=frozenset(flags))


def _own_plan_ends(span: Span, plans: list[Plan]) -> list[Goal]:
    """Until its first replan, a preempting goal is still served with its predecessor's end."""
    ends = [goal_of_plan(plan) for plan in plans]
    while (
        ends
        and span.inherited_end
        and apart_m(ends[0].poses[-1], span.inherited_end) <= SAME_GOAL_M
    ):
        del ends[0]
    return ends


def _with_frame(goal: Goal, ends: list[Goal], span: Span, locator: Locator) -> Goal:
    """A log line names no frame. Humble logs the goal's own, which the plans then give away."""
    if not ends:
        return replace(goal, frame=locator.map_frame)
    for frame in (ends[-1].frame, *locator.likely_goal_frames()):
        guess = replace(goal, frame=frame or locator.map_frame)
        reach_m = PLAN_REACH_M if frame == ends[-1].frame else 2 * _CONFLICT_M
        if _is_planned(_place(guess, span, locator), ends, span, locator, reach_m):
            return guess
    return replace(goal, frame=ends[-1].frame or locator.map_frame)


def _is_planned(
    target: Target, ends: list[Goal], span: Span, locator: Locator, reach_m: float
) -> bool:
    placed = (_place(end, span, locator).poses for end in reversed(ends))
    return bool(target.poses) and any(
        poses and apart_m(poses[-1], target.poses[-1]) <= reach_m for poses in placed
    )


def _contradicts(
    best: Target, second: Target, ends: list[Goal], span: Span, locator: Locator
) -> bool:
    if not best.poses or not second.poses:
        return False
    if second.source == "plan":
        return bool(ends) and not _is_planned(best, ends, span, locator, PLAN_REACH_M)
    told, logged = span.goals[best.source or ""], span.goals[second.source or ""]
    return (
        apart_m(best.poses[-1], second.poses[-1]) > _CONFLICT_M
        and apart_m(told.poses[-1], logged.poses[-1]) > _CONFLICT_M
    )


def _place(goal: Goal, span: Span, locator: Locator) -> Target:
    frame = goal.frame or (locator.frame if goal.source != "plan" else locator.map_frame)
    poses = [locator.place(pose, frame, span.start.pose) for pose in goal.poses]
    flags = {Flag.goal_inferred} if goal.source == "plan" else set()
    if None in poses:
        return Target(goal.source, flags=frozenset({*flags, Flag.goal_frame_unknown}))
    return Target(goal.source, tuple(filter(None, poses)), goal.complete, frozenset(flags))
