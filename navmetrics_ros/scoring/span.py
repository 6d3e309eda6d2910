"""A stretch of the history that is one episode."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.borders import FRESH, USABLE_STAMP_S, Border, moment_of
from navmetrics_ros.scoring.episode import EndReason
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.history import SETTLE, History
from navmetrics_ros.scoring.locator import Locator
from navmetrics_ros.scoring.observations import Action, Goal, Pose
from navmetrics_ros.scoring.series import SECOND
from navmetrics_ros.settings import Settings


@dataclass
class Span:
    """An episode while it runs, and until it has been measured."""

    start: Border
    labels: Mapping[str, str]
    grid: Grid | None
    keepout: Grid | None
    goals: dict[str, Goal] = field(default_factory=dict)
    """The goal as each source told it."""
    goal_ids: list[str] = field(default_factory=list)
    """Its own, then those of the preempting goals that continued it."""
    action: Action | None = None
    """None without a navigator."""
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

    @property
    def known_ids(self) -> list[str]:
        """Its goal ids. If the log delimits it, only the trial runner can have told one."""
        told = [goal.goal_id for goal in self.goals.values() if goal.goal_id]
        return self.goal_ids or (told if self.action else [])


@dataclass
class Scene:
    """What is known at the moment that the evaluator has reached."""

    settings: Settings
    history: History
    labels: Mapping[str, str]
    grid: Grid | None
    map_frame: str
    keepout: Grid | None = None
    radius_m: float | None = None
    max_speed: float | None = None
    """These two are Nav2's word."""

    def open_span(self, start: Border) -> Span:
        """A span with the labels and the map of this moment."""
        return Span(start, self.labels, self.grid, self.keepout)

    def locator(self, start: int, arrival: int) -> Locator:
        """Poses from `start` until just after `arrival`."""
        return Locator(self.history, self.settings, self.map_frame, start, arrival + SETTLE)

    def start_border(self, arrival: int, stamp_s: float = 0.0) -> Border:
        """At the pose that bears the event's stamp, if there is one, else at its arrival."""
        since = self.history.look_back(arrival)
        for reset in self.history.resets.between(since, arrival):
            since = reset.arrival
        track = self.history.clock.between(since, arrival + SETTLE)
        if len(track) and track.arrivals[0] <= arrival and stamp_s:
            row = int(track.index_at(arrival))
            early_s = track.stamps_s[row] - stamp_s
            off_s = np.abs(track.elapsed_s - (track.elapsed_s[row] - early_s))
            nearest = int(off_s.argmin())
            if abs(early_s) <= USABLE_STAMP_S and off_s[nearest] <= FRESH / SECOND:
                pose = int(track.arrivals[nearest])
                return Border(pose if nearest < row else arrival, pose, stamp_s)
        return Border(arrival, arrival, stamp_s)

    def at_its_stamp(self, border: Border) -> Border:
        """A border of which the news came late, moved back to the pose that bears its stamp."""
        if border.after is None or not border.stamp_s:
            return border
        since = max(border.after, self.history.look_back(border.arrival))
        track = self.history.clock.between(since, border.arrival, previous=True)
        off_s = np.abs(track.stamps_s - border.stamp_s)
        if not len(track) or off_s.min() > FRESH / SECOND:
            return border
        arrival = int(track.arrivals[off_s.argmin()])
        return Border(arrival, arrival)

    def deadline(self, span: Span, until: int) -> Border | None:
        """Where the span reached the timeout, if it did by then."""
        track = self.history.clock.between(span.start.pose, until, previous=True)
        if not len(track):
            return None
        limit_s = (
            moment_of(Border(span.start.pose, span.start.pose), track[:2]).time_s
            + self.settings.timeout
        )
        if track.elapsed_s[-1] < limit_s - 1e-6:
            return None
        reached = track.elapsed_s.searchsorted(limit_s - 1e-6)
        within = reached if track.elapsed_s[reached] <= limit_s + 1e-6 else reached - 1
        steps = slice(max(within, 0), reached + 1)
        late = np.interp(
            limit_s, track.elapsed_s[steps], track.arrivals[steps] - track.arrivals[within]
        )
        return Border(int(track.arrivals[reached]), int(track.arrivals[within]) + int(late))
