"""An evaluator that loses contact with Nav2 blames nobody for it."""

import signal
import time

from pytest import approx
from std_msgs.msg import String

from support.robot import LiveRobot, Published
from support.scenario import EXECUTING, STATUS, SUCCEEDED


def driving(ros, *nodes):
    robot = LiveRobot(ros).status({})
    for node in nodes:
        assert robot.keep(30, until=lambda node=node: "Ready" in node.log)
    robot.keep(1)
    robot.goal(2, 0).status({1: EXECUTING}).drive(1, 0).keep(3)
    return robot


def test_two_evaluators_outlast_a_stall_and_a_server_that_is_missing_for_a_while(
    ros, spawn, tmp_path
):
    nodes = [spawn.eval_node("-r", f"__node:={name}", out=tmp_path / name) for name in "ab"]
    commands, robot = ros.collect(String, "/navmetrics/command"), driving(ros, *nodes)
    nodes[0].process.send_signal(signal.SIGSTOP)
    robot.keep(13)
    # Cyclone DDS has forgotten the server by now, and Fast DDS would have after 20 s.
    ros.between_spins(robot.node.destroy_publisher, robot.publishers.pop(STATUS))
    nodes[0].process.send_signal(signal.SIGCONT)
    robot.keep(3)
    robot.status({1: EXECUTING}).keep(4)
    robot.drive(2, 0).status({1: SUCCEEDED})
    for episode in Published(ros).wait(2):
        assert (episode["end_reason"], episode["success"]) == ("succeeded", True)
        assert episode["path_length_m"] == approx(2)
    assert commands == []


def test_a_server_that_went_while_nothing_was_heard_leaves_the_outcome_unknown(
    ros, spawn, tmp_path
):
    robot, published = driving(ros, spawn.eval_node(out=tmp_path / "results")), Published(ros)
    time.sleep(3)
    ros.between_spins(robot.node.destroy_publisher, robot.publishers.pop(STATUS))
    time.sleep(3)
    assert robot.keep(60, until=lambda: published.raw)
    (episode,) = published.wait(1)
    assert (episode["success"], episode["ne_m"]) == (None, None)
    assert {"cut_off", "server_lost"} & set(episode["flags"]) == {"cut_off"}
