import json

import numpy as np
from pytest import approx
from scipy import stats

from navmetrics_ros import summarise
from navmetrics_ros.results.intervals import wilson
from support.data import external
from support.records import episode


def test_wilson_reproduces_newcombe():
    for case in json.loads(external("vectors/wilson_newcombe1998.json").read_text())["cases"]:
        assert wilson(case["successes"], case["n"]) == approx((case["low"], case["high"]), abs=5e-5)


def test_means_counts_and_intervals():
    errors = [0.1, 0.15, 1.0, 2.0]
    episodes = [
        episode(ne_m=0.1, collisions=2),
        episode(ne_m=0.15),
        episode(ne_m=1.0, collisions=0),
    ]
    summary = summarise([*episodes, episode(ne_m=2.0, timed_out=True)])
    assert (summary["sr"], summary["ir"], summary["failed_timeouts"]) == (0.5, 0.25, 1)
    assert (summary["spl"], summary["ne_m"]) == approx((0.4, np.mean(errors)))
    assert (summary["collisions"], summary["collisions_n"]) == (1, 2)
    assert summary["collisions_per_km"] == approx(200)
    high = stats.t.interval(0.95, 3, np.mean(errors), stats.sem(errors))[1]
    assert summary["ne_m_ci95"] == approx([0, high])


def test_equal_values_give_no_false_certainty():
    summary = summarise([episode(ne_m=1.0, collisions=0)] * 5)
    assert summary["spl_ci95"] == summary["sr_ci95"] == approx([0, 0.4345], abs=1e-4)
    assert summary["collisions_ci95"] == approx([0, 3.689 / 5], abs=1e-3)


def test_successes_without_l_give_bounds():
    lacking, failed = episode(shortest_path_m=None), episode(ne_m=1.0)
    assert summarise([lacking, failed, episode(), failed])["spl_bounds"] == approx([0.2, 0.45])
    summary = summarise([lacking, failed])
    assert (summary["spl"], summary["spl_bounds"]) == (None, [0, 0.5])


def test_near_misses_name_both_remedies():
    (note,) = summarise([episode(ne_m=0.24), episode(ne_m=0.31), episode()])["notes"]
    assert note.startswith("1 of 3")
    assert "xy_goal_tolerance" in note
    assert "success_radius" in note


def test_an_exclusion_is_shown_and_not_counted():
    summary = summarise([episode(), episode(1, ne_m=3.0, excluded="door shut")])
    assert (summary["episodes"], summary["sr"]) == (1, 1)
    assert summary["excluded"] == [{"episode_id": "ep00000000000001", "reason": "door shut"}]


def test_no_episodes():
    summary = summarise([])
    assert (summary["episodes"], summary["sr"], summary["sr_ci95"]) == (0, None, None)
