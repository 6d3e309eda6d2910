"""The recent past of every stream.

Every question put to it names a range of arrivals, from `look_back` of some event to at most
`SETTLE` after one. So no answer depends on how much has already come or has been forgotten, which
is why results do not depend on how the stream was cut into batches.
"""

from __future__ import annotations

from collections import defaultdict

from navmetrics_ros.scoring.observations import (
    Available,
    Event,
    Feedback,
    Goal,
    Plan,
    Poses,
    Signal,
    Status,
)
from navmetrics_ros.scoring.odometry import ClockReset, Odometry
from navmetrics_ros.scoring.series import NEVER, SECOND, EventLog, Series

SETTLE = SECOND // 2
"""How long the evaluator waits after an event for related messages on other topics."""

_LOOK_BACK = 10 * SECOND
_LOOK_BACK_ELAPSED_S = 30.0
"""Bounds the memory of a fast replay."""


class History:
    """Logs by arrival."""

    def __init__(self) -> None:
        self.odometry = Odometry()
        self.resets: EventLog[ClockReset] = EventLog()
        self.statuses: EventLog[Status] = EventLog()
        self.goals: EventLog[Goal] = EventLog()
        self.plans: EventLog[Plan] = EventLog()
        self.signals: dict[tuple[str, str], EventLog[Signal]] = defaultdict(EventLog)
        self.feedback: dict[str, Series] = {}
        self.poses: dict[tuple[str, str], dict[str, Series]] = defaultdict(dict)
        """Stamp and pose, by stream and child frame, then by parent frame.

        An `amcl_pose` row goes on with what odometry read at that moment.
        """
        self._odometry_frames: dict[tuple[str, str], int] = {}
        self._available: dict[str, int] = {}

    def add_poses(self, poses: Poses) -> list[ClockReset]:
        """Log a run of poses, odometry first, and report the clock resets in it."""
        if poses.stream == "odom":
            self._odometry_frames.setdefault((poses.frame, poses.child), int(poses.arrivals[0]))
            resets = self.odometry.add(poses)
            for reset in resets:
                self.resets.append(reset)
            return resets
        child = poses.child if poses.stream in ("tf", "tf_static") else ""
        columns = [poses.stamps_s, poses.values]
        if poses.stream == "amcl_pose":
            columns.append(self.odometry.poses_when(poses.arrivals, poses.stamps_s))
        by_parent = self.poses[poses.stream, child]
        if poses.frame not in by_parent:
            by_parent[poses.frame] = Series(7 * len(columns) - 6)
        by_parent[poses.frame].append(poses.arrivals, *columns)
        return []

    def add_feedback(self, feedback: Feedback) -> None:
        """Log a run of feedback."""
        if feedback.goal_id not in self.feedback:
            self.feedback[feedback.goal_id] = Series(1)
        self.feedback[feedback.goal_id].append(feedback.arrivals, feedback.recoveries)

    def add_event(self, event: Event) -> None:
        """Log the newest event, if it is of a kind that is asked about later."""
        if isinstance(event, Signal):
            self.signals[event.kind, event.sensor].append(event)
            is_monitor = event.kind in ("avoidance", "sensor_fault")
            self._available.setdefault(
                "collision_monitor" if is_monitor else event.kind, event.arrival
            )
        elif isinstance(event, Plan):
            self.plans.append(event)
        elif isinstance(event, Status):
            self.statuses.append(event)
        elif isinstance(event, Goal):
            self.goals.append(event)
        elif isinstance(event, Available):
            self._available.setdefault(event.what, event.arrival)

    def has(self, what: str, arrival: int) -> bool:
        """Whether such a sensor or channel was known by then."""
        return self._available.get(what, NEVER + 1) <= arrival

    def odometry_frames(self, arrival: int) -> tuple[str, str] | None:
        """The frame and child frame that odometry had last introduced by then."""
        seen = [(first, frames) for frames, first in self._odometry_frames.items()]
        return max((each for each in seen if each[0] <= arrival), default=(0, None))[1]

    def look_back(self, arrival: int) -> int:
        """The earliest arrival that may bear on an event."""
        track = self.odometry.between(arrival - _LOOK_BACK, arrival)
        if len(track) and track.elapsed_s[-1] - track.elapsed_s[0] > _LOOK_BACK_ELAPSED_S:
            row = track.elapsed_s.searchsorted(track.elapsed_s[-1] - _LOOK_BACK_ELAPSED_S) - 1
            return int(track.arrivals[row])
        return arrival - _LOOK_BACK

    def forget_before(self, arrival: int) -> None:
        """Drop what no question will reach again."""
        poses = [series for by_parent in self.poses.values() for series in by_parent.values()]
        events = (self.resets, self.statuses, self.goals, self.plans, *self.signals.values())
        for log in (self.odometry, *events, *poses, *self.feedback.values()):
            log.forget_before(arrival)  # type: ignore[attr-defined]
        self.feedback = {
            goal_id: series
            for goal_id, series in self.feedback.items()
            if series.arrivals[-1] >= arrival
        }
