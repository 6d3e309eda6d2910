"""An episode that has ended is stored, whatever goes wrong afterwards."""

from dataclasses import replace

import pytest
from pytest import approx

from navmetrics_ros import load_results
from navmetrics_ros.results.reading import load_paths
from navmetrics_ros.scoring import custom_metrics, scorer
from navmetrics_ros.scoring.measuring import ended_spans
from support.cli import navmetrics, refusal
from support.scenario import Scenario


@pytest.fixture
def bag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Scenario().navigate(1, 2, 0).navigate(2, 2, 2).navigate(3, 0, 2).write(tmp_path / "bag")


def with_metrics(bag, *names):
    flags = [f"--metrics=support.bad_metrics:{name}" for name in names]
    assert navmetrics("eval", bag, "--out", "out", *flags).exit_code == 0
    return load_results("out")


@pytest.mark.parametrize("name", ["sleeps", "spins", "exits"])
def test_a_metric_that_never_answers_costs_only_its_value(bag, monkeypatch, name):
    monkeypatch.setattr(custom_metrics, "TIME_LIMIT_S", 0.2, raising=False)
    episodes = with_metrics(bag, name)
    assert [(each.custom, each.success) for each in episodes] == [({name: None}, True)] * 3
    assert all("custom_metric_failed" in each.flags for each in episodes)


def test_a_metric_edits_only_its_own_copy(bag):
    first = with_metrics(bag, "edits", "reach")[0]
    assert (first.custom, first.labels) == ({"edits": 1, "reach": approx(2)}, {})
    assert load_paths("out")[first.episode_id].driven[-1, 1] == 2


@pytest.mark.parametrize("fault", ["raises", "gives NaN"])
def test_a_fault_in_scoring_keeps_the_measurements_and_sets_the_exit_code(bag, monkeypatch, fault):
    def rescore(episode, original=scorer.rescore, **changes):
        if episode.goal[:2] != (2, 2):
            return original(episode, **changes)
        return replace(episode, spl=float("nan") if fault == "gives NaN" else 1 / 0)

    with monkeypatch.context() as patch:
        patch.setattr(scorer, "rescore", rescore)
        for _ in range(2):
            assert "struck 1 episode" in refusal("eval", bag, "--out", "out", "--robot-radius", 0.1)
    episodes = load_results("out")
    assert ["scoring_failed" in each.flags for each in episodes] == [False, True, False]
    assert (episodes[1].path_length_m, episodes[1].success, episodes[1].spl) == (
        approx(2),
        True,
        None,
    )
    assert episodes[1].robot_radius == 0.1
    assert navmetrics("eval", bag, "--out", "out", "--rescore").exit_code == 0
    assert load_results("out")[1].spl == approx(1)


def test_a_fault_in_measuring_sets_the_exit_code_too(bag, monkeypatch):
    monkeypatch.setattr(ended_spans, "measure_trip", None)
    assert "struck 3 episodes" in refusal("eval", bag, "--out", "out")
    assert [each.nav2_status for each in load_results("out")] == ["succeeded"] * 3


def test_a_rescore_that_fails_keeps_the_scores_that_are_there(bag, monkeypatch):
    before = with_metrics(bag)
    monkeypatch.setattr(scorer, "choose", None)
    assert "keeps its stored episodes" in refusal("eval", bag, "--out", "out", "--rescore")
    assert load_results("out") == before
