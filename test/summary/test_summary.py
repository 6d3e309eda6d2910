import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from navmetrics_ros import summarise
from navmetrics_ros.summary import estimator
from navmetrics_ros.summary.intervals import wilson
from navmetrics_ros.summary.totals import Summary
from support.data import external
from support.records import episode
from support.studies import Robot, on_route, simulate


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


def test_values_without_skew_get_students_interval():
    errors = [1.0, 1.1, 1.3, 1.4]
    wanted = stats.t.interval(0.95, 3, np.mean(errors), stats.sem(errors))
    assert summarise([episode(ne_m=ne_m) for ne_m in errors])["ne_m_ci95"] == approx(wanted)


def test_the_ends_for_skewed_values_solve_halls_equation():
    errors = 1 + np.random.default_rng(0).exponential(size=40)
    skew, t = stats.skew(errors) / 40**0.5, stats.t.ppf(0.975, 39)
    ends = summarise([episode(ne_m=ne_m) for ne_m in errors])["ne_m_ci95"]
    x = (errors.mean() - np.array(ends)) / stats.sem(errors)
    assert x + skew * x**2 / 3 + skew**2 * x**3 / 27 + skew / 6 == approx([t, -t])


def test_a_score_is_never_less_certain_than_a_rate():
    summary = summarise([*[episode()] * 7, episode(ne_m=2.0)])
    assert summary["spl_ci95"][0] == approx(wilson(7 * 0.8, 8)[0])


def test_equal_values_give_no_false_certainty():
    summary = summarise([episode(ne_m=1.0, collisions=0)] * 5)
    assert summary["spl_ci95"] == summary["sr_ci95"] == approx([0, 0.4345], abs=1e-4)
    assert summary["collisions_ci95"] == approx(wilson(0, 5))


def test_successes_without_l_give_bounds():
    lacking, failed = episode(shortest_path_m=None), episode(ne_m=1.0)
    summary = summarise([lacking, failed, episode(), failed])
    assert (summary["spl"], summary["spl_bounds"]) == (None, approx([0.2, 0.45]))
    summary = summarise([lacking, failed])
    assert (summary["spl"], summary["spl_bounds"]) == (None, [0, 0.5])


def test_an_unknown_outcome_gives_bounds_and_no_rate():
    cut_off = episode(flags=("cut_off",), end_reason="interrupted")
    summary = summarise([episode(), episode(), episode(ne_m=1.0), cut_off])
    assert (summary["sr"], summary["sr_bounds"], summary["sr_n"]) == (None, [0.5, 0.75], 3)
    assert (summary["ir"], summary["ir_bounds"]) == (None, [0.25, 0.5])
    assert (summary["ne_m"], summary["ne_m_bounds"]) == (approx(0.4), [approx(0.3), None])
    assert summary["nav2_reached_bounds"] == [0.75, 1]


def test_nav2s_own_word_stands_beside_sr():
    stock = [episode(ne_m=0.24), episode(ne_m=0.23, path_length_m=4.0)]
    summary = summarise([*stock, *[episode(ne_m=3.0, end_reason="aborted")] * 2])
    assert (summary["sr"], summary["nav2_reached"]) == (0, 0.5)
    assert summary["nav2_efficiency"] == approx(0.9)
    silent = summarise([episode(end_reason="stopped"), episode(end_reason="timeout")])
    assert (silent["nav2_reached"], silent["nav2_reached_bounds"]) == (None, None)


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"ne_m": 0.24}, "xy_goal_tolerance"),
        ({"ne_m": 0.6, "pose_source": "scan", "ne_estimated_m": 0.24}, "xy_goal_tolerance"),
        ({"ne_m": 0.24, "pose_source": "measured", "ne_estimated_m": 0.1}, "localisation error"),
        ({"ne_m": 0.45}, "planner's tolerance"),
        ({"ne_m": 0.24, "pose_source": "ground_truth"}, "cause is unknown"),
        ({"ne_m": 0.24, "pose_source": "amcl_pose"}, "cause is unknown"),
        ({"ne_m": 0.24, "flags": ("goal_inferred",)}, "cause is unknown"),
        ({"ne_m": 0.24, "end_reason": "aborted"}, ""),
        ({"ne_m": 0.24, "end_reason": "stopped"}, ""),
        ({"ne_m": 0.1, "pose_source": "scan", "ne_estimated_m": 0.24}, ""),
    ],
)
def test_advice_fits_the_evidence(fields, advice):
    notes = [note for note in summarise([episode(**fields)])["notes"] if "Nav2 called" in note]
    assert [advice in note for note in notes] == [True] * bool(advice)
    assert ("xy_goal_tolerance" in "".join(notes)) == (advice == "xy_goal_tolerance")


