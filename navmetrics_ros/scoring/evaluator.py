"""The one evaluator behind the node and the bag reader."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.by_goals import GoalEpisodes
from navmetrics_ros.scoring.by_status import StatusEpisodes
from navmetrics_ros.scoring.history import SETTLE, History
from navmetrics_ros.scoring.observations import (
    Available,
    Command,
    Event,
    Feedback,
    Goal,
    MapUpdate,
    Observation,
    Plan,
    Poses,
    Scans,
    Signal,
    Status,
)
from navmetrics_ros.scoring.odometry import ClockReset
from navmetrics_ros.scoring.series import NEVER
from navmetrics_ros.scoring.span import Border, Scene, Span
from navmetrics_ros.scoring.trip import Trip, measure_trip
from navmetrics_ros.settings import Settings

_LOG = logging.getLogger(__name__)


class Evaluator:
    """Cuts a stream of observations into episodes and measures each."""

    def __init__(self, settings: Settings, *, grid: Grid | None = None) -> None:
        """`grid` is the map until one is observed."""
        self._scene = Scene(settings, History(), settings.labels, grid, settings.map_frame or "map")
        self._episodes: GoalEpisodes | StatusEpisodes = GoalEpisodes(self._scene)
        if settings.episodes_from == "status" and not settings.goal:
            self._episodes = StatusEpisodes(self._scene)
        self._given = Goal(0, "given", "", ((*settings.goal, None),)) if settings.goal else None  # type: ignore[arg-type]
        self._file_map = grid
        self._early: list[Event | ClockReset] = []
        self._queue: deque[Event | ClockReset] = deque()
        self._until = self._reached = self._newest = -NEVER

    @property
    def uses_status(self) -> bool:
        """Whether action status delimits the episodes."""
        return isinstance(self._episodes, StatusEpisodes)

    @property
    def grid(self) -> Grid | None:
        """The current map."""
        return self._scene.grid

    @property
    def due(self) -> int | None:
        """The `until` at which the next event that could start or end an episode has settled."""
        waiting = (*self._queue, *self._early)
        urgent = (each for each in waiting if isinstance(each, Status | Goal | Command))
        return next((each.arrival + SETTLE for each in urgent), None)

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
        half a second after its end, when the messages that belong to it have settled.
        """
        self._take(observations, until)
        trips = self._run(until - SETTLE)
        starts = (min(span.start.arrival, span.start.pose) for span in self._episodes.spans())
        # Twice, because a span that is yet to open may start a little in the past.
        look_back = self._scene.history.look_back
        self._scene.history.forget_before(look_back(look_back(min([self._reached, *starts]))))
        return trips

    def finish(self) -> list[Trip]:
        """End the data. An episode that is still running is `interrupted`."""
        self._take((), NEVER)
        end = max(self._newest, self._reached)
        trips = self._run(end)
        self._episodes.finish(end)
        return trips + self._measure(self._episodes.advance(end))

    def peek(self) -> Trip | None:
        """The running episode as it would stand if it ended now."""
        span = self._episodes.current
        if span is None or not _is_scored(span):
            return None
        now = max(self._reached, span.start.pose)
        return measure_trip(replace(span, end=Border(now, now)), self._scene)

    def _take(self, observations: Iterable[Observation], until: int) -> None:
        history, others, events = self._scene.history, [], self._early
        for each in observations:
            if isinstance(each, Poses | Feedback):
                self._newest = max(self._newest, int(each.arrivals[-1]))
                others.append(each)
            elif not isinstance(each, Scans):
                events.append(each)
        # Odometry goes first because it is the clock of the rest.
        others.sort(key=lambda each: (getattr(each, "stream", "") != "odom", each.arrivals[0]))
        for run in others:
            if isinstance(run, Feedback):
                history.add_feedback(run)
                continue
            events += history.add_poses(run)
            if self._given and run.stream == "odom":
                events.append(replace(self._given, arrival=int(run.arrivals[0])))
                self._given = None

        events.sort(key=attrgetter("arrival"))
        self._early = [event for event in events if event.arrival > until]
        for event in events[: len(events) - len(self._early)]:
            self._log(event if event.arrival > self._until else replace(event, arrival=self._until))
        self._until = max(self._until, until)

    def _log(self, event: Event | ClockReset) -> None:
        self._newest = max(self._newest, event.arrival)
        if isinstance(event, Command) and event.name == "takeover":
            event = Signal(event.arrival, "teleop", "operator")
        if not isinstance(event, ClockReset):
            self._scene.history.add_event(event)
        if not isinstance(event, Signal) and not (isinstance(event, Plan) and self.uses_status):
            self._queue.append(event)

    def _run(self, horizon: int) -> list[Trip]:
        trips = []
        while self._queue and self._queue[0].arrival <= horizon:
            event = self._queue.popleft()
            trips += self._measure(self._episodes.advance(event.arrival - 1))
            trips += self._apply(event)
        self._reached = max(self._reached, horizon)
        return trips + self._measure(self._episodes.advance(self._reached))

    def _apply(self, event: Event | ClockReset) -> list[Trip]:
        scene, trips = self._scene, []
        if isinstance(event, MapUpdate) and not event.is_keepout:
            self._use_map(event)
        elif isinstance(event, Command) and event.name == "labels":
            scene.labels = {k: v for k, v in {**scene.labels, **event.labels}.items() if v}
        elif (
            (isinstance(event, Status) or (isinstance(event, Available) and event.what == "status"))
            and isinstance(self._episodes, GoalEpisodes)
            and scene.settings.episodes_from == "auto"
            and not scene.settings.goal
        ):
            self._episodes.give_way(event.arrival)
            trips = self._measure(self._episodes.advance(event.arrival))
            self._episodes = StatusEpisodes(scene)
        self._episodes.handle(event)
        return trips

    def _use_map(self, update: MapUpdate) -> None:
        scene = self._scene
        if self._file_map and self._file_map.id != update.grid.id:
            _LOG.warning(
                "The map on %s is used, not %s. To use the file, set map_topic to ''.",
                scene.settings.map_topic,
                scene.settings.map,
            )
        scene.grid, self._file_map = update.grid, None
        scene.map_frame = scene.settings.map_frame or update.frame or "map"
        for span in self._episodes.spans():
            span.grid = span.grid or update.grid

    def _measure(self, spans: list[Span]) -> list[Trip]:
        return [measure_trip(span, self._scene) for span in spans if _is_scored(span)]


def _is_scored(span: Span) -> bool:
    return all(goal.scored for goal in span.goals.values())
