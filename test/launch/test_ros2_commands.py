"""`ros2 launch` and `ros2 run`, as users type them."""

import subprocess

import pytest

from navmetrics_ros import evaluate, load_results
from support.data import SAMPLE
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
