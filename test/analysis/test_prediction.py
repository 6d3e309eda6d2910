import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import NavmetricsError, summarise
from navmetrics_ros.analysis.prediction import adjusted, predict, regression
from navmetrics_ros.core.measures import SR
from navmetrics_ros.summary.intervals import wilson
from support.cli import navmetrics, refusal
from support.studies import Correlation, Robot, draw, on_route, write_folder

SIM = [on_route(i, ne_m=1.0 if i % 4 == 0 else 0.1, duration_s=10.0 + i) for i in range(200)]


def real(routes, **fields):
    return [replace(SIM[i], source="robot", **fields) for i in routes]


@pytest.mark.parametrize(
    ("share", "sim_sr", "most"), [(0, 0.8, 1.05), (0.85, 0.8, 0.78), (0.6, 0.2, 1)]
)
def test_it_covers_the_truth_and_is_narrower_where_routes_matter(share, sim_sr, most):
    design = {"routes": 300, "trials": (10, 1), "correlation": Correlation(share, 0)}
    runs = draw(np.random.default_rng(7), (Robot(sim_sr), Robot(0.7)), studies=300, **design)
    found, alone = [], []
    for every, y in zip(runs[0]["sr"].mean(axis=-1), runs[1]["sr"][:, :30, 0], strict=True):
        found.append(adjusted(y, *regression(every, every[:30], y), 30, SR)[1])
        alone.append(adjusted(y, 0.0, 1.0, 30, SR)[1])
    assert np.mean([low <= 0.7 <= high for low, high in found]) >= 0.92
    assert np.diff(found).mean() <= most * np.diff(alone).mean()


def test_an_unlucky_draw_of_routes_is_corrected():
    found = predict(SIM, real([*range(0, 48, 4), *range(1, 37, 2)]))
    assert found.real["sr"].mean == approx(18 / 30)
    assert found["sr"].mean == approx(0.75, abs=0.005)
    assert found["duration_s"].mean == approx(109.5, abs=30)
    assert 60 < found.worth["sr"] < 130


def test_a_simulator_that_never_fails_leaves_the_real_figures():
    trials = real(range(30))
    found, summary = predict([on_route(i) for i in range(200)], trials), summarise(trials)
    assert (found["sr"].mean, *found["sr"].interval) == approx((summary["sr"], *summary["sr_ci95"]))


def test_the_robot_keeps_its_truth_beside_a_simulation_that_has_none():
    lost = [on_route(i, ne_m=0.6, ne_estimated_m=0.1, pose_source="scan") for i in range(20)]
    assert predict(SIM, lost)["sr"].mean == 0


def test_unknown_values_give_bounds_or_the_real_mean():
    found = predict(SIM, real(range(27)) + real(range(27, 30), ne_m=None))
    least, most = found["sr"].bounds
    assert found["sr"].low < least < most < found["sr"].high and found["sr"].mean is None
    assert found["ne_m"] == found.real["ne_m"]
    assert found.more_trials("sr", 0.01) is None


def test_what_is_missing_is_named():
    with pytest.raises(NavmetricsError, match="drove 0 of the 200"):
        predict(SIM, [on_route(f"x{i}") for i in range(20)])
    assert any("only from 10 real routes" in note for note in predict(SIM, real(range(5))).notes)
    easy = real(i for i in range(80) if i % 4)
    assert any("not look drawn at random" in note for note in predict(SIM, easy).notes)


def test_the_command(tmp_path):
    sim, flat, robot = (
        write_folder(tmp_path / name, run)
        for name, run in zip(
            "abc", (SIM, [on_route(i) for i in range(200)], real(range(20))), strict=True
        )
    )
    said = navmetrics("predict", "--sim", flat, "--real", robot).output
    assert "The simulation does not help" in said
    trials = 20 + int(said.split("takes about ")[1].split()[0])
    assert np.ptp(wilson(0.75 * trials, trials)) / 2 == approx(0.1, abs=0.003)
    sides = "--sim", sim, "--real", robot
    found = json.loads(navmetrics("predict", *sides, "--within", 0.2, "--format", "json").output)
    assert (found["predicted"]["sr"]["mean"], found["more_trials"]) == (approx(0.75), 0)
    assert "no measure 'speed'" in refusal("predict", *sides, "--measures", "speed")
    assert "above 0" in refusal("predict", *sides, "--within", "nan")
