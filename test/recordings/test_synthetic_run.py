"""The benchmarks' made-up run is scored as it was driven."""

import runpy

import pytest

import navmetrics_ros
from support.data import ROOT


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_each_goal_is_an_episode(tmp_path, storage):
    synthetic = runpy.run_path(str(ROOT / "benchmarks" / "synthetic_bag.py"))
    run = synthetic["Run"](120, seed=3)
    episodes = navmetrics_ros.evaluate(synthetic["write"](tmp_path / "run", run, storage=storage))
    legs = list(run.legs())
    assert [episode.goal_id for episode in episodes] == [leg.goal_id.hex() for leg in legs]
    for episode, leg in zip(episodes, legs, strict=True):
        assert episode.success
        assert episode.path_length_m == pytest.approx(leg.marks_m[-1], rel=0.005)
        assert episode.collisions == leg.bumps
