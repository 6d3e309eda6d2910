"""The one evaluator behind the node and the bag reader."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episodes.borders import Border
from navmetrics_ros.scoring.episodes.by_goals import GoalEpisodes
from navmetrics_ros.scoring.episodes.by_status import StatusEpisodes
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.logged_status import ENDINGS, LoggedStatus
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring.border_scans import forget_scans
from navmetrics_ros.scoring.measuring.ended_spans import EndedSpans
from navmetrics_ros.scoring.measuring.trip import Trip, measure_trip
from navmetrics_ros.scoring.observations import (
    Available,
    Command,
    Complaint,
    Event,
    Feedback,
    Goal,
    MapUpdate,
    Observation,
    Plan,
    Poses,
    Readings,
    Recovery,
    Remark,
    Robot,
    Scans,
    Signal,
    Status,
)
from navmetrics_ros.scoring.tracking.clock import ClockReset
from navmetrics_ros.scoring.tracking.history import SETTLE, History
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.series import NEVER

_LOG = logging.getLogger(__name__)


class Evaluator:
    """Cuts a stream of observations into episodes and measures each."""

    def __init__(self, settings: Settings, *, grid: Grid | None = None) -> None:
        """`grid` is the map until one is observed."""
        self._history, map_frame = History(settings), settings.map_frame or "map"
        self._conditions = Conditions(settings, self._history, settings.labels, grid, map_frame)
        self._episodes: GoalEpisodes | StatusEpisodes = GoalEpisodes(self._conditions)
        if settings.episodes_from == "status" and not settings.goal:
            self._episodes = StatusEpisodes(self._conditions)
        self._given = Goal(0, "given", "", ((*settings.goal, None),)) if settings.goal else None  # type: ignore[arg-type]
        self._file_map = grid
        self._early: list[Event | ClockReset] = []
        self._queue: deque[Event | ClockReset] = deque()
        self._logged: LoggedStatus | None = LoggedStatus(self._history)
        """None once real status has been heard."""
        self._ended = EndedSpans()
        self._until = self._reached = self._newest = -NEVER

    @property
    def uses_status(self) -> bool:
        """Whether a navigator delimits the episodes."""
        return isinstance(self._episodes, StatusEpisodes)

    @property
    def grid(self) -> Grid | None:
        """The current map."""
        return self._conditions.grid

    @property
    def due(self) -> int | None:
        """The `until` at which the next event that could start or end an episode has settled."""
        waiting = (*self._queue, *self._early)
        urgent = (each for each in waiting if isinstance(each, Status | Goal | Command | Remark))
        next_look = self._until + SETTLE if self._ended.spans() else None
        return next((each.arrival + SETTLE for each in urgent), next_look)

    @property
    def may_be_running(self) -> bool:
        """Whether an episode is running, or will be once the latest events have settled."""
        return self._episodes.current is not None or any(
            isinstance(each, Goal) or (isinstance(each, Status) and each.active)
            for each in (*self._queue, *self._early)
        )

    @property
    def running_since(self) -> int | None:
        """The arrival at which the running episode began."""
        span = self._episodes.current
        return span.start.arrival if span else None

    def feed(self, observations: Iterable[Observation], until: int) -> list[Trip]:
        """Take observations in any order, and return the episodes that have ended.

        Everything that arrived by `until` must have been given by now. An episode is returned
        half a second after its end, when the messages that belong to it have settled. One that
        ended while no poses came waits for the next, which shows whether the robot had moved.
        """
        self._take(observations, until)
        self._run(until - SETTLE)
        trips = self._ended.measure(self._reached)
        spans = (*self._episodes.spans(), *self._ended.spans())
        starts = (min(span.start.arrival, span.start.pose) for span in spans)
        forget_scans(self._history, spans, self._reached)
        # Twice, because a span that is yet to open may start a little in the past.
        look_back = self._history.look_back
        self._history.forget_before(look_back(look_back(min([self._reached, *starts]))))
        self._history.forget_unused_frames(self._reached)
        return trips

    def finish(self) -> list[Trip]:
        """End the data. An episode that is still running is `interrupted`."""
        self._take((), NEVER)
        end = max(self._newest, self._reached)
        self._run(end)
        self._episodes.finish(end)
        self._advance(end)
        return self._ended.measure(NEVER)

    def peek(self) -> Trip | None:
        """The running episode as it would stand if it ended at the newest pose."""
        span = self._episodes.current
        if span is None or not _is_scored(span):
            return None
        now = max(self._reached, span.start.pose)
        locator = self._conditions.locator(span.start.arrival, now)
        clock = locator.window.clock
        pose = max(span.start.pose, int(clock.arrivals[clock.index_at(now)])) if len(clock) else now
        return measure_trip(
            self._conditions.with_maps(replace(span, end=Border(now, pose))),
            self._conditions,
            locator,
        )

    def locator(self) -> Locator:
        """Poses and frames over the last ten seconds."""
        return self._conditions.locator(self._newest, self._newest)

    def _take(self, observations: Iterable[Observation], until: int) -> None:
        history, runs, feedback, events = self._history, [], [], self._early
        scans, readings = [], []
        for each in observations:
            if isinstance(each, Poses):
                runs.append(each)
            elif isinstance(each, Feedback):
                feedback.append(each)
            elif isinstance(each, Scans):
                scans.append(each)
                history.frames_in_use.add(each.frame)
            elif isinstance(each, Readings):
                readings.append(each)
            else:
                events.append(each)
            if isinstance(each, Poses | Feedback):
                self._newest = max(self._newest, int(each.arrivals[-1]))
        for run in sorted(feedback, key=lambda run: run.arrivals[0]):
            history.add_feedback(run)
        history.scans.add(*scans)
        history.add_readings(readings)
        events += history.add_poses(runs)
        if self._given and (first := history.clock.next_arrival(-NEVER)) is not None:
            events.append(replace(self._given, arrival=first))
            self._given = None

        events.sort(key=attrgetter("arrival"))
        self._early = [event for event in events if event.arrival > until]
        for event in events[: len(events) - len(self._early)]:
            self._log(event if event.arrival > self._until else replace(event, arrival=self._until))
        self._until = max(self._until, until)

    def _log(self, event: Event | ClockReset) -> None:
        if isinstance(event, Complaint):
            self._history.complaints.append(event)
            return
        self._newest = max(self._newest, event.arrival)
        if isinstance(event, Command) and event.name == "takeover":
            event = Signal(event.arrival, "teleop", "operator")
        if not isinstance(event, ClockReset):
            self._history.add_event(event)
        if not isinstance(event, Signal | Recovery) and not (
            isinstance(event, Plan) and self.uses_status
        ):
            self._queue.append(event)

    def _run(self, horizon: int) -> None:
        while self._queue and self._queue[0].arrival <= horizon:
            event = self._queue.popleft()
            self._advance(event.arrival - 1)
            self._apply(event)
        self._reached = max(self._reached, horizon)
        self._advance(self._reached)

    def _advance(self, until: int) -> None:
        for span in filter(_is_scored, self._episodes.advance(until)):
            self._ended.add(span, self._conditions)

    def _apply(self, event: Event | ClockReset) -> None:
        conditions = self._conditions
        if isinstance(event, MapUpdate):
            self._use_map(event)
        elif isinstance(event, Robot):
            conditions.radius_m = event.radius_m or conditions.radius_m
            conditions.max_speed = event.max_speed or conditions.max_speed
        elif isinstance(event, Command) and event.name == "labels":
            conditions.labels = {
                k: v for k, v in {**conditions.labels, **event.labels}.items() if v
            }
        elif isinstance(event, Status):
            self._logged = None
        is_automatic = conditions.settings.episodes_from == "auto" and not conditions.settings.goal
        if is_automatic and isinstance(self._episodes, GoalEpisodes) and _is_navigator(event):
            self._episodes.give_way(event, event.arrival)
            self._advance(event.arrival)
            self._episodes = StatusEpisodes(conditions)
        self._episodes.handle(event)
        if isinstance(event, Remark) or (isinstance(event, Goal) and event.source == "rosout"):
            self._follow_log(event)

    def _follow_log(self, line: Goal | Remark) -> None:
        """The navigator's log delimits episodes for as long as no real status has come."""
        coming = self._history.statuses.between(line.arrival, line.arrival + SETTLE)
        if self._logged and self.uses_status and not coming:
            for implied in self._logged.translate(line):
                self._episodes.handle(implied)

    def _use_map(self, update: MapUpdate) -> None:
        conditions = self._conditions
        if update.is_keepout:
            conditions.keepout = update.grid
            return
        if self._file_map and self._file_map.id != update.grid.id:
            _LOG.warning(
                "The map on %s is used, not %s. To use the file, set map_topic to ''.",
                conditions.settings.map_topic,
                conditions.settings.map,
            )
        conditions.grid, self._file_map = update.grid, None
        conditions.map_frame = conditions.settings.map_frame or update.frame or "map"


def _is_navigator(event: object) -> bool:
    if isinstance(event, Available):
        return event.what == "status"
    if isinstance(event, Goal):
        return event.source == "rosout"
    return isinstance(event, Status) or (isinstance(event, Remark) and event.what in ENDINGS)


def _is_scored(span: Span) -> bool:
    return all(goal.scored for goal in span.goals.values())
