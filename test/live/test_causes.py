"""The node finds the causes that the recording shows."""

import json

from pytest import approx

from support import messages as m
from support.data import external
from support.replay import replay
from support.robot import LiveRobot, Published
from support.scenario import ABORTED, EXECUTING


def test_commands_the_log_and_the_battery(ros, spawn, tmp_path):
    spawn.eval_node(out=tmp_path / "out").wait_for_log("Results go to")
    battery = m.build("sensor_msgs/msg/BatteryState", {"voltage": 12, "current": -3})
    robot = LiveRobot(ros).status({}).log("Activating", "controller_server")
    robot.each_tick += [
        lambda: robot.say("/cmd_vel", m.twist(0.5)),
        lambda: robot.say("/battery_state", battery),
    ]
    robot.wait(1).goal(3, 0).status({1: EXECUTING}).drive(1, 0).wait(6)
    robot.log("Failed to make progress", "controller_server").wait(2).status({1: ABORTED}).wait(1)
    (episode,) = Published(ros).wait(1)
    assert [each["kind"] for each in episode["events"]] == ["stuck", "no_progress", "aborted"]
    assert episode["cause"] == "stuck"
    assert episode["energy_wh"] == approx(36 * episode["duration_s"] / 3600)


def test_real_nav2_failing_for_known_reasons(ros, spawn, tmp_path):
    bag = external("nav2_faults/office_1")
    causes = [each["cause"] for each in json.loads((bag / "truth.json").read_text())["goals"]]
    spawn.eval_node(out=tmp_path / "out").wait_for_log("Results go to")
    published = Published(ros)
    replay(ros.node, bag, rate=10)
    assert [each["cause"] or "none" for each in published.wait(len(causes))] == causes
