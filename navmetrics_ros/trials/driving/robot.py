"""Where the robot is and what its clock says, worked out as the evaluator works them out."""

from __future__ import annotations

import time

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.ros.intake import Intake
from navmetrics_ros.scoring.observations import MapUpdate, Poses
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.history import History
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.series import SECOND
from navmetrics_ros.trials.driving.connection import Connection
from navmetrics_ros.trials.driving.poses import is_near

_ROLES = ("odom", "tf", "tf_static", "amcl_pose", "ground_truth", "map")
_READ_EVERY = SECOND // 10
_DISCOVER_EVERY = SECOND
_KEPT = 15 * SECOND
_FRESH_S = 2.0
_LEAP_S = 30.0
_REST_S = 0.4
_LONGEST_COAST_S = 5.0


class Robot:
    """The attributes are kept up to date throughout the connection's waits."""

    def __init__(self, connection: Connection, settings: Settings, *, frame: str) -> None:
        self._connection, self._settings, self.frame = connection, settings, frame
        self._intake = Intake(connection.node, settings, only_listens=True, only_roles=_ROLES)
        self._history, self._discovered = History(settings), 0
        self._ticked_s = -float("inf")
        self._locator: Locator | None = None
        self.stamp_s = 0.0
        """The stamp of the newest pose."""
        self.clock_s = 0.0
        """The same without leaps forward, such as a robot makes when it first hears the time."""
        self.grid: Grid | None = None
        """The map that the robot navigates by, if it is published."""
        connection.pollers.append(self._poll)

    @property
    def silent_s(self) -> float:
        """For how long the robot's clock has stood still."""
        return time.monotonic() - self._ticked_s

    def believed(self) -> Pose | None:
        """Where the robot takes itself to be."""
        locator = self._locator
        if locator is None or locator.frame != self.frame or self.silent_s > _FRESH_S:
            return None
        return rigid.to_planar(locator.believed(locator.window.clock.elapsed_s[-1:]), 0)

    def true(self) -> Pose | None:
        """Where it is, if the evaluator has ground truth."""
        if (locator := self._locator) is None:
            return None
        return rigid.to_planar(locator.true(locator.window.clock.elapsed_s[-1:]), 0)

    def locate(self) -> Pose:
        """Wait for the robot to be localised."""
        self._connection.wait(self.believed, self._connection.meeting_s)
        if pose := self.believed():
            return pose
        if self.silent_s > _FRESH_S:
            raise NavmetricsError(
                f"No odometry is coming on {self._connection.name(self._settings.odom_topic)}. "
                "Start the robot, or let the simulator run."
            )
        raise NavmetricsError(
            f"The robot is not localised in the frame {self.frame}. Give it its pose (2D Pose "
            "Estimate in RViz); `navmetrics doctor` checks the rest."
        )

    def come_to_rest(self) -> None:
        """Give the robot a moment to stop, so that no episode inherits another's motion."""
        deadline_s = time.monotonic() + _LONGEST_COAST_S
        while time.monotonic() < deadline_s:
            before = self.locate()
            self._connection.pause(_REST_S)
            if is_near(before, self.locate(), within_m=0.01, within_rad=0.02):
                return

    def _poll(self) -> None:
        intake = self._intake
        if intake.clock.now() - intake.until < _READ_EVERY:
            return
        intake.drain()
        now = intake.until
        if now - self._discovered > _DISCOVER_EVERY:
            self._discovered = now
            intake.discover()
            self._history.forget_before(now - _KEPT)
        found = intake.decode()
        self._history.add_poses([each for each in found if isinstance(each, Poses)])
        for each in found:
            if isinstance(each, MapUpdate):
                self.grid = each.grid
        locator = Locator(self._history, self._settings, self.frame, now, now + SECOND)
        if len(locator.window.clock):
            self._locator, stamp_s = locator, float(locator.window.clock.stamps_s[-1])
            if step_s := stamp_s - self.stamp_s:
                self.clock_s += 0.0 if self.stamp_s and step_s > _LEAP_S else step_s
                self.stamp_s, self._ticked_s = stamp_s, time.monotonic()
