from dataclasses import replace

import numpy as np
import pytest

from navmetrics_ros.analysis.prediction import predict
from navmetrics_ros.trials.sampling import stratified
from navmetrics_ros.trials.suite import load_suite
from support.cli import navmetrics, refusal
from support.studies import on_route, write_folder

SIM = [
    on_route(f"{i}: a,b", start=(3.0 * i, 0.0, 0.5), goal=(3.0 * i, 5.0, None), ne_m=0.1 + (i < 20))
    for i in range(60)
]


def test_every_route_has_the_same_chance_also_of_coming_first():
    draws = np.array([stratified(np.arange(7) // 3, 3, seed) for seed in range(3000)])
    assert all(len(set(each)) == 3 for each in draws.tolist())
    assert np.bincount(draws.ravel()) / 3000 == pytest.approx([3 / 7] * 7, abs=0.03)
    assert np.bincount(draws[:, 0]) / 3000 == pytest.approx([1 / 7] * 7, abs=0.03)


@pytest.mark.parametrize("labelled", [True, False])
def test_the_suite_mirrors_the_simulation_and_pairs_with_it(tmp_path, labelled):
    sim = SIM if labelled else [replace(each, labels={}) for each in SIM]
    folder, out = write_folder(tmp_path / "sim", sim), tmp_path / "real.yaml"
    assert "SR of 0.67" in navmetrics("suite", "--from", folder, "--count", 15, "--out", out).output
    routes = load_suite(out).routes
    assert sum(route.start[0] < 60 for route in routes) == 5
    assert {(route.start[2], route.goal[1:]) for route in routes} == {(0.5, (5.0, 0.0))}
    real = [on_route(route.id, start=route.start, goal=route.goal) for route in routes]
    assert predict(sim, real).routes == (60, 15)


def test_bad_requests_are_refused(tmp_path):
    out, sim = ("--out", tmp_path / "real.yaml"), write_folder(tmp_path / "sim", SIM)
    assert "only 60 routes" in refusal("suite", "--from", sim, "--count", 61, *out)
    assert "Leave out --margin" in refusal("suite", "--from", sim, "--margin", 1, *out)
    assert "repeat --from" in refusal("suite", "--from", sim, sim, *out)
    assert "Give a MAP" in refusal("suite", *out)
    blind = write_folder(tmp_path / "blind", [*SIM, on_route("x")])
    assert "goal of 1 route is unknown" in refusal("suite", "--from", blind, *out)
