"""The reference planner's client, against a real action server."""

import math
import threading
import time

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import load_results
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.node.planner import ReferencePlanner, costmap_radius_m
from support import messages as m
from support.live import wait_until
from support.robot import LiveRobot, Published
from support.scenario import EXECUTING, SUCCEEDED, room

ACTION = "/navmetrics/planner/compute_path_to_pose"


class Costmap:
    """As Nav2's: it applies a radius at its next update, and only stores it while not active."""

    def __init__(self, ros):
        from geometry_msgs.msg import PolygonStamped
        from rcl_interfaces.msg import SetParametersResult

        node = ros.create_node("global_costmap", namespace="/navmetrics/planner/global_costmap")
        self.is_active = True
        self._wanted_m = self._outer_m = costmap_radius_m(0.22)
        node.declare_parameter("robot_radius", self._outer_m)
        node.declare_parameter("inflation_layer.inflation_radius", self._outer_m)
        self.node = node

        def on_set(parameters):
            for each in parameters:
                if each.name == "robot_radius" and self.is_active:
                    self._wanted_m = each.value
            return SetParametersResult(successful=True)

        node.add_on_set_parameters_callback(on_set)
        self._footprints = node.create_publisher(PolygonStamped, "published_footprint", 1)
        node.create_timer(0.2, self._update)

    @property
    def inscribed_m(self):
        inflation_m = self.node.get_parameter("inflation_layer.inflation_radius").value
        return min(self._outer_m * math.cos(math.pi / 16), inflation_m)

    def _update(self):
        from geometry_msgs.msg import Point32, PolygonStamped

        self._outer_m, footprint = self._wanted_m, PolygonStamped()
        corners = self._outer_m * np.exp(1j * np.arange(16) * math.pi / 8)
        footprint.polygon.points = [Point32(x=each.real, y=each.imag) for each in corners.tolist()]
        self._footprints.publish(footprint)


class Planner:
    """Bends each path 0.3 m to the side, unless `behaviour` says otherwise."""

    def __init__(self, ros, name=ACTION):
        from nav2_msgs.action import ComputePathToPose
        from rclpy.action import ActionServer, GoalResponse
        from rclpy.callback_groups import ReentrantCallbackGroup

        self.behaviour, self.requests, self.release = "answers", [], threading.Event()
        self._action, self._first_s = ComputePathToPose, 0.0
        self.costmap = Costmap(ros) if name == ACTION else None
        self.radii_m = []
        self.server = ActionServer(
            ros.create_node(f"planner_{len(name)}"),
            ComputePathToPose,
            name,
            self._execute,
            goal_callback=lambda _: (
                GoalResponse.REJECT if self.behaviour == "rejects" else GoalResponse.ACCEPT
            ),
            callback_group=ReentrantCallbackGroup(),
        )

    def _execute(self, handle):
        from geometry_msgs.msg import PoseStamped

        request, result = handle.request, self._action.Result()
        self.requests.append(request)
        self.radii_m.append(self.costmap and self.costmap.inscribed_m)
        if self.behaviour == "stalls":
            self.release.wait(60)
        self._first_s = self._first_s or time.monotonic()
        if self.behaviour == "warms up":
            # Nav2 needs no costmap for a path of no length.
            answers = request.start == request.goal or time.monotonic() > self._first_s + 0.4
        else:
            answers = self.behaviour == "answers"
        if not answers:
            handle.abort()
            return result
        middle = PoseStamped()
        middle.pose.position.x = (request.start.pose.position.x + request.goal.pose.position.x) / 2
        middle.pose.position.y = 0.3
        result.path.poses = [request.start, middle, request.goal]
        handle.succeed()
        return result


