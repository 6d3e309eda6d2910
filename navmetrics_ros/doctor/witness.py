"""Turns a stream of observations into facts, in flat memory, by the evaluator's own means."""

from __future__ import annotations

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from logging.handlers import BufferingHandler

import numpy as np

from navmetrics_ros.custom_metrics import load_metrics
from navmetrics_ros.doctor.facts import FrameFacts, Heard, Link, OdometryFacts
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.history import History
from navmetrics_ros.scoring.jumps import find_jumps
from navmetrics_ros.scoring.locator import Locator
from navmetrics_ros.scoring.observations import Goal, MapUpdate, Observation, Plan, Poses, Status
from navmetrics_ros.scoring.series import NEVER, SECOND
from navmetrics_ros.settings import Settings
from navmetrics_ros.settings_input import map_of

WALL_TIME_S = 1e9
"""Stamps above this are dates. Simulators count from zero."""
GAP_S = 1.0

_AT_REST_M = 0.05
_KEPT = 15 * SECOND
_READERS = ("bags", "maps", "messages", "scoring", "ros.intake")


class Witness:
    """Is fed as the evaluator is, and says what it heard."""

    def __init__(self, settings: Settings) -> None:
        self.refusals: list[str] = []
        """What is wrong with the files and functions that the settings name."""
        self.map_file = self._load_named_things(settings)
        self._settings = settings
        self._evaluator, self._history = Evaluator(settings, grid=self.map_file), History(settings)
        self._odometry = OdometryFacts()
        self._map: MapUpdate | None = None
        self._goals: Counter[str] = Counter()
        self._episodes: list[Episode] = []
        self._offsets_s: dict[str, list[float]] = defaultdict(list)
        self._listed: dict[str, set[str]] = {}
        self._status_offset_s: float | None = None
        self._goal_stamp_s = 0.0
        self._until = 0

    def feed(self, observations: Sequence[Observation], until: int) -> None:
        """Take everything that arrived by `until`."""
        self._history.forget_before(self._until - _KEPT)
        self._until = until
        runs = [each for each in observations if isinstance(each, Poses)]
        self._odometry.clock_resets += len(self._history.add_poses(runs))
        for run in sorted(runs, key=lambda run: (run.stream != "odom", run.arrivals[0])):
            self._take_poses(run)
        for each in observations:
            if isinstance(each, MapUpdate):
                self._map = each
            elif isinstance(each, Goal | Plan):
                self._goals[each.source if isinstance(each, Goal) else "plan"] += 1
            elif isinstance(each, Status):
                self._take_status(each)
        self._episodes += [trip.episode for trip in self._evaluator.feed(observations, until)]

    def finish(self) -> Heard:
        """End the data."""
        self._episodes += [trip.episode for trip in self._evaluator.finish()]
        return Heard(
            self._odometry,
            self._frames(),
            self._map.grid if self._map else None,
            self._goals,
            self._episodes,
            {frame: float(np.median(medians_s)) for frame, medians_s in self._offsets_s.items()},
            self._status_offset(),
        )

    def _load_named_things(self, settings: Settings) -> Grid | None:
        try:
            grid = map_of(settings)
            load_metrics(settings.metrics)
        except NavmetricsError as error:
            self.refusals.append(str(error))
            return None
        return grid

    def _take_poses(self, run: Poses) -> None:
        if run.stream == "odom":
            self._count_odometry(run)
        elif run.stream == "tf":
            self._compare_clocks(run)

    def _compare_clocks(self, run: Poses) -> None:
        track = self._history.clock.between(run.arrivals[0], run.arrivals[-1], previous=True)
        if not len(track):
            return
        rows = track.index_at(run.arrivals)
        offsets_s = run.stamps_s - track.stamps_s[rows]
        together = np.abs(run.arrivals - track.arrivals[rows]) < SECOND
        if together.any():
            self._offsets_s[run.child].append(np.median(offsets_s[together]))

    def _count_odometry(self, run: Poses) -> None:
        facts, first, last = self._odometry, int(run.arrivals[0]), int(run.arrivals[-1])
        if not facts.count:
            facts.first_arrival = first
        facts.frames[run.frame, run.child] += len(run.arrivals)
        facts.zero_stamps += int((run.stamps_s == 0).sum())
        facts.last_arrival = max(facts.last_arrival, last)
        track = self._history.clock.between(first, last, previous=True)
        facts.accepted += int((track.arrivals >= first).sum())
        if not len(track):
            return
        facts.elapsed_s, facts.last_stamp_s = float(track.elapsed_s[-1]), float(track.stamps_s[-1])
        steps_s, steps_m = (
            np.diff(track.elapsed_s),
            np.hypot(*np.diff(track.poses[:, :2], axis=0).T),
        )
        facts.repeated_stamps += int((np.diff(track.stamps_s) == 0).sum())
        facts.pose_jumps += len(find_jumps(track.elapsed_s, track.poses))
        facts.clock_leaps += int((np.diff(track.stamps_s) - steps_s > 1).sum())
        paused = (steps_s > GAP_S) & (steps_m < _AT_REST_M)
        facts.pauses += int(paused.sum())
        facts.paused_s += float(steps_s[paused].sum())
        facts.longest_gap_s = float(steps_s[~paused].max(initial=facts.longest_gap_s))

    def _take_status(self, status: Status) -> None:
        """A goal that joins the list was accepted just now. Those in the first list may be old."""
        before = self._listed.get(status.action)
        self._listed[status.action] = {goal.goal_id for goal in status.goals}
        track = self._history.clock.between(status.arrival - SECOND, status.arrival)
        for goal in status.goals:
            self._goal_stamp_s = goal.stamp_s or self._goal_stamp_s
            if before is not None and goal.goal_id not in before and goal.stamp_s and len(track):
                self._status_offset_s = goal.stamp_s - float(track.stamps_s[-1])

    def _status_offset(self) -> float | None:
        """Even an old goal shows it when one clock tells the date and the other does not."""
        goal_s, odometry_s = self._goal_stamp_s, self._odometry.last_stamp_s
        differ = goal_s and odometry_s and (goal_s > WALL_TIME_S) != (odometry_s > WALL_TIME_S)
        return goal_s - odometry_s if differ else self._status_offset_s

    def _frames(self) -> FrameFacts:
        map_frame = self._settings.map_frame or (self._map and self._map.frame) or "map"
        now = self._odometry.last_arrival or self._until
        locator = Locator(self._history, self._settings, map_frame, now, self._until)
        on_map = locator.frame == map_frame
        odom_frame, base_frame = locator.frames.odom, locator.frames.base
        stamps_s = np.array([locator.window.time_at(now)])
        believed, true, best = (f(stamps_s) for f in (locator.believed, locator.true, locator.best))
        apart = None if believed is None or true is None else (believed - true)[0, :2]
        return FrameFacts(
            map_frame=map_frame,
            odom_frame=odom_frame,
            chain=locator.tree.ancestry(base_frame),
            reaches_map=locator.tree.links(map_frame, base_frame),
            pose_source=locator.believed_source,
            is_stale=locator.is_localisation_stale(stamps_s[0]),
            has_track=len(locator.window.clock) > 1,
            links=list(self._links()),
            position=(best[0, 0], best[0, 1]) if on_map and best is not None else None,
            truth_frame=locator.truth.parent if locator.truth else None,
            truth_is_current=bool(
                locator.truth and locator.truth.track.elapsed_s[-1] > stamps_s[0] - 1
            ),
            truth_is_placed=true is not None,
            truth_apart_m=None if apart is None else math.hypot(*apart),
        )

    def _links(self) -> Iterator[Link]:
        for (stream, child), by_parent in self._history.poses.items():
            for (parent, _), series in by_parent.items():
                if stream in ("tf", "tf_static"):
                    rows = series.between(series.arrivals[-1] - 3 * SECOND, NEVER)[1]
                    yield Link(parent, child, stream == "tf_static", rows.copy())


@contextmanager
def remarks() -> Iterator[list[str]]:
    """Keep the readers' log off the screen. On leaving, the list holds their warnings."""
    handler, found = BufferingHandler(capacity=NEVER), list[str]()
    handler.setLevel(logging.WARNING)
    # The checks say in their own words what the live source warns of.
    handler.addFilter(lambda record: not record.name.endswith("ros.intake"))
    loggers = [logging.getLogger(f"navmetrics_ros.{name}") for name in _READERS]
    for logger in loggers:
        logger.addHandler(handler)
        logger.propagate = False
    try:
        yield found
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.propagate = True
        found += dict.fromkeys(record.getMessage() for record in handler.buffer)
