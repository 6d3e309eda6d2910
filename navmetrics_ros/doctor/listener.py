"""Turns a stream of observations into facts, in flat memory, by the evaluator's own means."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import WALL_TIME_S, Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.logs import errors_only
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.doctor.facts import FrameFacts, Heard, Link, OdometryFacts
from navmetrics_ros.doctor.streams import Stream
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.custom_metrics import load_metrics
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.in_scene import load_named_place
from navmetrics_ros.scoring.measuring.ended_spans import Witnesses
from navmetrics_ros.scoring.observations import (
    Goal,
    MapUpdate,
    Observation,
    Plan,
    Poses,
    Scans,
    Status,
)
from navmetrics_ros.scoring.tracking.frame_names import clock_rank
from navmetrics_ros.scoring.tracking.handover import Rank
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.odometry import TF
from navmetrics_ros.scoring.tracking.series import SECOND
from navmetrics_ros.scoring.tracking.window import Window

_LOOK_EVERY = 5 * SECOND


class Listener:
    """Is fed as the evaluator is, and says what it heard."""

    def __init__(self, settings: Settings) -> None:
        self.refusals: list[str] = []
        """What is wrong with the files and functions that the settings name."""
        self.map_file = self._load_named_things(settings)
        self._settings = settings
        self._evaluator = Evaluator(settings, grid=self.map_file)
        self._streams: dict[Rank, Stream] = {}
        self._chosen: str | None = None
        self._contradictions: dict[Flag, str] = {}
        self._scans: Scans | None = None
        self._placed: tuple[Scans, Floats] | None = None
        self._map: MapUpdate | None = None
        self._goals: Counter[str] = Counter()
        self._episodes: list[Episode] = []
        self._listed: dict[str, set[str]] = {}
        self._status_offset_s: float | None = None
        self._goal_stamp_s = 0.0
        self._look_at = 0

    def feed(self, observations: Sequence[Observation], until: int) -> None:
        """Take everything that arrived by `until`."""
        self._take_poses([each for each in observations if isinstance(each, Poses)])
        for each in observations:
            if isinstance(each, MapUpdate) and not each.is_keepout:
                self._map = each
            elif isinstance(each, Goal | Plan):
                self._goals[each.source if isinstance(each, Goal) else "plan"] += 1
            elif isinstance(each, Status):
                self._take_status(each)
            elif isinstance(each, Scans):
                self._scans = each
        self._episodes += [trip.episode for trip in self._evaluator.feed(observations, until)]
        if until >= self._look_at:
            self._look_at = until + _LOOK_EVERY
            self._look()

    def finish(self) -> Heard:
        """End the data."""
        self._episodes += [trip.episode for trip in self._evaluator.finish()]
        locator = self._look()
        streams = [self._streams[rank].facts for rank in sorted(self._streams)]
        chosen = [each for each in streams if each.name == self._chosen]
        odometry = next(iter([*chosen, *streams]), OdometryFacts())
        scans, laser_pose = self._placed or (self._scans, None)
        return Heard(
            odometry,
            streams,
            self._contradictions,
            _frames(locator),
            self._map.grid if self._map else None,
            self._goals,
            self._episodes,
            self._status_offset(odometry.last_stamp_s),
            scans,
            laser_pose,
        )

    def _load_named_things(self, settings: Settings) -> Grid | None:
        try:
            grid = load_named_place(settings)
            load_metrics(settings.metrics)
        except NavmetricsError as error:
            self.refusals.append(str(error))
            return None
        return grid

    def _look(self) -> Locator:
        """Ask the evaluator what it makes of the last seconds."""
        locator = self._evaluator.locator()
        window, scans, witnesses = locator.window, self._scans, Witnesses.of(locator)
        self._chosen = "TF" if witnesses.odometry == TF else witnesses.odometry or self._chosen
        self._contradictions |= witnesses.contradictions
        if scans and scans.arrivals[-1] >= window.since and len(window.clock):
            times_s = window.times("The laser", scans.arrivals[-1:], scans.stamps_s[-1:])[1]
            if (pose := locator.tree.lookup(locator.map_frame, scans.frame, times_s)) is not None:
                self._placed = scans, pose
        return locator

    def _take_poses(self, runs: list[Poses]) -> None:
        ranked: dict[Rank, list[Poses]] = defaultdict(list)
        for run in runs:
            is_truth = run.stream == "tf" and run.child == self._settings.ground_truth_frame
            rank = clock_rank(run, self._settings)
            if rank is not None and run.stream != "ground_truth" and not is_truth:
                ranked[rank].append(run)
        for rank, alike in ranked.items():
            if rank not in self._streams:
                self._streams[rank] = Stream("TF" if alike[0].stream == "tf" else alike[0].topic)
            self._streams[rank].add(alike)

    def _take_status(self, status: Status) -> None:
        """A goal that joins the list was accepted just now. Those in the first list may be old."""
        before = self._listed.get(status.action)
        self._listed[status.action] = {goal.goal_id for goal in status.goals}
        clock = (self._streams[min(self._streams)] if self._streams else Stream("")).clock
        track = clock.between(status.arrival - SECOND, status.arrival)
        for goal in status.goals:
            self._goal_stamp_s = goal.stamp_s or self._goal_stamp_s
            if before is not None and goal.goal_id not in before and goal.stamp_s and len(track):
                self._status_offset_s = goal.stamp_s - float(track.stamps_s[-1])

    def _status_offset(self, odometry_s: float) -> float | None:
        """Even an old goal shows it when one clock tells the date and the other does not."""
        goal_s = self._goal_stamp_s
        differ = goal_s and odometry_s and (goal_s > WALL_TIME_S) != (odometry_s > WALL_TIME_S)
        return goal_s - odometry_s if differ else self._status_offset_s


def _frames(locator: Locator) -> FrameFacts:
    window, map_frame, base_frame = locator.window, locator.map_frame, locator.frames.base
    times_s = np.array([window.time_at(window.until)])
    believed, true, best = (f(times_s) for f in (locator.believed, locator.true, locator.best))
    apart = None if believed is None or true is None else (believed - true)[0, :2]
    on_map, truth = locator.frame == map_frame, locator.truth
    return FrameFacts(
        map_frame=map_frame,
        odom_frame=locator.frames.odom,
        chain=locator.tree.ancestry(base_frame),
        reaches_map=locator.tree.links(map_frame, base_frame),
        pose_source=locator.believed_source,
        is_stale=locator.is_localisation_stale(times_s[0]),
        base_frame=base_frame,
        has_odometry=bool(locator.odometry.sources),
        has_estimate=believed is not None,
        links=list(_links(window)),
        position=(best[0, 0], best[0, 1]) if on_map and best is not None else None,
        truth_frame=truth.parent if truth else None,
        truth_is_current=bool(truth and truth.track.elapsed_s[-1] > times_s[0] - 1),
        truth_is_placed=true is not None,
        truth_apart_m=None if apart is None else math.hypot(*apart),
    )


def _links(window: Window) -> Iterator[Link]:
    for stream in ("tf", "tf_static"):
        for child in window.names(stream):
            for (parent, _), (arrivals, rows) in window.rows(stream, child).items():
                latest = rows[arrivals >= arrivals[-1] - 3 * SECOND]
                yield Link(parent, child, stream == "tf_static", latest)


quiet_evaluator = partial(errors_only, "navmetrics_ros.scoring")
"""The checks say in their own words what the evaluator would announce."""
