"""The reference planner's client, against Nav2's own planner_server."""

import threading

import numpy as np
from pytest import approx

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.geodesic import Geodesic
from navmetrics_ros.node.planner import ReferencePlanner
from navmetrics_ros.scoring.tracking.polylines import length_m
from support.scenario import room


def test_each_robot_gets_the_shortest_path_for_its_radius(ros, spawn, tmp_path):
    spawn(["ros2", "launch", "navmetrics_ros", "eval.launch.py", f"out:={tmp_path}"])
    # A wall with a door of 0.7 m.
    grid = room((1.5, -3, 1.6, -0.35), (1.5, 0.35, 1.6, 3))
    stops = np.array([[0.0, 0.0], [3.0, 0.0]])
    client = ReferencePlanner(ros.node, Settings(planner_timeout=20.0), threading.Event())
    try:
        client.wait_until_active(grid, 60)
        for radius_m in (0.22, 0.5, 0.1, 0.9, 0.22):
            answer = client.ask(grid, stops, robot_radius=radius_m)
            exact = Geodesic(grid, robot_radius=radius_m).route((0, 0), (3, 0))
            assert length_m(answer.points) == approx(exact.length_m, rel=0.02)
            assert (answer.robot_radius, exact.length_m > 6) == (radius_m, radius_m > 0.35)
    finally:
        client.close()
