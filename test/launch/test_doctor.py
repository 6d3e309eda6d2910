"""`navmetrics doctor` with the real tf2_ros."""

import sys
import time

import pytest
from nav_msgs.msg import Odometry
from tf2_msgs.msg import TFMessage

from support import messages as m
from support.data import SAMPLE

DOCTOR = [sys.executable, "-m", "navmetrics_ros", "doctor"]


def test_tf2_agrees_with_the_sample(spawn):
    child = spawn([*DOCTOR, SAMPLE / "office_clean"])
    assert child.wait() == 0
    assert "map -> odom -> base_footprint, and tf2_ros agrees." in child.log


@pytest.mark.parametrize(
    ("localiser", "late_s", "verdict", "explanation"),
    [
        (("map", "dock"), 0, "failure", "not part of the same tree"),
        (("world", "odom"), 0, "failure", "does not exist"),
        (("map", "odom"), 100, "warning", "extrapolation"),
    ],
)
def test_tf2_explains_a_broken_tree(ros, spawn, localiser, late_s, verdict, explanation):
    odometry = ros.node.create_publisher(Odometry, "odom", 10)
    tf = ros.node.create_publisher(TFMessage, "tf", 10)

    def tick():
        t = time.time()
        odometry.publish(m.odometry(t, 0, 0)[1])
        tf.publish(m.tf([(t - late_s, *localiser, 0, 0), (t, "odom", "base_link", 0, 0)])[1])

    ros.node.create_timer(0.05, tick)
    child = spawn([*DOCTOR, "--seconds", "3"])
    child.wait()
    (line,) = (each for each in child.log.splitlines() if each.split()[:2] == [verdict, "TF"])
    assert explanation in line.partition("tf2_ros says")[2]