def test_a_planner_that_answers_fails_rejects_stalls_and_vanishes(ros, spawn, tmp_path):
    from nav_msgs.msg import OccupancyGrid
    from std_msgs.msg import String

    planner, robots_own = Planner(ros), Planner(ros, "/compute_path_to_pose")
    node = spawn.eval_node(out=tmp_path / "out", shortest_path="nav2", planner_timeout=2.0)
    maps = ros.collect(OccupancyGrid, "/navmetrics/planner/map", latched=True)
    answers = ros.collect(String, "/navmetrics/reference")
    published, robot = Published(ros), LiveRobot(ros, at=(-9, 0)).status({}).wait(1)
    node.wait_for_log("Ready")
    wait_until(lambda: maps)
    for name, behaviour in enumerate(("answers", "fails", "rejects", "stalls", "vanishes"), 1):
        planner.behaviour = behaviour
        if behaviour == "vanishes":
            planner.release.set()
            wait_until(
                lambda: not any(each.is_active for each in planner.server._goal_handles.values())
            )
            ros.between_spins(planner.server.destroy)
        robot.navigate(name, robot.x + 3, 0)
        published.wait(name)
    episodes = load_results(tmp_path / "out")
    assert [(e.shortest_path_source, {f for f in e.flags if "planner" in f}) for e in episodes] == [
        ("nav2", set()),
        ("geodesic", {"planner_failed"}),
        *[("geodesic", {"planner_unavailable"})] * 3,
    ]
    assert [e.shortest_path_m for e in episodes] == approx([2 * math.hypot(1.5, 0.3), 3, 3, 3, 3])
    assert [e.path_length_m for e in episodes] == approx([3] * 5)
    assert (planner.requests[0].use_start, robots_own.requests) == (True, [])

    robot.messages.append(
        (robot.messages[-1][0] + 1, "/navmetrics/reference", *m.string(answers[0].data))
    )
    assert robot.score()[0].shortest_path_m == approx(episodes[0].shortest_path_m)


def test_a_planner_that_was_not_expected_has_no_client_until_it_comes(ros, spawn, tmp_path):
    node = spawn.eval_node(out=tmp_path / "out")
    published, robot = Published(ros), LiveRobot(ros, at=(-9, 0)).status({}).wait(1)
    node.wait_for_log("Ready")
    robot.navigate(1, -6, 0)
    published.wait(1)
    assert not ros.node.count_subscribers(f"{ACTION}/_action/status")

    Planner(ros)
    time.sleep(2)  # For the node to discover it.
    robot.navigate(2, -3, 0)
    assert [each["shortest_path_source"] for each in published.wait(2)] == ["geodesic", "nav2"]


@pytest.mark.parametrize("patience_s", [0, 30])
def test_a_planner_whose_costmap_lags_behind_the_map_is_asked_again(ros, patience_s):
    planner = Planner(ros)
    planner.behaviour = "warms up"
    client = ReferencePlanner(ros.node, Settings(), threading.Event())
    try:
        wait_until(lambda: client.is_running)
        client.wait_until_active(room(), patience_s)
        answer = client.ask(room(), np.array([[0.0, 0.0], [3.0, 0.0]]))
    finally:
        client.close()
    assert answer.points.tolist() == [[0, 0], [1.5, 0.3], [3, 0]]


def test_it_plans_for_the_radius_asked_for_or_not_at_all(ros):
    planner, stops = Planner(ros), np.array([[0.0, 0.0], [3.0, 0.0]])
    client = ReferencePlanner(ros.node, Settings(planner_timeout=4.0), threading.Event())
    try:
        wait_until(lambda: client.is_running and client.ask(room(), stops))
        planner.radii_m.clear()
        answers = [client.ask(room(), stops, robot_radius=each) for each in (0.4, 0.1, None)]
        planner.costmap.is_active = False
        assert client.ask(room(), stops, robot_radius=0.3) is None
    finally:
        client.close()
    assert [each.robot_radius for each in answers] == [0.4, 0.1, 0.22]
    assert planner.radii_m == approx([0.4, 0.1, 0.22], abs=1e-5)


def test_a_stalled_planner_holds_up_neither_odometry_nor_shutdown(ros, spawn, tmp_path):
    planner = Planner(ros)
    planner.behaviour = "stalls"
    node = spawn.eval_node(out=tmp_path / "out", shortest_path="nav2", planner_timeout=1000.0)
    robot = LiveRobot(ros).status({}).wait(1)
    node.wait_for_log("Ready")
    robot.goal(3, 0).status({1: EXECUTING})
    wait_until(lambda: planner.requests)
    robot.drive(1.5, 2).drive(3, 0).status({1: SUCCEEDED})
    assert node.interrupt() == 0
    planner.release.set()
    (episode,) = load_results(tmp_path / "out")
    assert (episode.path_length_m, episode.shortest_path_source) == (approx(5), "geodesic")
