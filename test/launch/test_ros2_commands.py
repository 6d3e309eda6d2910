"""`ros2 launch` and `ros2 run`, as users type them."""

import json
import os
import re
import signal
import subprocess
import time

import pytest

from navmetrics_ros import evaluate, load_results
from support.data import ROOT, SAMPLE
from support.robot import LiveRobot
from support.truth import assert_agree

LAUNCH = ["ros2", "launch", "navmetrics_ros", "eval.launch.py"]


def test_a_bag_is_scored_with_the_reference_planner_and_everything_exits(spawn, tmp_path):
    bag = SAMPLE / "office_rough"
    child = spawn([*LAUNCH, f"bag:={bag}", f"out:={tmp_path}"])
    assert child.wait(timeout_s=120) == 0
    episodes = load_results(tmp_path)
    assert [episode.shortest_path_source for episode in episodes] == ["nav2"] * 8
    for episode in episodes:
        assert episode.shortest_path_m == pytest.approx(episode.geodesic_m, rel=0.05)
    assert_agree(episodes, evaluate(bag))
    assert "8 episodes, success radius 0.2 m" in child.log


@pytest.mark.parametrize(
    ("argument", "cause"), [("bag:=nowhere", "nowhere"), ("timeout:=soon", "give a number")]
)
def test_bad_input_fails_the_launch(spawn, argument, cause):
    child = spawn([*LAUNCH, argument, "shortest_path:=geodesic"])
    assert child.wait(timeout_s=60) != 0
    assert cause in child.log


def test_every_argument_is_described():
    shown = subprocess.run([*LAUNCH, "--show-args"], capture_output=True, text=True, check=True)
    names = "namespace use_sim_time params_file map out labels shortest_path bag record rviz"
    assert all(f"'{name}':" in shown.stdout for name in names.split())
    assert "no description given" not in shown.stdout


def test_ros2_run(spawn):
    child = spawn(["ros2", "run", "navmetrics_ros", "eval_node"])
    child.wait_for_log("Waiting for odometry")
    child.interrupt()
    assert "0 episodes" in child.log


DISCOVERING = "--no-daemon", "--spin-time=3"
"""If echo has not found the publisher when it chooses its QoS, it misses what was latched."""


def test_the_documented_echo_shows_a_whole_episode(ros, spawn, tmp_path):
    (command,) = re.findall(r"ros2 topic echo .*/episode", (ROOT / "docs/node.md").read_text())
    node = spawn.eval_node(out=tmp_path / "results")
    LiveRobot(ros).status({}).navigate(1, 2, 0)
    node.wait_for_log("Episode 1")
    echo = spawn([*command.split(), "std_msgs/msg/String", "--once", *DISCOVERING])
    assert echo.wait() == 0
    (line,) = re.findall(r"(?m)^\{.*", echo.log)
    assert json.loads(line)["spl"] == pytest.approx(1)


def kill_the_recorder(child):
    os.kill(
        int(re.findall(r"\[record-\d+\]: process started with pid \[(\d+)", child.log)[-1]),
        signal.SIGKILL,
    )


def test_a_recorder_that_dies_is_replaced_and_one_that_keeps_dying_ends_the_launch(spawn, tmp_path):
    child = spawn([*LAUNCH, "record:=true", "shortest_path:=geodesic", f"out:={tmp_path}"])
    child.wait_for_log("Recording to")
    time.sleep(15)
    kill_the_recorder(child)
    child.wait_for_log("Starting another bag")
    child.wait_until(lambda: child.log.count("Recording to") == 2)
    kill_the_recorder(child)
    assert child.wait() == 1
    assert "launch without record:=true" in child.log
    assert len(list(tmp_path.glob("recordings/*"))) == 2
