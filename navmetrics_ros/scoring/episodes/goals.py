"""Which goal an episode was asked to reach."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile

import numpy as np

from navmetrics_ros.core.arrays import Floats, as_complex
from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.observations import Goal, Plan
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.history import History
from navmetrics_ros.scoring.tracking.locator import Locator

SAME_GOAL_M = 0.02
PLAN_REACH_M = 0.75
"""NavFn's tolerance lets a plan end up to 0.71 m from its goal."""

_BEST_FIRST = ("given", "topic", "action", "rosout", "plan")
_CONFLICT_M = 0.05
_PLAN_START_M = 0.5
SAME_LEVEL_M = 1.0
_PROMPT_S = 1.0
"""Nav2 accepts a goal from the topic sooner than this, unless it refused it."""


@dataclass(frozen=True, eq=False)
class Target:
    """An episode's goal in the frame that it is scored in."""

    source: str | None
    poses: tuple[Pose, ...] = ()
    """Empty if the goal is unknown or cannot be placed."""
    complete: bool = True
    flags: frozenset[Flag] = frozenset()
    height_m: float | None = None
    """None if the goal was given without one."""
    any_of: Floats | None = None
    """Goals of which any will do, as in `goals`. `poses` and `height_m` stand for one of them."""

    @property
    def goals(self) -> Floats:
        """One x, y, height row for each goal that will do; a height that was not given is NaN."""
        if self.any_of is not None:
            return self.any_of
        rows = [(*pose[:2], self.height_m) for pose in self.poses[-1:]]
        return np.array(rows, float).reshape(-1, 3)

    def nearest_to(self, position: Sequence[float]) -> Target:
        """With the one of several goals that is nearest to a position x, y, z."""
        if self.any_of is None:
            return self
        x, y, height_m = self.any_of[errors_m(position, self.any_of).argmin()].tolist()
        return replace(
            self, poses=((x, y, None),), height_m=None if math.isnan(height_m) else height_m
        )


def apart_m(one: Sequence[float | None], other: Sequence[float | None]) -> float:
    """The planar distance between two poses."""
    return math.dist(one[:2], other[:2])  # type: ignore[arg-type]


def errors_m(position: Sequence[float], goals: Floats) -> Floats:
    """NE from a position x, y, z to each goal. A known height counts if over a metre off."""
    xs, ys, rises_m = (goals - position[:3]).T
    errors: Floats = np.hypot(np.hypot(xs, ys), np.where(abs(rises_m) > SAME_LEVEL_M, rises_m, 0.0))
    return errors


def error_m(position: Sequence[float], target: Target) -> float:
    """NE from a position x, y, z to the nearest goal."""
    return float(errors_m(position, target.goals).min())


def same_poses(ones: tuple[Pose, ...], others: tuple[Pose, ...]) -> bool:
    """Whether two lists of poses agree to 2 cm."""
    return len(ones) == len(others) and all(
        apart_m(one, other) <= SAME_GOAL_M + 1e-9 for one, other in zip(ones, others, strict=True)
    )


def goal_of_plan(plan: Plan, *, complete: bool = True) -> Goal:
    """The plan's end as a goal."""
    return Goal(plan.arrival, "plan", plan.frame, (plan.end,), complete)


def own_plans(plans: list[Plan], locator: Locator) -> list[Plan]:
    """The plans that start at the robot. Any client's request to the planner is published."""
    belief = locator.believed_track
    if belief is None or not plans or not len(clock := locator.window.clock):
        return plans
    times_s = clock.elapsed_s[clock.index_at(np.array([plan.arrival for plan in plans]))]
    next_s = belief.elapsed_s.take(belief.elapsed_s.searchsorted(times_s + 1e-6), mode="clip")
    # A plan that took long to make starts where the robot was a moment ago.
    around = locator.believed(np.concatenate((times_s - 1.0, times_s, next_s)))
    if around is None:
        return plans
    earlier, poses, later = around.reshape(3, len(plans), -1)
    reach_m = (_PLAN_START_M + np.abs(as_complex(later - earlier))).tolist()
    starts = [
        place((x, y, None), plan.frame or locator.map_frame, plan.arrival, locator)
        for plan in plans
        for x, y in plan.points[:1].tolist()
    ]
    return [
        plan
        for plan, start, pose, most_m in zip(plans, starts, poses.tolist(), reach_m, strict=True)
        if start is None or apart_m(start, pose) <= most_m
    ]


def place(pose: Pose, frame: str, arrival: int, locator: Locator) -> Pose | None:
    """A pose given in any frame at one moment, in the frame of the episode."""
    origin = locator.origin_of(frame, arrival)
    if origin is None or origin is rigid.IDENTITY:
        return None if origin is None else pose
    placed = rigid.compose(origin, rigid.from_planar(pose[0], pose[1], pose[2] or 0.0))
    yaw = None if pose[2] is None else float(rigid.yaws(placed)[0])
    return float(placed[0, 0]), float(placed[0, 1]), yaw


def find_target(span: Span, plans: list[Plan], locator: Locator, history: History) -> Target:
    """The span's goal from its best source, as last moved by goal_update."""
    plans = _past_the_predecessor(span, plans)
    target = _as_sent(span, plans, locator, history)
    if target.any_of is not None:
        return target
    until = span.end.arrival if span.end else span.start.arrival
    updates = [
        goal
        for goal in history.goals.between(span.start.arrival + 1, until)
        if goal.source == "goal_update"
    ]
    # Only a tree with a GoalUpdater heeds them, and then the plans follow.
    for update in reversed(updates):
        moved = _place(update, update.arrival, locator)
        later = [plan for plan in plans if plan.arrival > update.arrival]
        if not moved.poses or (plans and not later):
            continue
        if not later or _is_nearer(_end(later[-1], later[-1].arrival, locator), moved, target):
            poses = (*target.poses[:-1], moved.poses[-1])
            return replace(
                moved, poses=poses, complete=target.complete, flags=frozenset({Flag.goal_moved})
            )
        break
    return target


