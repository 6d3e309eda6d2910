"""Replay gives a listener the recorded bytes, and keeps away from robots."""

import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import OccupancyGrid, Odometry

from navmetrics_ros.core.errors import NavmetricsError
from support.data import SAMPLE
from support.live import wait_until
from support.replay import replay

BAG = SAMPLE / "office_rough"
ODOMETRY_MESSAGES = 3875  # From the bag's metadata.yaml.


def test_every_message_arrives_in_order_but_no_command(ros):
    odometry = ros.collect(Odometry, "/r1/odom")
    commands = ros.collect(Twist, "/r1/cmd_vel")
    topics = ["/odom", "/map", "/cmd_vel", "/plan"]
    sent = replay(ros.node, BAG, rate=40, topics=topics, skip=["/plan"], namespace="r1")

    assert sent == ODOMETRY_MESSAGES + 1
    wait_until(lambda: len(odometry) == ODOMETRY_MESSAGES)
    stamps = [(each.header.stamp.sec, each.header.stamp.nanosec) for each in odometry]
    assert stamps == sorted(stamps)
    assert commands == []
    maps = ros.collect(OccupancyGrid, "/r1/map", latched=True)
    assert wait_until(lambda: maps)[0].header.frame_id == "map"


def test_it_refuses_a_domain_where_a_robot_is_driven(ros):
    odometry = ros.collect(Odometry, "/odom")
    ros.create_node("controller").create_publisher(Twist, "/r2/cmd_vel", 1)
    with pytest.raises(NavmetricsError, match="publishes /r2/cmd_vel"):
        replay(ros.node, BAG, rate=40)
    assert odometry == []


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"ROS_DISTRO": "jazzy", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, "RANGE=LOCALHOST"),
        ({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "0"}, "ROS_LOCALHOST_ONLY=1"),
        ({"ROS_STATIC_PEERS": "127.0.0.1"}, "unset ROS_STATIC_PEERS"),
        ({"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}, "rmw_fastrtps_cpp"),
    ],
)
def test_it_refuses_unless_confined_to_localhost(monkeypatch, settings, remedy):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(NavmetricsError, match=remedy):
        replay(None, BAG, rate=1)
