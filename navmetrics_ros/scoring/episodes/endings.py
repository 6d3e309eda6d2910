"""What feedback, the log and the robot's own motion say about when an episode ended."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from navmetrics_ros.scoring.episodes.borders import USABLE_STAMP_S, Border, at_its_stamp
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.goals import error_m, find_target, own_plans
from navmetrics_ros.scoring.episodes.logged_status import ENDINGS
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.observations import GoalState, Status
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.history import SETTLE, History

_FEEDBACK_SILENCE_S = 5.0
_FEEDBACK_STREAM = 20
_CANCELING = 3
_STRANDED_S = 4.0
_STRANDED_M = 0.15
_STRANDED_RAD = 1.0


def last_sign_of_life(history: History, span: Span, end: Border) -> Border | None:
    """Where a steady stream of feedback stopped, if poses went on for long after that."""
    last = _last_feedback(history, span, end)
    if last is None or history.clock.heard_s(last, end.pose) <= _FEEDBACK_SILENCE_S:
        return None
    return in_a_dropout(history, span, end, since=last) or Border(last, last)


def in_a_dropout(history: History, span: Span, heard: Border, *, since: int) -> Border | None:
    """When a goal may have ended, if its own verdict was lost and so were poses.

    It was listed as running at `since`.
    """
    last = _last_feedback(history, span, heard)
    track = history.clock.between(max(since, last or since), heard.arrival + SETTLE, previous=True)
    gaps = [row for row in track.gaps.tolist() if track.arrivals[row - 1] < heard.arrival]
    if not gaps:
        return None
    if last is None:
        return replace(heard, after=int(track.arrivals[gaps[0] - 1]))
    if track.arrivals[gaps[0] - 1] > last + SETTLE:  # Feedback had stopped by itself.
        return None
    latest = min(int(track.arrivals[gaps[0]]), heard.arrival)
    return Border(latest, latest, after=last)


def was_running_before(history: History, goal: GoalState, status: Status) -> bool:
    """Whether the array that announced this goal was lost."""
    if goal.status == _CANCELING or any(
        each.stamp_s > goal.stamp_s + USABLE_STAMP_S for each in status.active
    ):
        return True
    feedback, since = history.feedback.get(goal.goal_id), history.look_back(status.arrival)
    return bool(feedback and len(feedback.between(since, status.arrival - SETTLE)[0]))


def as_logged(history: History, span: Span, end: Border) -> Border:
    """The end, with the stamp of the first verdict that was logged after the goal."""
    lines = history.remarks.between(span.start.arrival - SETTLE, end.arrival + SETTLE)
    stamps_s = (line.stamp_s for line in lines if line.what in ENDINGS)
    stamp_s = next((each for each in stamps_s if each > span.accepted_s), 0.0)
    if end.after is not None:  # Its own line may be lost too, and this one a later goal's.
        listed = history.statuses.between(end.after, end.arrival + SETTLE)
        if any(span.accepted_s < g.stamp_s < stamp_s for each in listed for g in each.goals):
            stamp_s = 0.0
    return at_its_stamp(history, replace(end, stamp_s=stamp_s))


def _last_feedback(history: History, span: Span, end: Border) -> int | None:
    """Its arrival, if there was a steady stream."""
    if not span.goal_ids or not (feedback := history.feedback.get(span.goal_ids[-1])):
        return None
    arrivals, _ = feedback.between(span.start.arrival, end.arrival)
    return int(arrivals[-1]) if len(arrivals) >= _FEEDBACK_STREAM else None


def has_arrived(conditions: Conditions, span: Span, arrival: int) -> bool:
    """Whether the robot is within the radius by then."""
    history, locator = conditions.history, conditions.locator(span.start.arrival, arrival)
    plans = own_plans(history.plans.between(span.start.arrival, arrival)[-3:], locator)
    so_far = replace(span, end=Border(arrival, arrival))
    target = find_target(so_far, plans[-1:], locator, history)
    poses = locator.best(np.array([locator.window.time_at(arrival)]))
    if poses is None or not target.poses:
        return False
    return error_m(poses[0].tolist(), target) < conditions.settings.success_radius


def is_stranded(history: History, span: Span, arrival: int) -> bool:
    """Whether the robot has got nowhere of late, though it may be rocking or pushing."""
    track = history.clock.between(span.start.pose, arrival)
    if not len(track) or np.ptp(track.elapsed_s) < _STRANDED_S:
        return False
    poses = track.poses[track.elapsed_s >= track.elapsed_s[-1] - _STRANDED_S]
    turned_rad = np.ptp(np.unwrap(rigid.yaws(poses)))
    return bool(np.ptp(poses[:, :2], axis=0).max() < _STRANDED_M and turned_rad < _STRANDED_RAD)
