"""Bytes that rclpy writes, and objects that it reads, decode as those of rosbags do."""

import importlib

import numpy as np
import pytest

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.topics import Source
from support import messages as m

serialization = pytest.importorskip("rclpy.serialization")

CASES = [
    ("odom", [m.odometry(1.5, 2, 3, 1)]),
    ("amcl_pose", [m.pose_with_covariance(1.5, 2, 3, 1)]),
    ("tf", [m.tf([(1, "map", "odom", 1, 2, 0), (1, "odom", "base", 3, 4, 1)])]),
    ("map", [m.occupancy_grid(Grid(np.eye(3, dtype=np.int8), 0.05, (1, 2, 0)))]),
    ("plan", [m.path(1, [(0, 0), (1, 1), (2, 2)])]),
    ("goal", [m.pose_stamped(1, 2, 3)]),
    ("status", [m.status([(1, 2, 3), (2, 4, 4), (3, 6, 5)])]),
    ("feedback", [m.feedback(1, 2)]),
    ("feedback", [m.feedback(1, 2, through=[(1, 2)])]),
    ("introspection", [m.send_goal_event(1, (1, 2))]),
    ("introspection", [m.send_goal_event(1, through=[(1, 2), (3, 4)])]),
    ("rosout", [m.begin_navigating(1, 2)]),
    ("contact", [m.boolean(True)]),
    ("contact", [m.empty()]),
    ("contact", [m.counter(1), m.counter(2)]),
    ("scan", [m.scan(1, [0.1] * 5)]),
    ("collision_monitor", [m.collision_monitor(1, "stop")]),
    ("teleop", [m.twist(1)]),
    ("teleop", [m.twist(1, stamped=True)]),
    ("command", [m.string('{"name": "takeover"}')]),
]


def ros_class(type_name):
    package, kind, name = type_name.split("/")
    pytest.importorskip(package)
    module = importlib.import_module(f"{package}.{kind}")
    if kind == "msg":
        return getattr(module, name)
    action, part = name.split("_", 1)
    parts = getattr(module, action).Impl
    if part == "FeedbackMessage":
        return parts.FeedbackMessage
    if not hasattr(parts.SendGoalService, "Event"):
        pytest.skip("this distribution has no service introspection")
    return parts.SendGoalService.Event


@pytest.mark.parametrize(
    ("role", "messages"), CASES, ids=[each[0][0].split("/")[-1] for _, each in CASES]
)
def test_same_observations(role, messages):
    type_name = messages[0][0]
    kind = ros_class(type_name)

    def deserialize(_, data):
        return serialization.deserialize_message(data, kind)

    rewritten = [
        (type_name, serialization.serialize_message(deserialize(None, data)))
        for _, data in messages
    ]
    decoder = Decoder(Settings(scan_collision_range=0.2), "", deserialize)
    found = decoder.decode(Source("/topic", type_name, role), m.raw(rewritten))
    assert len(found) >= 1
    assert m.flatten(found) == m.flatten(m.decode(role, messages, scan_collision_range=0.2)[0])
