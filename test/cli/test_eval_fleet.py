"""`navmetrics eval` on a tree of bags."""

import shutil

import pytest

from navmetrics_ros import load_results
from support import messages as m
from support.cli import navmetrics, refusal
from support.scenario import Scenario


@pytest.fixture
def fleet(tmp_path):
    for number, planner in enumerate(["navfn", "navfn", "smac", "smac", "smac"], 1):
        Scenario().navigate(number, number, 0).write(tmp_path / f"bags/{planner}/run_{number}")
    (tmp_path / "bags/navfn/run_2/run_2_0.mcap").write_bytes(b"not a bag")
    return tmp_path / "bags"


def score_fleet(fleet, out, *flags):
    return refusal("eval", fleet, "--out", out, "--path-labels", "{planner}/run_{trial}", *flags)


def test_a_tree_of_bags_on_any_number_of_workers(fleet, tmp_path):
    for jobs in (1, 2):
        output = score_fleet(fleet, tmp_path / str(jobs), "--jobs", jobs)
        assert "run_2" in output
        assert "1 of 5 bags could not be scored" in output
    episodes = load_results(tmp_path / "1")
    assert episodes == load_results(tmp_path / "2")
    assert [tuple(e.labels.values()) for e in episodes] == [
        ("navfn", "1"),
        *(("smac", trial) for trial in "345"),
    ]
    shutil.rmtree(fleet / "navfn/run_2")
    Scenario().navigate(2, 2, 0).write(fleet / "navfn/run_2")
    again = navmetrics(
        "eval", fleet, "--out", tmp_path / "1", "--path-labels", "{planner}/run_{trial}"
    )
    assert "New episodes: 1. Bags scored: 1. Bags scored already: 4." in again.output
    assert (
        "planner=smac: 3 episodes"
        in navmetrics("summary", tmp_path / "1", "--by", "planner").output
    )


def test_what_many_bags_have_to_say_is_said_once(tmp_path):
    for number in range(1, 4):
        run = Scenario().say("/bumper", m.build("std_msgs/msg/Bool", {"data": False}))
        run.navigate(number, number, 0).write(tmp_path / f"bags/{number}")
    output = navmetrics("eval", tmp_path / "bags", "--out", tmp_path / "out").output
    assert [output.count(f"{each} taken from") for each in ("Collisions are", "Odometry is")] == [
        1,
        1,
    ]


def test_a_dask_cluster_gives_the_same(fleet, tmp_path):
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        score_fleet(fleet, tmp_path / "dask", "--scheduler", cluster.scheduler_address)
    score_fleet(fleet, tmp_path / "alone")
    assert load_results(tmp_path / "dask") == load_results(tmp_path / "alone")
