"""The client of the private reference planner. The robot's own planner is never asked."""

from __future__ import annotations

import itertools
import math
import threading
import time
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PolygonStamped
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.ros.names import PLANNER_FRAME, PLANNER_NAMESPACE
from navmetrics_ros.ros.qos import latched
from navmetrics_ros.scoring.observations import PlannerAnswer

_ACTION = "compute_path_to_pose"
_SUCCEEDED = 4
_MAP_UPDATE_S = 0.6
"""Longer than the period of the planner's costmap in config/reference_planner.yaml."""
_HURRIED_TIMEOUT_S = 1.0
_END_CELL_M = 0.075
_SAME_RADIUS_M = 1e-5


def costmap_radius_m(robot_radius: float) -> float:
    """Nav2 draws a round robot as a 16-gon of this radius, and blocks only the circle inside."""
    return max(robot_radius, 0.001) / math.cos(math.pi / 16) + 1e-6


class _UnavailableError(Exception):
    """The planner is missing, inactive or too slow."""


class ReferencePlanner:
    """Used by one thread only, which it may hold for `planner_timeout` but no longer."""

    def __init__(self, host: Node, settings: Settings, hurry: threading.Event) -> None:
        """Raises ImportError without nav2_msgs. Once `hurry` is set, waits are cut short."""
        from nav2_msgs.action import ComputePathToPose
        from nav_msgs.msg import OccupancyGrid

        self._settings, self._hurry, self._action = settings, hurry, ComputePathToPose
        self._node = Node(
            "_client",
            namespace=f"{settings.namespace}/{PLANNER_NAMESPACE}",
            context=host.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._executor = SingleThreadedExecutor(context=host.context)
        self._executor.add_node(self._node)
        self._maps = self._node.create_publisher(OccupancyGrid, "map", latched(1))
        self._footprint_m: float | None = None
        self._map_id, self._map_sent_s = "", 0.0
        self._updated_s = 0.0
        """One update after its first verdict on the current map, the costmap shows that map."""
        self._client: Any = self._connect() if settings.shortest_path == "nav2" else None

    @property
    def may_be_running(self) -> bool:
        """From any thread: whether a planner is expected, or shows in the graph."""
        status = f"{self._node.get_namespace()}/{_ACTION}/_action/status"
        return self._client is not None or bool(self._node.count_publishers(status))

    @property
    def is_running(self) -> bool:
        """Whether a planner offers the action."""
        if self._client is None and self.may_be_running:
            self._client = self._connect()
            self._client.wait_for_server(_HURRIED_TIMEOUT_S)
        return self._client is not None and bool(self._client.server_is_ready())

    def offer_map(self, grid: Grid) -> None:
        """The planner hears of maps only from here, so it plans on the episode's own."""
        from nav_msgs.msg import OccupancyGrid

        if grid.id == self._map_id:
            return
        message = OccupancyGrid()
        message.header.frame_id = PLANNER_FRAME
        message.info.resolution = grid.resolution
        message.info.height, message.info.width = grid.cells.shape
        message.info.origin.position.x, message.info.origin.position.y = map(float, grid.origin[:2])
        message.data = array("b", grid.cells.tobytes())
        self._maps.publish(message)
        self._map_id, self._map_sent_s, self._updated_s = grid.id, time.monotonic(), 0.0

    def wait_until_active(self, grid: Grid, timeout_s: float) -> None:
        """Wait for a planner that is still starting. Until it is active, it rejects requests."""
        deadline_s, corner = time.monotonic() + timeout_s, np.array([grid.origin[:2]] * 2)
        while time.monotonic() < deadline_s and self.ask(grid, corner) is None:
            if self._hurry.wait(0.2):
                return

    def ask(
        self, grid: Grid, stops: Floats, *, robot_radius: float | None = None
    ) -> PlannerAnswer | None:
        """The path through the stops for a robot of that radius, by default the settings'.

        None if the planner did not take the radius, or gave no verdict, in time.
        """
        radius_m = self._settings.radius_or_assumed_m if robot_radius is None else robot_radius
        if not self.is_running:
            return None
        self.offer_map(grid)
        time.sleep(max(0.0, self._map_sent_s + _MAP_UPDATE_S - time.monotonic()))
        try:
            self._use_radius(costmap_radius_m(radius_m))
            asked_s, points = time.monotonic(), self._plan_through(stops)
            self._updated_s = self._updated_s or time.monotonic() + _MAP_UPDATE_S
            if points is None and asked_s < self._updated_s:
                # Nav2 plans as soon as it has the map, on a costmap that is still unknown.
                time.sleep(max(0.0, self._updated_s - time.monotonic()))
                points = self._plan_through(stops)
        except _UnavailableError:
            return None
        return PlannerAnswer(0, grid.id, radius_m, stops, points)

    def close(self) -> None:
        """Leave the graph."""
        self._executor.shutdown()
        if self._client is not None:
            self._client.destroy()
        self._node.destroy_node()

    def _connect(self) -> Any:
        """Not without need: Fast DDS offers each of the robot's messages to every client."""
        from rclpy.action.client import ActionClient

        self._costmap = self._node.create_client(
            SetParameters, "global_costmap/global_costmap/set_parameters"
        )
        self._node.create_subscription(
            PolygonStamped,
            "global_costmap/published_footprint",
            self._on_footprint,
            QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT),
        )
        return ActionClient(self._node, self._action, _ACTION)

    def _use_radius(self, outer_m: float) -> None:
        """Wait until the costmap has been updated for that radius, as its footprint shows.

        The reply proves nothing: a costmap that is not active yet stores parameters unapplied.
        """
        # In this order, since Nav2 complains of a footprint that is wider than the inflation.
        names = ("inflation_layer.inflation_radius", "robot_radius")
        values = [Parameter(name, value=outer_m).to_parameter_msg() for name in names]
        asked_s = time.monotonic()
        while True:
            self._footprint_m = None
            self._wait(lambda: self._footprint_m is not None, asked_s)
            if abs((self._footprint_m or 0.0) - outer_m) < _SAME_RADIUS_M:
                return
            self._wait(self._costmap.service_is_ready, asked_s)
            self._await(self._costmap.call_async(SetParameters.Request(parameters=values)), asked_s)

    def _on_footprint(self, message: Any) -> None:
        corners = message.polygon.points
        self._footprint_m = max((math.hypot(each.x, each.y) for each in corners), default=0.0)

    def _plan_through(self, stops: Floats) -> Floats | None:
        legs = []
        for start, goal in itertools.pairwise(stops):
            if (leg := self._plan(start, goal)) is None:
                return None
            legs.append(leg)
        return np.concatenate(legs)

    def _plan(self, start: Floats, goal: Floats) -> Floats | None:
        request = self._action.Goal(use_start=True)
        for pose, point in ((request.start, start), (request.goal, goal)):
            pose.header.frame_id = PLANNER_FRAME
            pose.pose.position.x, pose.pose.position.y = point.tolist()
        asked_s = time.monotonic()
        handle = self._await(self._client.send_goal_async(request), asked_s)
        if not handle.accepted:
            raise _UnavailableError
        try:
            outcome = self._await(handle.get_result_async(), asked_s)
        except _UnavailableError:
            handle.cancel_goal_async()
            raise
        positions = [each.pose.position for each in outcome.result.path.poses]
        points = np.array([(each.x, each.y) for each in positions]).reshape(-1, 2)
        if outcome.status != _SUCCEEDED or not len(points) or not np.isfinite(points).all():
            return None
        return _between(start, points, goal)

    def _await(self, future: Any, asked_s: float) -> Any:
        try:
            self._wait(future.done, asked_s)
        except _UnavailableError:
            future.cancel()
            raise
        return future.result()

    def _wait(self, condition: Callable[[], bool], asked_s: float) -> None:
        while not condition():
            limit_s = _HURRIED_TIMEOUT_S if self._hurry.is_set() else self._settings.planner_timeout
            if time.monotonic() > asked_s + limit_s or not self.is_running:
                raise _UnavailableError
            self._executor.spin_once(timeout_sec=0.1)


def _between(start: Floats, points: Floats, goal: Floats) -> Floats:
    """The path from the true start to the true goal, with only its corners.

    Planners end on cell centres, and some stop short. Such ends are replaced or joined, so that
    the length is always of the whole way.
    """
    inner = points[np.hypot(*(points - start).T) > _END_CELL_M]
    inner = inner[np.hypot(*(inner - goal).T) > _END_CELL_M]
    path = np.vstack((start, inner, goal))
    steps = np.diff(path[:, 0] + 1j * path[:, 1])
    turns = np.abs(np.angle(steps[1:] * steps[:-1].conj())) > 1e-4
    corners: Floats = path[
        np.concatenate(([True], turns | (steps[1:] == 0) | (steps[:-1] == 0), [True]))
    ]
    return corners
