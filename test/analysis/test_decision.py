import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from navmetrics_ros import NavmetricsError
from navmetrics_ros.analysis.decision import decide, first_crossing
from navmetrics_ros.core.measures import SPL, SR, find_measure
from support.cli import navmetrics, refusal
from support.studies import Correlation, Robot, draw, labelled, on_route, simulate, write_folder


def run(count, **fields):
    return [on_route(route, **fields) for route in range(count)]


@pytest.mark.parametrize("budget", [6, 11, 16])
def test_of_all_ways_that_equal_methods_can_differ_a_twentieth_name_a_winner(budget):
    a = np.array(list(product((0.0, 1.0), repeat=budget)))
    assert 0.02 < np.mean(first_crossing(a, 1 - a, SR, budget)[0] != 0) <= 0.05


def test_it_is_quick_and_right_and_seldom_wrong():
    design = {"studies": 1000, "routes": 100, "trials": 1, "correlation": Correlation(0.6, 0)}
    a, same, b = draw(np.random.default_rng(7), (Robot(0.7), Robot(0.7), Robot(0.9)), **design)
    winners, pairs = first_crossing(a["sr"][..., 0], b["sr"][..., 0], SR, 100)
    assert np.mean(winners == 1) >= 0.95 and pairs.mean() <= 47
    for m in (SR, SPL, find_measure("duration_s", ())):
        assert (
            np.mean(first_crossing(a[m.key][..., 0], same[m.key][..., 0], m, 100)[0] != 0) <= 0.05
        )


def test_a_small_steady_lead_is_not_taken_before_a_failure_could_show():
    fails = np.random.default_rng(0).random((2000, 100)) < 0.1
    winners, _ = first_crossing(np.where(fails, 0.0, 1.0), np.full(fails.shape, 0.9), SPL, 100)
    assert np.mean(winners != 0) <= 0.05


def test_the_answer_stands_whatever_is_driven_later():
    a, b = simulate(np.random.default_rng(1), (Robot(0.5), Robot(0.9)), routes=60, trials=1)
    found = decide(a, b, budget=60)
    assert (found.winner, found.finished, decide(b, a, budget=60).winner) == ("b", True, "a")
    assert decide(a, b[: found.trials], budget=60).trials == found.trials
    before = decide(a, b[: found.trials - 1], budget=60)
    assert (before.winner, before.finished, before.trials) == (None, False, found.trials - 1)
    assert 1 <= before.more <= 6 and f"about {before.more} more" in before.verdict


def test_pairs_go_by_route_and_by_the_wall_clock():
    a = [on_route(i, ne_m=1.0 if i < 10 else 0.1, start_time=2e9 + i) for i in range(40)]
    b = [on_route(i, start_time=2.1e9 + i) for i in range(40)]
    assert decide(a[::-1], b[::-1]).trials == decide(a, b).trials < 10
    assert decide(run(2, ne_m=1.0) * 9, run(2) * 9).winner == "b"


def test_without_a_lead_it_says_the_fewest_pairs_that_could_decide():
    fewest = decide(run(30, ne_m=1.0), run(30)).trials
    assert f"takes {fewest} more at the very least" in decide(run(4), run(4)).verdict


def test_the_budget_ends_it():
    found = decide(run(30), run(20) + run(30, ne_m=1.0)[20:], budget=20)
    assert (found.winner, found.trials, found.finished) == (None, 20, True)


def test_lower_can_be_better_and_unknown_values_win_nothing():
    fast, slow = run(30, duration_s=17.0, custom={"grip": 1.0}), run(30, custom={"grip": 2.0})
    assert decide(fast, slow, measure="duration_s").winner == "a"
    assert decide(fast, slow, measure="grip:higher").winner == "b"
    assert decide(run(30), [on_route(0), *run(30, ne_m=None)[1:]]).winner is None
    gave_up = [replace(each, end_reason="aborted", ne_m=5.0, success=False) for each in fast]
    assert decide(gave_up, slow, measure="duration_reached_s").winner is None


@pytest.mark.parametrize(
    ("b", "options", "words"),
    [
        ([on_route("x")], {}, "share no route"),
        (run(9), {"budget": 5}, "Give 6 to"),
        (run(9), {"measure": "speed"}, "no measure 'speed'"),
        (run(9, collisions=None), {"measure": "collisions"}, "unknown in every episode of B"),
        (run(9, custom={"grip": 1.0}), {"measure": "grip"}, "grip:higher"),
    ],
)
def test_what_is_missing_is_named(b, options, words):
    with pytest.raises(NavmetricsError, match=words):
        decide(run(9), b, **options)


def test_the_command(tmp_path):
    old = write_folder(tmp_path / "old", labelled(run(12, ne_m=1.0), planner="x"))
    new = write_folder(tmp_path / "new", labelled(run(12), planner="y"))
    assert "new is better than old in SR" in navmetrics("decide", old, new, "--budget", 50).output
    said = navmetrics("decide", new, old, "--by", "planner", "--budget", 50, "--json").output
    assert (json.loads(said)["winner"], json.loads(said)["names"]) == ("b", ["x", "y"])
    assert "Undecided" in refusal("decide", old, new, "--budget", 50, "--where", "route=1")
    assert "two results folders" in refusal("decide", old, "--budget", 50)
