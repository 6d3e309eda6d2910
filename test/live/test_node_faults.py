"""An episode that has ended reaches the disk, whatever befalls the node afterwards."""

import os
import sys

import pytest
from pytest import approx

from navmetrics_ros import load_results
from support.children import node_command
from support.data import ROOT
from support.robot import LiveRobot
from support.scenario import Scenario

BROKEN_SCORER = (
    "from navmetrics_ros.scoring import scorer; scorer.choose = None;"
    "from navmetrics_ros.node.main import main; main()"
)


@pytest.fixture
def hung(ros, spawn, tmp_path):
    """A node whose metric hangs on its first episode."""
    path = os.pathsep.join([str(ROOT / "test"), os.environ.get("PYTHONPATH", "")])
    env = {**os.environ, "PYTHONPATH": path}
    node = spawn.eval_node(out="out", metrics="support.bad_metrics:sleeps", env=env)
    node.wait_for_log("Results go to")
    LiveRobot(ros).status({}).navigate(1, 1, 0)
    node.wait_until((tmp_path / "sleeping").exists)
    return node


def test_ctrl_c_is_heeded_while_a_metric_hangs(hung, tmp_path):
    assert hung.interrupt() == 0
    (episode,) = load_results(tmp_path / "out")
    assert (episode.spl, episode.custom) == (approx(1), {"sleeps": None})


def test_an_episode_survives_a_kill_while_it_is_scored(hung, spawn, tmp_path):
    hung.kill()
    spawn.eval_node(out="out").wait_for_log("which holds 1 episodes")
    (episode,) = load_results(tmp_path / "out")
    assert (episode.success, episode.path_length_m) == (True, approx(1))
    assert "scoring_failed" in episode.flags


def test_a_fault_in_scoring_keeps_the_episode_and_sets_the_exit_code(ros, spawn, tmp_path):
    node = spawn([sys.executable, "-c", BROKEN_SCORER, *node_command(out="out")[3:]])
    node.wait_for_log("Results go to")
    LiveRobot(ros).status({}).navigate(1, 1, 0)
    node.wait_for_log("Please report")
    assert node.interrupt() == 2
    (episode,) = load_results(tmp_path / "out")
    assert (episode.success, episode.spl) == (True, None)
    assert not list((tmp_path / "out").glob(".pending*"))


def test_the_node_reads_the_section_of_its_bags_only_robot(spawn, tmp_path):
    bag = Scenario(namespace="/r1").navigate(1, 1, 0).write(tmp_path / "bag")
    sections = "/**: {ros__parameters: {out: out}}\n/r1/navmetrics: {ros__parameters: {timeout: 9}}"
    (tmp_path / "settings.yaml").write_text(sections)
    command = node_command("--params-file", "settings.yaml")
    assert spawn([*command[:3], "--bag", str(bag), *command[3:]]).wait() == 0
    assert load_results(tmp_path / "out")[0].timeout == 9
