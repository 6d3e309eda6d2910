"""A stretch of the history that is one episode."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episode import EndReason
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.history import SETTLE, History
from navmetrics_ros.scoring.locator import Locator
from navmetrics_ros.scoring.observations import Action, Goal, Pose
from navmetrics_ros.scoring.odometry import Track
from navmetrics_ros.scoring.series import SECOND
from navmetrics_ros.settings import Settings

_FRESH = SECOND // 2
_USABLE_STAMP_S = 0.6


@dataclass(frozen=True)
class Border:
    """One end of an episode."""

    arrival: int
    """Events are assigned by this."""
    pose: int
    """Poses are assigned by this: the arrival of the pose on the border, where there is one."""


@dataclass
class Span:
    """An episode while it runs, and until it has been measured."""

    start: Border
    labels: Mapping[str, str]
    grid: Grid | None
    goals: dict[str, Goal] = field(default_factory=dict)
    """The goal as each source told it."""
    goal_ids: list[str] = field(default_factory=list)
    """Its own, then those of the preempting goals that continued it."""
    action: Action = "navigate_to_pose"
    identity: str = ""
    """What makes it this episode and no other, in any replay."""
    accepted_s: float = 0.0
    """When Nav2 accepted the goal, on a clock that may not be the odometry's."""
    joined: bool = False
    """It was listed as the data began, so it may have been running already."""
    inherited_end: Pose | None = None
    """Where the plan of the goal that it preempted led."""
    flags: set[Flag] = field(default_factory=set)
    end: Border | None = None
    end_reason: EndReason = "interrupted"
    nav2_status: str | None = None
    rest_s: float = 0.0
    """The final rest, which is no part of the duration."""
    ended_by_goal: bool = False


@dataclass
class Scene:
    """What is known at the moment that the evaluator has reached."""

    settings: Settings
    history: History
    labels: Mapping[str, str]
    grid: Grid | None
    map_frame: str

    def open_span(self, start: Border) -> Span:
        """A span with the labels and the map of this moment."""
        return Span(start, self.labels, self.grid)

    def locator(self, start: int, arrival: int) -> Locator:
        """Poses from `start` until just after `arrival`."""
        return Locator(self.history, self.settings, self.map_frame, start, arrival + SETTLE)

    def start_border(self, arrival: int, stamp_s: float = 0.0) -> Border:
        """At the event's stamp if that is on the odometry's clock, else at the newest pose.

        With no recent pose, the span begins with the next one.
        """
        since = self.history.look_back(arrival)
        for reset in self.history.resets.between(since, arrival):
            since = reset.arrival
        track = self.history.odometry.between(since, arrival + SETTLE)
        if not len(track) or track.arrivals[0] > arrival:
            return Border(arrival, arrival)
        row = int(track.index_at(arrival))
        periods = np.diff(track.arrivals[max(0, row - 3) : row + 1])
        if arrival - track.arrivals[row] > max(_FRESH, 2 * periods.max(initial=0)):
            return Border(arrival, arrival)
        if stamp_s and abs(stamp_s - track.stamps_s[row]) <= _USABLE_STAMP_S:
            wanted_s = track.elapsed_s[row] + stamp_s - track.stamps_s[row]
            nearest = int(np.abs(track.elapsed_s - wanted_s).argmin())
            pose = int(track.arrivals[nearest])
            return Border(pose if nearest < row else arrival, pose)
        return Border(arrival, int(track.arrivals[row]))

    def deadline(self, span: Span, until: int) -> Border | None:
        """Where the span reached the timeout, if it did by then."""
        return self.deadline_on(self.history.odometry.between(span.start.pose, until))

    def deadline_on(self, track: Track) -> Border | None:
        """Where a track reaches the timeout, if it does."""
        if not len(track):
            return None
        limit_s = track.elapsed_s[0] + self.settings.timeout
        if track.elapsed_s[-1] < limit_s - 1e-6:
            return None
        reached = track.elapsed_s.searchsorted(limit_s - 1e-6)
        within = reached if track.elapsed_s[reached] <= limit_s + 1e-6 else reached - 1
        return Border(int(track.arrivals[reached]), int(track.arrivals[within]))
