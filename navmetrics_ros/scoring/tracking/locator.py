"""Where the robot was, by its own account and in truth, over one stretch of the history."""

from __future__ import annotations

import math
import weakref
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.contradictions import alternates
from navmetrics_ros.scoring.tracking.corrections import missed_correction_m
from navmetrics_ros.scoring.tracking.frames import Edge, Tree
from navmetrics_ros.scoring.tracking.history import History
from navmetrics_ros.scoring.tracking.odometry import TF, Odometry, weigh
from navmetrics_ros.scoring.tracking.track import Track
from navmetrics_ros.scoring.tracking.transforms import odometry_topics, published_tree, robot_frames
from navmetrics_ros.scoring.tracking.window import Window

_STALE_LOCALISATION_S = 5.0


class Locator:
    """Answers from one window. Every time that it takes or gives is the clock's elapsed time."""

    def __init__(
        self, history: History, settings: Settings, map_frame: str, start: int, until: int
    ) -> None:
        self._settings, self.map_frame = settings, map_frame
        self.window = Window(history, start, until)
        self._published = published_tree(self.window, settings, map_frame)
        self.frames = robot_frames(self.window, self._published, settings, map_frame)
        # A cycle would keep views of the history alive until the next garbage collection.
        self.tree = Tree(partial(Locator._edge_above, weakref.proxy(self)))
        """TF, with odometry topics and amcl_pose standing in where it has nothing to say."""

    @cached_property
    def odometry(self) -> Odometry:
        """The witnesses of the robot's own motion."""
        return weigh(self.window, self._published, self.frames, self._settings)

    @cached_property
    def frame(self) -> str:
        """The frame that the episode is scored in: the map's, or failing that odometry's."""
        if self.tree.links(self.map_frame, self.frames.base):
            return self.map_frame
        if self.truth is not None and (
            self._settings.ground_truth_to_map or self.tree.links(self.map_frame, self.truth.parent)
        ):
            return self.map_frame
        return self.frames.odom

    @property
    def believed_source(self) -> str:
        """The `pose_source` of `believed`."""
        if self.frame == self.frames.odom:
            return "odom"
        return "amcl_pose" if self._amcl is not None else "tf"

    @cached_property
    def believed_track(self) -> Track | None:
        """The poses that `believed` rests on, for their times. None if it has no answer."""
        edge = self.tree.edge_above(self.frames.body)
        if edge is None or edge.kind == "static" or (self._two_localisers and not self._amcl):
            return None
        return edge.track if self._is_on_the_robot(self.frames.base) else None

    @cached_property
    def truth(self) -> Edge | None:
        """Ground truth in its own frame, if it was asked for and has come."""
        if self._settings.ground_truth_frame:
            return self._published.edge_above(self._settings.ground_truth_frame)
        for (parent, _), rows in self.window.rows("ground_truth").items():
            return Edge(parent, self.window.track(self._settings.ground_truth_topic, *rows))
        return None

    def believed(self, times_s: Floats) -> Floats | None:
        """The robot's own estimate of its pose in `frame`."""
        if self.believed_track is None:
            return None
        return self.tree.lookup(self.frame, self.frames.base, times_s)

    def true(self, times_s: Floats) -> Floats | None:
        """Ground truth in `frame`, if it can be brought there."""
        if self.truth is None:
            return None
        origin: Floats | None = rigid.IDENTITY
        if self._settings.ground_truth_to_map:
            origin = rigid.from_planar(*self._settings.ground_truth_to_map)
        elif self.truth.parent != self.frame:
            origin = self.tree.lookup(self.frame, self.truth.parent, times_s)
        return None if origin is None else rigid.compose(origin, self.truth.track.at(times_s))

    def best(self, times_s: Floats) -> Floats | None:
        """Ground truth where it is current, else the robot's estimate."""
        track = self.truth.track if self.truth else None
        current = track and track.elapsed_s[-1] + track.longest_usual_step_s >= times_s[-1]
        poses = self.true(times_s) if current else None
        return self.believed(times_s) if poses is None else poses

    def position(self, arrival: int) -> Pose | None:
        """The best pose as things stood at one arrival."""
        return rigid.to_planar(self.best(np.array([self.window.time_at(arrival)])), 0)

    def origin_of(self, frame: str, arrival: int) -> Floats | None:
        """The pose of any frame at one moment, in the frame of the episode."""
        if frame == self.frame:
            return rigid.IDENTITY
        return self.tree.lookup(self.frame, frame, np.array([self.window.time_at(arrival)]))

    def is_localisation_stale(self, time_s: float) -> bool:
        """Whether a localiser that had been publishing had stopped by then."""
        edge = self._localiser
        return bool(
            edge and not self._amcl and edge.track.elapsed_s[-1] < time_s - _STALE_LOCALISATION_S
        )

    def missed_correction_m(self, first_s: float, last_s: float) -> float:
        """How far the localiser moved the robot across a dropout that reaches into these times."""
        edge, own = self._localiser, self._own_motion
        if edge is None or edge.kind != "stepwise" or own is None or self._amcl:
            return 0.0
        if self.is_localisation_stale(last_s) and self._has_lost_tf(edge.track):
            return math.inf
        return missed_correction_m(edge.track, own, first_s, last_s)

    def faults(self) -> dict[Flag, str]:
        """The contradictions among the sources, each with a sentence that names them."""
        faults = dict(self.odometry.faults)
        if self._two_localisers and self._localiser:
            faults[Flag.localisation_two_publishers] = (
                f"The transform from {self._localiser.parent} alternates between two answers."
            )
        for label, skew_s in self.window.skews_s.items():
            side = "ahead of" if skew_s > 0 else "behind"
            faults[Flag.clock_skew] = f"{label} is stamped {abs(skew_s):.1f} s {side} the rest."
        return faults

    def _has_lost_tf(self, corrections: Track) -> bool:
        """If TF's odometry ended with the corrections, the localiser may well have gone on."""
        until_s = corrections.elapsed_s[-1] + corrections.longest_usual_step_s
        sources = self.odometry.sources
        return any(each.name == TF and each.track.elapsed_s[-1] < until_s for each in sources)

    def _is_on_the_robot(self, base: str) -> bool:
        """A base_frame that neither TF nor odometry knows is a slip of the pen."""
        named = {child for _, (_, child) in odometry_topics(self.window)}
        is_known = base in named or named == {""} or self._published.edge_above(base) is not None
        return self.tree.links(self.frame, base) and (is_known or not self._settings.base_frame)

    @cached_property
    def _localiser(self) -> Edge | None:
        """The moving transform below the map: to the odometry frame, or to the robot itself."""
        for child in (self.frames.odom, self.frames.body):
            edge = self._published.edge_above(child)
            if edge and edge.kind != "static" and edge.parent != self.frames.odom:
                return edge
        return None

    @cached_property
    def _two_localisers(self) -> bool:
        if self._localiser is None:
            return False
        # Two answers may differ in heading alone, which shows only away from the origin.
        moving = self._published.edge_above(self.frames.body)
        lever = moving.track.poses[-1:] if moving and moving is not self._localiser else None
        track = self._localiser.track
        return alternates((track if lever is None else track.moved(lever)).points)

    @cached_property
    def _amcl(self) -> Edge | None:
        """AMCL speaks only every 0.25 m; odometry carries its last pose the rest of the way."""
        frames, published = self.frames, self._published
        if not self._two_localisers and (
            published.links(self.map_frame, frames.base) or published.edge_above(frames.odom)
        ):
            return None
        odometry = self._own_motion
        if odometry is None or frames.odom == self.map_frame:
            return None
        for (parent, _), rows in self.window.rows("amcl_pose").items():
            track, clock = self.window.track("amcl_pose", *rows, corrects=True), self.window.clock
            poses, then = track.poses[:, :7].copy(), track.poses[:1, 7:]
            if track.elapsed_s[0] < clock.elapsed_s[0] and not np.isnan(then).any():
                since = rigid.compose(rigid.invert(then), clock.poses[:1])
                poses[:1] = rigid.compose(poses[:1], since)
            read = odometry.at(np.maximum(track.elapsed_s, clock.elapsed_s[0]))
            poses = rigid.compose(poses, rigid.invert(read))
            return Edge(parent, replace(track, poses=poses), "stepwise")
        return None

    @cached_property
    def _own_motion(self) -> Track | None:
        """The base in the odometry frame. TF comes first: it is what Nav2 steers by."""
        sources = [each for each in self.odometry.sources if each.frame == self.frames.odom]
        by_tf = [each for each in sources if each.name == TF]
        edge = self._published.edge_above(self.frames.body)
        # The localiser's corrections fit TF's odometry alone, even when that is discredited.
        if not by_tf and edge and (edge.parent, edge.kind) == (self.frames.odom, "moving"):
            return None
        return self.odometry.track((by_tf or sources)[0]) if sources else None

    def _edge_above(self, frame: str) -> Edge | None:
        edge = self._published.edge_above(frame)
        if frame == self.frames.odom:
            return self._amcl or edge
        if frame != self.frames.body:
            return edge
        base, last_s = self.frames.base, self.window.clock.elapsed_s[-1:]
        offset = None if frame == base else self._published.lookup(base, frame, last_s)
        offset = rigid.IDENTITY if offset is None else offset
        if edge is not None and edge is self._localiser and not self._amcl:
            own = self.odometry.track()
            return replace(edge, track=edge.track.filled_by(own.moved(offset))) if own else edge
        own = self._own_motion
        return Edge(self.frames.odom, own.moved(offset)) if own else None