def _is_nearer(end: Target, moved: Target, target: Target) -> bool:
    if not end.poses or apart_m(end.poses[-1], moved.poses[-1]) > PLAN_REACH_M:
        return False
    if target.source == "plan" or not target.poses:
        return True
    return apart_m(end.poses[-1], moved.poses[-1]) < apart_m(end.poses[-1], target.poses[-1])


def _as_sent(span: Span, plans: list[Plan], locator: Locator, history: History) -> Target:
    """The goal that the span began with, transformed as things stood then."""
    goals, start = dict(span.goals), span.start.pose
    if plans:
        goals["plan"] = goal_of_plan(plans[-1], complete=span.action != "navigate_through_poses")
    if "rosout" in goals:
        goals["rosout"] = _with_frame(goals["rosout"], plans, span, locator)
    targets = [_place(goals[source], start, locator) for source in _BEST_FIRST if source in goals]
    if not targets:
        return Target(None, flags=frozenset({Flag.no_goal}))

    best, flags = targets[0], set(targets[0].flags)
    if goals[best.source or ""].any_of:  # Where the navigator was sent is the robot's own choice.
        return best
    if len(targets) > 1 and _contradicts(best, targets[1], plans, span, locator):
        elapsed_at, told = history.clock.elapsed_at, goals[best.source or ""]
        waited_s = elapsed_at(span.start.arrival) - elapsed_at(told.arrival)
        if span.action and told.goal_id is None and best.source == "topic" and waited_s > _PROMPT_S:
            best, flags = targets[1], set(targets[1].flags)
        else:
            flags.add(Flag.goal_conflict)
    # Nav2's log gives the goal in the map frame even when ours cannot be placed there.
    if not best.poses and (logged := [t for t in targets if t.source == "rosout" and t.poses]):
        confirmed = any(apart_m(logged[0].poses[-1], e.end) <= PLAN_REACH_M for e in plans)
        best, flags = (logged[0], set()) if confirmed else (best, flags)
    return replace(best, flags=frozenset(flags))


def _past_the_predecessor(span: Span, plans: list[Plan]) -> list[Plan]:
    """Until its first replan, a preempting goal is still served with its predecessor's end."""
    inherited = span.inherited_end
    if not inherited:
        return plans
    return list(dropwhile(lambda plan: apart_m(plan.end, inherited) <= SAME_GOAL_M, plans))


def _with_frame(goal: Goal, plans: list[Plan], span: Span, locator: Locator) -> Goal:
    """A log line names no frame. Humble logs the goal's own, which the plans then give away."""
    if not plans:
        return replace(goal, frame=locator.map_frame)
    for frame in (plans[-1].frame, locator.frames.odom, locator.frames.base):
        guess = replace(goal, frame=frame or locator.map_frame)
        reach_m = PLAN_REACH_M if frame == plans[-1].frame else 2 * _CONFLICT_M
        if _is_planned(_place(guess, span.start.pose, locator), plans, span, locator, reach_m):
            return guess
    return replace(goal, frame=plans[-1].frame or locator.map_frame)


def _is_planned(
    target: Target, plans: list[Plan], span: Span, locator: Locator, reach_m: float
) -> bool:
    placed = (_end(plan, span.start.pose, locator).poses for plan in reversed(plans))
    return bool(target.poses) and any(
        poses and apart_m(poses[-1], target.poses[-1]) <= reach_m for poses in placed
    )


def _contradicts(
    best: Target, second: Target, plans: list[Plan], span: Span, locator: Locator
) -> bool:
    if not best.poses or not second.poses:
        return False
    if second.source == "plan":
        return bool(plans) and not _is_planned(best, plans, span, locator, PLAN_REACH_M)
    told, logged = span.goals[best.source or ""], span.goals[second.source or ""]
    return (
        apart_m(best.poses[-1], second.poses[-1]) > _CONFLICT_M
        and apart_m(told.poses[-1], logged.poses[-1]) > _CONFLICT_M
    )


def _end(plan: Plan, arrival: int, locator: Locator) -> Target:
    return _place(goal_of_plan(plan), arrival, locator)


def _place(goal: Goal, arrival: int, locator: Locator) -> Target:
    frame = goal.frame or (locator.frame if goal.source != "plan" else locator.map_frame)
    flags = frozenset({Flag.goal_inferred} if goal.source == "plan" else ())
    origin = locator.origin_of(frame, arrival)
    if origin is None:
        return Target(goal.source, flags=flags | {Flag.goal_frame_unknown})
    if goal.any_of:
        given = np.repeat(rigid.IDENTITY, len(goal.any_of), axis=0)
        given[:, :3] = goal.any_of
        any_of = rigid.compose(origin, given)[:, :3]
        any_of[given[:, 2] == 0, 2] = np.nan
        several = frozenset({Flag.several_goals} if len(any_of) > 1 else ())
        return Target(goal.source, flags=several, any_of=any_of).nearest_to(origin[0].tolist())
    poses = tuple(filter(None, (place(pose, frame, arrival, locator) for pose in goal.poses)))
    height_m = float(origin[0, 2]) + goal.height_m if goal.height_m else None
    return Target(goal.source, poses, goal.complete, flags, height_m)
