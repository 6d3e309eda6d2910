"""What feedback, the log and the robot's own motion say about when an episode ended."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from navmetrics_ros.scoring.episodes.borders import Border, at_its_stamp
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.goals import error_m, find_target, own_plans
from navmetrics_ros.scoring.episodes.logged_status import ENDINGS
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.history import SETTLE, History

_FEEDBACK_SILENCE_S = 5.0
_FEEDBACK_STREAM = 20
_STRANDED_S = 4.0
_STRANDED_M = 0.15
_STRANDED_RAD = 1.0


def last_sign_of_life(history: History, span: Span, end: Border) -> Border | None:
    """Where a steady stream of feedback stopped, if poses went on for long after that."""
    if span.goal_ids and (feedback := history.feedback.get(span.goal_ids[-1])):
        arrivals, _ = feedback.between(span.start.arrival, end.arrival)
        if len(arrivals) >= _FEEDBACK_STREAM:
            last = int(arrivals[-1])
            if history.clock.heard_s(last, end.pose) > _FEEDBACK_SILENCE_S:
                return Border(last, last)
    return None


def as_logged(history: History, span: Span, end: Border) -> Border:
    """The end, with the stamp of the first verdict that was logged after the goal."""
    lines = history.remarks.between(span.start.arrival - SETTLE, end.arrival + SETTLE)
    stamps_s = (line.stamp_s for line in lines if line.what in ENDINGS)
    stamp_s = next((each for each in stamps_s if each > span.accepted_s), 0.0)
    return at_its_stamp(history, replace(end, stamp_s=stamp_s))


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
