"""Where the robot was, by its own account and in truth, over one stretch of the history."""

from __future__ import annotations

import weakref
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from navmetrics_ros.arrays import Floats
from navmetrics_ros.scoring import rigid
from navmetrics_ros.scoring.frames import Edge, Tree
from navmetrics_ros.scoring.history import History
from navmetrics_ros.scoring.observations import Pose
from navmetrics_ros.scoring.odometry import LONGEST_STEP_S, Track
from navmetrics_ros.scoring.series import NEVER
from navmetrics_ros.settings import Settings

_OTHER_CLOCK_S = 5.0
"""Stamps further than this from the odometry's are on another clock."""
_LONG_AGO_S = -1e9
_STALE_POSE_S = 1.0
_STALE_LOCALISATION_S = 5.0


class Locator:
    """Answers from what arrived between `start` (with its look-back) and `until`."""

    def __init__(
        self, history: History, settings: Settings, map_frame: str, start: int, until: int
    ) -> None:
        self._history, self._settings, self.map_frame = history, settings, map_frame
        self._start, self._since, self._until = start, history.look_back(start), until
        self._epoch = -NEVER
        for reset in history.resets.between(self._since, until, previous=True):
            if reset.arrival <= start:
                self._epoch = reset.arrival
            else:
                self._until = min(self._until, reset.arrival - 1)
        self._since = max(self._since, self._epoch)
        odom_frame, child = history.odometry_frames(until) or (settings.odom_frame, "")
        self.odom_frame = odom_frame or settings.odom_frame
        self._odometry = history.odometry.between(
            self._since, self._until, previous=self._since > self._epoch
        )
        self._body_frame = child or self._moving_child()
        self._base_frame = settings.base_frame or self._body_frame
        self._by_amcl = False
        # A cycle would keep views of the history alive until the next garbage collection.
        self.tree = Tree(partial(Locator._edge_above, weakref.proxy(self)))

    @cached_property
    def track(self) -> Track:
        """Odometry: from its topic, or from TF where that begins earlier or goes on longer."""
        odometry = self._odometry
        child = self._moving_child(self._body_frame)
        by_tf = self._samples("tf", child, self.odom_frame)
        if by_tf is None or not self._is_the_robot(child):
            return odometry
        track = by_tf[1]
        if len(odometry):
            moments = np.array(
                [self._start, odometry.arrivals[0], odometry.arrivals[-1], self._until]
            )
            start_s, first_s, last_s, end_s = track.stamps_s[track.index_at(moments)]
            if max(first_s - start_s, end_s - last_s) <= _STALE_POSE_S:
                return odometry
        steps_s = np.diff(track.stamps_s, prepend=track.stamps_s[0])
        steady = (steps_s > 0) & (steps_s <= LONGEST_STEP_S)
        return replace(track, elapsed_s=np.cumsum(steps_s * steady))

    @cached_property
    def frame(self) -> str:
        """The frame that the episode is scored in: the map's, or failing that odometry's."""
        if self.tree.links(self.map_frame, self._base_frame):
            return self.map_frame
        if self.truth is not None and (
            self._settings.ground_truth_to_map or self.tree.links(self.map_frame, self.truth.parent)
        ):
            return self.map_frame
        return self.odom_frame

    @property
    def believed_source(self) -> str:
        """The `pose_source` of `believed`."""
        if self.frame == self.odom_frame:
            return "odom"
        return "amcl_pose" if self._is_by_amcl() else "tf"

    @cached_property
    def truth(self) -> Edge | None:
        """Ground truth in its own frame, if it was asked for and has come."""
        if self._settings.ground_truth_topic:
            return self._moving_edge("ground_truth", "")
        if self._settings.ground_truth_frame:
            return self._moving_edge("tf", self._settings.ground_truth_frame)
        return None

    def believed(self, stamps_s: Floats) -> Floats | None:
        """The robot's own estimate of its pose in `frame`."""
        if not len(self.track):
            return None
        return self.tree.lookup(self.frame, self._base_frame, stamps_s)

    def true(self, stamps_s: Floats) -> Floats | None:
        """Ground truth in `frame`, if it covers these times and can be brought there."""
        if self.truth is None or not self.truth_covers(stamps_s):
            return None
        if self._settings.ground_truth_to_map:
            origin: Floats | None = rigid.from_planar(*self._settings.ground_truth_to_map)
        elif self.truth.parent == self.frame:
            return self.truth.at(stamps_s) + np.zeros((len(stamps_s), 1))
        else:
            origin = self.tree.lookup(self.frame, self.truth.parent, stamps_s)
        if origin is None:
            return None
        return np.broadcast_to(rigid.compose(origin, self.truth.at(stamps_s)), (len(stamps_s), 7))

    def truth_covers(self, stamps_s: Floats) -> bool:
        """Whether ground truth reaches to within a second of the first and last of these times."""
        return self.truth is not None and bool(
            self.truth.stamps_s[0] <= stamps_s[0] + _STALE_POSE_S
            and self.truth.stamps_s[-1] >= stamps_s[-1] - _STALE_POSE_S
        )

    def best(self, stamps_s: Floats) -> Floats | None:
        """Ground truth where there is any, else the robot's estimate."""
        poses = self.true(stamps_s)
        return self.believed(stamps_s) if poses is None else poses

    def is_localisation_stale(self, stamp_s: float) -> bool:
        """Whether a localiser that had been publishing had stopped by then."""
        edge = self.tree.edge_above(self.odom_frame)
        return bool(
            edge
            and edge.stepwise
            and not self._by_amcl
            and edge.stamps_s[-1] < stamp_s - _STALE_LOCALISATION_S
        )

    def stamp_at(self, arrival: int) -> float:
        """The newest odometry stamp received by then, or else the first one after."""
        return float(self.track.stamps_s[self.track.index_at(arrival)]) if len(self.track) else 0.0

    def place(self, pose: Pose, frame: str, arrival: int) -> Pose | None:
        """A pose given in any frame at one moment, in the frame of the episode."""
        if frame == self.frame:
            return pose
        origin = self.tree.lookup(self.frame, frame, np.array([self.stamp_at(arrival)]))
        if origin is None:
            return None
        placed = rigid.compose(origin, rigid.from_planar(pose[0], pose[1], pose[2] or 0.0))
        yaw = None if pose[2] is None else float(rigid.yaws(placed)[0])
        return float(placed[0, 0]), float(placed[0, 1]), yaw

    def likely_goal_frames(self) -> tuple[str, str]:
        """The frames other than the map's that people give goals in."""
        return self.odom_frame, self._base_frame

    def _is_the_robot(self, frame: str) -> bool:
        above = self._static_edge(self._body_frame)
        return frame == self._body_frame or (above is not None and above.parent == frame)

    def _is_by_amcl(self) -> bool:
        return self.tree.edge_above(self.odom_frame) is not None and self._by_amcl

    def _edge_above(self, frame: str) -> Edge | None:
        if frame == self._body_frame:
            return self._body_edge()
        if frame == self.odom_frame:
            return self._localisation()
        return self._moving_edge("tf", frame) or self._static_edge(frame)

    def _body_edge(self) -> Edge | None:
        """TF comes first: it is what Nav2 steers by, and may be a filter's better estimate."""
        odometry = self._odometry
        edge = None if self._is_by_amcl() else self._moving_edge("tf", self._body_frame)
        if edge and (not len(odometry) or edge.stamps_s[-1] >= odometry.stamps_s[-1] - 0.5):
            return edge
        if edge is None and (static := self._static_edge(self._body_frame)):
            # Odometry may name base_link while TF moves base_footprint above it.
            moving = self._moving_edge("tf", static.parent) or self._static_edge(static.parent)
            if moving and static.parent not in (self.odom_frame, self.map_frame):
                return static
        if not len(odometry):
            return edge
        return Edge(
            self.odom_frame,
            odometry.stamps_s,
            odometry.poses,
            max_speed=(self._settings.max_speed or 2.0),
        )

    def _localisation(self) -> Edge | None:
        if found := self._samples("tf", self.odom_frame):
            return self._corrections(*found)
        if edge := self._static_edge(self.odom_frame):
            return edge
        found = self._samples("amcl_pose", "")
        if found is None or not len(self._odometry) or self.odom_frame == self.map_frame:
            return None
        # AMCL speaks only every 0.25 m; odometry carries its last pose the rest of the way.
        self._by_amcl = True
        parent, track = found
        read = np.where(np.isnan(track.poses[:, 7:]), self._odometry.poses[0], track.poses[:, 7:])
        poses = rigid.compose(track.poses[:, :7], rigid.invert(rigid.normalised(read)))
        return self._corrections(parent, replace(track, poses=poses))

    def _corrections(self, parent: str, track: Track) -> Edge:
        """Each correction holds from its stamp, or from its arrival if it is dated ahead."""
        stamps_s = track.stamps_s
        if len(self.track):
            clock_s = self.track.stamps_s[self.track.index_at(track.arrivals)]
            usable = (stamps_s <= clock_s) & (stamps_s >= clock_s - _OTHER_CLOCK_S)
            stamps_s = np.where(usable, stamps_s, clock_s)
            stamps_s[track.arrivals < self._since] = _LONG_AGO_S
        return Edge(parent, np.maximum.accumulate(stamps_s), track.poses, stepwise=True)

    def _static_edge(self, frame: str) -> Edge | None:
        found = self._samples("tf_static", frame)
        return None if found is None else Edge(found[0], np.zeros(1), found[1].poses[-1:])

    def _moving_edge(self, stream: str, frame: str) -> Edge | None:
        found = self._samples(stream, frame)
        if found is None:
            return None
        parent, track = found
        stamps_s, poses = track.stamps_s, track.poses
        if len(self.track) and self.track is self._odometry:
            clock_s = self.track.stamps_s[self.track.index_at(track.arrivals)]
            strays = np.abs(stamps_s - clock_s) > _OTHER_CLOCK_S
            # Before the first odometry there is no clock to differ from.
            judged = track.arrivals >= self.track.arrivals[0]
            if 2 * np.count_nonzero(strays & judged) > np.count_nonzero(judged):
                stamps_s = np.where(judged, clock_s, _LONG_AGO_S)
        if (stamps_s[1:] < stamps_s[:-1]).any():
            order = np.argsort(stamps_s, kind="stable")
            stamps_s, poses = stamps_s[order], poses[order]
        return Edge(parent, stamps_s, poses, max_speed=(self._settings.max_speed or 2.0))

    def _samples(self, stream: str, child: str, parent: str = "") -> tuple[str, Track] | None:
        """A frame's poses in its newest parent. Only static ones outlive a reset of the clock."""
        found = []
        for name, series in self._history.poses.get((stream, child), {}).items():
            arrivals, rows = series.between(self._since, self._until, previous=True)
            if stream != "tf_static" and len(arrivals) and arrivals[0] < self._epoch:
                # The last one before the reset may be the first of the new clock.
                early_s = abs(rows[0, 0] - self._odometry.stamps_s[0])
                if early_s > _STALE_POSE_S and (child != self.odom_frame or len(arrivals) > 1):
                    arrivals, rows = arrivals[1:], rows[1:]
            if len(arrivals) and parent in ("", name):
                found.append((name, Track(arrivals, rows[:, 0], rows[:, 0], rows[:, 1:])))
        return max(found, key=lambda each: (each[1].arrivals[-1], each[0]), default=None)

    def _moving_child(self, likeliest: str = "") -> str:
        """The frame that TF moves in the odometry frame, which odometry need not name."""
        children = [
            child
            for (stream, child), parents in self._history.poses.items()
            if stream == "tf"
            and self.odom_frame in parents
            and parents[self.odom_frame].count_until(self._until)
        ]
        return min(
            children, key=lambda c: (c != likeliest, "base" not in c, c), default="base_link"
        )
