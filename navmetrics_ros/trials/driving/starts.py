"""The three ways of getting the robot to a route's start. None of them is an episode."""

from __future__ import annotations

import logging
import math
from importlib import import_module

from geometry_msgs.msg import PoseWithCovarianceStamped

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.trials.driving.driver import Driver
from navmetrics_ros.trials.driving.gazebo import GazeboModel
from navmetrics_ros.trials.driving.poses import is_near, pose_message, pose_text
from navmetrics_ros.trials.driving.terminal import ask

_LOG = logging.getLogger(__name__)
_HEADING_RAD = 0.5
_ARRIVED_M = 1.0
"""Nav2's word that it has reached a start is taken up to here, for it would get no nearer."""
_TRIES = 3
_PLACED_M, _PLACED_RAD = 0.05, 0.05
"""The standard deviations of a pose that is given to the localiser."""
_LOCALISER_S = 1.5
"""AMCL dates its corrections a second ahead, so Nav2 steers by the old pose for that long."""
_CLEAR_SERVICES = (
    "global_costmap/clear_entirely_global_costmap",
    "local_costmap/clear_entirely_local_costmap",
)


class Starts:
    """Each public method returns with the robot at rest at the start."""

    def __init__(
        self, driver: Driver, *, tolerance_m: float, timeout_s: float, model: GazeboModel | None
    ) -> None:
        self._driver, self._connection, self._robot = driver, driver.connection, driver.robot
        self._tolerance_m, self._timeout_s, self._model = tolerance_m, timeout_s, model
        self._initial_pose = self._connection.node.create_publisher(
            PoseWithCovarianceStamped, self._connection.name("initialpose"), 1
        )

    def go(self, start: Pose) -> None:
        """Drive there, unless the robot is there already."""
        self._robot.come_to_rest()
        if self._is_at(self._robot.locate(), start):
            return
        for _ in range(_TRIES):
            _LOG.info("  Driving to the start, %s. This is not scored.", pose_text(start))
            verdict = self._driver.drive(start, timeout_s=self._timeout_s).verdict
            if verdict != "aborted":
                break
        self._robot.come_to_rest()
        here, reach_m = self._robot.locate(), max(_ARRIVED_M, self._tolerance_m)
        if verdict != "succeeded" or not is_near(here, start, within_m=reach_m, within_rad=math.pi):
            raise NavmetricsError(
                f"The robot did not get to the start, {pose_text(start)}: the drive ended as "
                f"{verdict or 'lost'} at {pose_text(here)}. Free the robot, or use --between wait."
            )

    def wait(self, start: Pose) -> None:
        """Let the operator measure, and place the robot."""
        ask(self._connection, f"  Press Enter when the robot may start from {pose_text(start)}: ")
        while not self._is_at(here := self._robot.locate(), start):
            answer = ask(
                self._connection,
                f"  The robot takes itself to be at {pose_text(here)}. Enter looks again, d drives "
                "it to the start, p says that you have put it there: ",
            )
            if answer == "d":
                self.go(start)
                return
            if answer == "p":
                self._localise(start)
        self._robot.come_to_rest()

    def reset(self, start: Pose) -> None:
        """Move the simulated robot there, and tell the localiser."""
        robot = self._robot
        robot.come_to_rest()
        self._driver.require_idle()
        if self._model:
            self._model.move_to(start)
            self._pass_robot_time(_LOCALISER_S / 3)
        self._localise(start)
        if (true := robot.true()) and not self._is_at(true, start):
            raise NavmetricsError(
                f"After the reset the robot is truly at {pose_text(true)}, not at "
                f"{pose_text(start)}. Check --gz-model and the evaluator's ground_truth_to_map."
            )

    def _localise(self, start: Pose) -> None:
        message = PoseWithCovarianceStamped()
        message.header.frame_id, message.pose.pose = self._robot.frame, pose_message(start)
        message.pose.covariance[[0, 7, 35]] = _PLACED_M**2, _PLACED_M**2, _PLACED_RAD**2
        for _ in range(_TRIES):
            stamp = message.header.stamp
            stamp.sec, stamp.nanosec = divmod(int(self._robot.stamp_s * 1e9), 10**9)
            self._initial_pose.publish(message)
            self._pass_robot_time(_LOCALISER_S)
            if self._is_at(self._robot.locate(), start):
                self._clear_costmaps()
                return
        raise NavmetricsError(
            f"The localiser does not take the pose on {self._initial_pose.topic_name}. Check that "
            "AMCL is running, or use --between go."
        )

    def _clear_costmaps(self) -> None:
        """Until it was relocalised, the robot marked what it saw in the wrong place."""
        connection = self._connection
        served = dict(connection.node.get_service_names_and_types())
        for name in map(connection.name, _CLEAR_SERVICES):
            if name in served:
                kind = import_module("nav2_msgs.srv").ClearEntireCostmap
                client = connection.node.create_client(kind, name)
                if not (
                    connection.wait(client.service_is_ready)
                    and connection.call(client, kind.Request())
                ):
                    _LOG.warning("%s did not answer, so false obstacles may remain.", name)
                connection.node.destroy_client(client)

    def _pass_robot_time(self, duration_s: float) -> None:
        until_s = self._robot.clock_s + duration_s
        self._connection.wait(lambda: self._robot.clock_s >= until_s)

    def _is_at(self, pose: Pose, start: Pose) -> bool:
        return is_near(pose, start, within_m=self._tolerance_m, within_rad=_HEADING_RAD)