def test_true_checked_and_believed_errors_are_counted():
    sources = ("ground_truth", "measured", "scan", "tf", "amcl_pose", "odom")
    summary = summarise([*(episode(pose_source=each) for each in sources), episode(ne_m=None)])
    assert summary["ne_sources"] == {"true": 2, "laser": 1, "believed": 3}


def test_a_tape_measure_settles_a_doubt_about_ne_alone():
    summary = summarise([episode(flags=("goal_inferred",), pose_source="measured")])
    assert "spl" in summary["doubts"]
    assert not {"ne_m", "sr", "ir"} & summary["doubts"].keys()


def test_the_figures_do_not_depend_on_when_they_were_asked_for():
    (run,) = simulate(np.random.default_rng(1), [Robot(0.7)], routes=12, missing=0.2)
    run = [replace(each, spl=None) if row % 7 else each for row, each in enumerate(run)]
    live = Summary()
    for each in run:
        live.add([each])
        live.to_dict()
    assert live.to_dict() == summarise(run)


def test_a_new_episode_revisits_only_its_own_route(monkeypatch):
    calls, powers = [], estimator._powers
    monkeypatch.setattr(estimator, "_powers", lambda w, t: calls.extend(w) or powers(w, t))

    def work(routes):
        summary = Summary(map(on_route, range(routes)))
        summary.to_dict()
        calls.clear()
        summary.add([on_route(0)])
        summary.to_dict()
        return len(calls)

    assert work(3) == work(300) > 0


@pytest.mark.parametrize("seed", range(5))
def test_a_mean_is_exact_for_values_of_any_size_and_sign(seed):
    rng = np.random.default_rng(seed)
    large = rng.normal(size=20) * 10.0 ** rng.integers(0, 99, 20)
    values = rng.permutation([*large, *-large, *rng.normal(size=20)]).tolist()
    run = [on_route(row % 7, custom={"x": x}) for row, x in enumerate(values)]
    assert summarise(run)["custom"]["x"] == float(sum(map(Fraction, values)) / len(values))


def test_a_large_custom_value_keeps_its_spread():
    summary = summarise([episode(custom={"stamp": 1.7e9 + x}) for x in (0, 1, 2)])["custom"]
    assert np.subtract(summary["stamp_ci95"], summary["stamp"]) == approx([-2.484, 2.484], 1e-3)


def test_an_exclusion_is_shown_and_not_counted():
    summary = summarise([episode(), episode(1, ne_m=3.0, excluded="door shut")])
    assert (summary["episodes"], summary["sr"]) == (1, 1)
    assert summary["excluded"] == [{"episode_id": "ep00000000000001", "reason": "door shut"}]


def test_no_episodes():
    summary = summarise([])
    assert (summary["episodes"], summary["sr"], summary["sr_ci95"]) == (0, None, None)


@pytest.mark.parametrize("exponent", range(-320, 100, 7))
def test_values_of_any_size_have_their_mean(exponent):
    values = [each * 10.0**exponent for each in (1, 2, 6)]
    summary = summarise([episode(row, ne_m=value) for row, value in enumerate(values)])
    assert summary["ne_m"] == approx(3 * 10.0**exponent, abs=1e-18)
