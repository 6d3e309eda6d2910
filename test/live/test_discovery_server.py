"""Under a Fast DDS Discovery Server, with a robot and a shell that are plain clients."""

import os
import sys

import pytest
from pytest import approx
from rclpy.utilities import get_rmw_implementation_identifier
from std_msgs.msg import Bool

from navmetrics_ros.core.errors import NavmetricsError
from support import messages as m
from support.domain import private_server, require_localhost
from support.live import Ros
from support.robot import LiveRobot, Published
from support.scenario import EXECUTING, SUCCEEDED

pytestmark = pytest.mark.skipif(
    "fastrtps" not in get_rmw_implementation_identifier(), reason="only Fast DDS has the server"
)


@pytest.fixture
def ros(discovery_server):
    running = Ros(super_client=False)
    yield running
    running.close()


def test_the_node_finds_the_bumper_and_the_joystick(ros, spawn, tmp_path):
    spawn.eval_node(out=tmp_path / "results")
    robot = LiveRobot(ros).status({}).say("/base/left_bumper", m.boolean(False))
    robot.advertise("/joy_vel", m.twist(0.1)[0])
    robot.wait(1).goal(2, 0).status({1: EXECUTING}).drive(1, 0)
    robot.say("/base/left_bumper", m.boolean(True))
    for _ in range(20):
        robot.tick().say("/joy_vel", m.twist(0.1))
    robot.wait(2).drive(2, 0).status({1: SUCCEEDED})
    (episode,) = Published(ros).wait(1)
    assert (episode["collisions"], episode["takeovers"], episode["spl"]) == (1, 1, approx(1))


@pytest.mark.parametrize(
    "joining",
    [
        "from navmetrics_ros.doctor.live import quiet_node\nwith quiet_node('a') as node:",
        "from navmetrics_ros.record.recorder import quiet_node\nwith quiet_node('a') as node:",
        "from navmetrics_ros.trials.driving.connection import open_connection\n"
        "with open_connection(namespace='', patience_s=1) as made:\n    node = made.node",
    ],
    ids=["doctor", "record", "run"],
)
def test_the_commands_see_a_topic_that_they_do_not_use(ros, spawn, joining):
    ros.node.create_publisher(Bool, "/base/left_bumper", 1)
    waiting = "    while not node.count_publishers('/base/left_bumper'): time.sleep(0.1)"
    assert spawn([sys.executable, "-c", f"import time\n{joining}\n{waiting}"]).wait() == 0


def test_a_replay_trusts_only_the_server_of_its_own_domain(discovery_server, monkeypatch):
    require_localhost()
    for other in ("127.0.0.1:11811", private_server(int(os.environ["ROS_DOMAIN_ID"]) + 1)):
        monkeypatch.setenv("ROS_DISCOVERY_SERVER", other)
        with pytest.raises(NavmetricsError, match="unset ROS_DISCOVERY_SERVER"):
            require_localhost()
