"""The recent past of every stream.

It is read only in fixed stretches: from `look_back` of an event to at most `SETTLE` after an event,
or after the next pose. What has arrived or been dropped outside that stretch changes nothing, so
results do not depend on how the stream was cut into batches.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from navmetrics_ros.core.arrays import Floats, Ints, merge
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.observations import (
    Available,
    Complaint,
    Event,
    Feedback,
    Goal,
    MapUpdate,
    Plan,
    Poses,
    Readings,
    Recovery,
    Remark,
    Signal,
    Status,
)
from navmetrics_ros.scoring.tracking.clock import Clock, ClockReset
from navmetrics_ros.scoring.tracking.frame_names import base_names, clock_rank, is_base
from navmetrics_ros.scoring.tracking.handover import Columns, Rank
from navmetrics_ros.scoring.tracking.plan_log import PlanLog
from navmetrics_ros.scoring.tracking.scan_log import ScanLog
from navmetrics_ros.scoring.tracking.series import NEVER, SECOND, EventLog, Series

SETTLE = SECOND // 2
"""How long the evaluator waits after an event for related messages on other topics."""
PATIENCE = 10 * SECOND
"""How long it waits for the next pose when an episode has ended in a silence."""

_BEGINNING_S = 5.0
_LOOK_BACK = 10 * SECOND
_LOOK_BACK_ELAPSED_S = 30.0
"""Bounds the memory of a fast replay."""


class History:
    """Logs by arrival."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.clock = Clock()
        self.resets: EventLog[ClockReset] = EventLog()
        self.statuses: EventLog[Status] = EventLog()
        self.goals: EventLog[Goal] = EventLog()
        self.remarks: EventLog[Remark] = EventLog()
        self.recoveries: EventLog[Recovery] = EventLog()
        self.complaints: EventLog[Complaint] = EventLog()
        self.readings: dict[tuple[str, str], Series] = {}
        """By what they are of, and topic."""
        self.plans = PlanLog()
        self.scans = ScanLog()
        self.signals: dict[tuple[str, str], EventLog[Signal]] = defaultdict(EventLog)
        self.feedback: dict[str, Series] = {}
        self.poses: dict[tuple[str, str], dict[tuple[str, str], Series]] = defaultdict(dict)
        """Stamp and pose, by stream and odometry topic or TF's child, then by the two frames.

        An `amcl_pose` row goes on with the clock's pose at that moment.
        """
        named = (settings.map_frame or "map", settings.ground_truth_frame, *base_names(settings))
        self.frames_in_use = set(named)
        """Those that the settings name, or that any message other than TF's was given in."""
        self._available: dict[str, int] = {}

    def add_poses(self, runs: Sequence[Poses]) -> list[ClockReset]:
        """Log all the poses of a batch, and report the clock resets among them."""
        ticks: dict[Rank, list[Columns]] = defaultdict(list)
        for run in runs:
            if (rank := clock_rank(run, self._settings)) is not None:
                ticks[rank].append((run.arrivals, run.stamps_s, run.values))
        resets = self.clock.add({rank: merge(parts) for rank, parts in ticks.items()})  # type: ignore[misc]
        for reset in resets:
            self.resets.append(reset)
        for run in sorted(runs, key=lambda run: run.arrivals[0]):
            names = {"odom": run.topic, "tf": run.child, "tf_static": run.child}
            columns = [run.stamps_s, run.values]
            if run.stream == "amcl_pose":
                columns.append(self.clock.poses_when(run.arrivals, run.stamps_s))
            by_frames = self.poses[run.stream, names.get(run.stream, "")]
            if (run.frame, run.child) not in by_frames:
                if run.stream not in ("tf", "tf_static") or is_base(run.child):
                    self.frames_in_use |= {run.frame, run.child}
                by_frames[run.frame, run.child] = Series(7 * len(columns) - 6)
            by_frames[run.frame, run.child].append(run.arrivals, *columns)
        return resets

    def add_feedback(self, feedback: Feedback) -> None:
        """Log a run of feedback."""
        if feedback.goal_id not in self.feedback:
            self.feedback[feedback.goal_id] = Series(1)
        self.feedback[feedback.goal_id].append(feedback.arrivals, feedback.recoveries)

    def add_readings(self, runs: Sequence[Readings]) -> None:
        """Log all the readings of a batch."""
        for key in {(run.what, run.topic) for run in runs}:
            own = [(run.arrivals, run.values) for run in runs if (run.what, run.topic) == key]
            arrivals, values = merge(own)
            self.readings.setdefault(key, Series(values.shape[1])).append(arrivals, values)

    def readings_between(self, what: str, first: int, last: int) -> tuple[Ints, Floats] | None:
        """The arrivals and values in [first, last], if exactly one topic has any."""
        logs = (series for (kind, _), series in self.readings.items() if kind == what)
        found = [rows for series in logs if len((rows := series.between(first, last))[0])]
        return found[0] if len(found) == 1 else None

    def add_event(self, event: Event) -> None:
        """Log the newest event, if it is of a kind that is asked about later."""
        if isinstance(event, Goal | Plan | MapUpdate):
            self.frames_in_use.add(event.frame)
        if isinstance(event, Status) or (isinstance(event, Goal) and event.source == "rosout"):
            self.plans.mark_new_goal()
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
        elif isinstance(event, Remark):
            self.remarks.append(event)
        elif isinstance(event, Recovery):
            self.recoveries.append(event)
        elif isinstance(event, Available):
            self._available.setdefault(event.what, event.arrival)

    def has(self, what: str, arrival: int) -> bool:
        """Whether such a sensor or channel was known by then."""
        return self._available.get(what, NEVER + 1) <= arrival

    def is_beginning(self, arrival: int) -> bool:
        """Whether the data had only just begun by then."""
        return self.clock.elapsed_at(arrival) < _BEGINNING_S

    def look_back(self, arrival: int) -> int:
        """The earliest arrival that may bear on an event."""
        track = self.clock.between(arrival - _LOOK_BACK, arrival)
        if len(track) and track.elapsed_s[-1] - track.elapsed_s[0] > _LOOK_BACK_ELAPSED_S:
            row = track.elapsed_s.searchsorted(track.elapsed_s[-1] - _LOOK_BACK_ELAPSED_S) - 1
            return int(track.arrivals[row])
        return arrival - _LOOK_BACK

    def forget_unused_frames(self, arrival: int) -> None:
        """Of a transform that leads to no frame in use, keep only what a goal may yet need."""
        used, waiting = set(), list(self.frames_in_use)
        while waiting:
            used.add(child := waiting.pop())
            edges = (*self.poses.get(("tf", child), ()), *self.poses.get(("tf_static", child), ()))
            waiting += (parent for parent, _ in edges if parent not in used)
        for (stream, child), by_frames in self.poses.items():
            if stream == "tf" and child not in used:
                for series in by_frames.values():
                    series.forget_before(arrival - 2 * SETTLE)

    def forget_before(self, arrival: int) -> None:
        """Drop what no question will reach again."""
        poses = [series for by_frames in self.poses.values() for series in by_frames.values()]
        events = (
            self.resets,
            self.statuses,
            self.goals,
            self.plans,
            self.remarks,
            self.recoveries,
            self.complaints,
            self.scans,
            *self.readings.values(),
            *self.signals.values(),
        )
        for log in (self.clock, *events, *poses, *self.feedback.values()):
            log.forget_before(arrival)  # type: ignore[attr-defined]
        self.feedback = {
            goal_id: series
            for goal_id, series in self.feedback.items()
            if series.arrivals[-1] >= arrival
        }
