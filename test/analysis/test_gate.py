import math
from dataclasses import replace
from itertools import product
from math import comb
from xml.etree import ElementTree

import numpy as np
import pytest

from navmetrics_ros import NavmetricsError
from navmetrics_ros.analysis.broken_routes import exact_p
from navmetrics_ros.analysis.gate import gate
from navmetrics_ros.analysis.regression import Margins
from support.cli import navmetrics, refusal
from support.studies import Robot, on_route, simulate, write_folder


def run(count, failures=0, **fields):
    return [on_route(i, **{"ne_m": 1.0 if i < failures else 0.1, **fields}) for i in range(count)]


@pytest.mark.parametrize(
    ("episodes", "limits", "code"),
    [
        (run(8, 4), {"sr": 0.9}, 1),
        (run(10, 1), {"sr": 0.9, "ir": 0.1}, 0),
        (run(8), {"spl": 0.81}, 1),
        (run(8), {"ne_m": 0.05}, 1),
        (run(8), {"collisions": 0}, 0),
        (run(8, collisions=None), {"collisions": 0}, 2),
        (run(8, shortest_path_m=None), {"spl": 0.5}, 2),
        (run(8, 6, shortest_path_m=None), {"spl": 0.5}, 1),
        (run(8) + run(1, shortest_path_m=None), {"spl": 0.5}, 0),
        (run(8) + run(1, ne_m=None), {"ne_m": 0.5}, 2),
        (run(8) + run(8, 8, excluded="wrong map"), {"sr": 1}, 0),
    ],
)
def test_limits(episodes, limits, code):
    assert gate(episodes, limits=limits).exit_code == code


def test_a_pass_on_few_episodes_says_so():
    few, many = (gate(run(count), limits={"sr": 0.9}) for count in (8, 100))
    assert few.exit_code == many.exit_code == 0
    assert "Too few episodes" in few.text()
    assert "Too few episodes" not in many.text()
    assert "no change could fail" in gate(run(7), baseline=run(7)).text()


@pytest.mark.parametrize(
    ("now", "before", "code"),
    [
        (run(30), run(30), 0),
        (run(30), run(30, 15), 0),
        (run(30, 2), run(30), 0),
        (run(30, 10), run(30), 1),
        (run(30, path_length_m=12.0), run(30), 1),
        (run(30, ne_m=0.105), run(30), 0),
        (run(30, ne_m=0.18), run(30), 1),
        (run(30, collisions=1), run(30), 1),
        (run(30, collisions=None), run(30), 2),
        (run(30, collisions=None), run(30, collisions=None), 0),
        (run(30, shortest_path_m=None), run(30), 2),
        (run(3, 3), run(3), 2),
        (run(2, 2) * 10, run(2) * 10, 1),
    ],
)
def test_baselines(now, before, code):
    assert gate(now, baseline=before).exit_code == code


def test_a_margin_lets_a_certain_fall_pass():
    slower = run(30, path_length_m=11.0)
    assert gate(slower, baseline=run(30), margins=Margins(share=0.1)).exit_code == 0


def test_noise_passes_and_a_real_fall_does_not():
    rng, alarms, catches = np.random.default_rng(0), 0, 0
    for _ in range(100):
        before, again, fallen = simulate(rng, (Robot(0.9), Robot(0.9), Robot(0.7)))
        alarms += gate(again, baseline=before).exit_code != 0
        catches += gate(fallen, baseline=before).exit_code == 1
    assert alarms <= 8
    assert catches >= 88


def verdicts(result):
    return {check.name.split(" against")[0]: check.verdict.value for check in result.checks}


def test_two_broken_routes_fail_and_are_named():
    result = gate(run(30, 2) * 5, baseline=run(30) * 5)
    assert (result.exit_code, verdicts(result)["SR"]) == (1, "pass")
    assert "Broken: 0 (5/5 to 0/5) and 1 (5/5 to 0/5)" in result.text()
    assert gate(run(30, 1) * 5, baseline=run(30) * 5).exit_code == 1
    assert gate(run(30) * 5, baseline=run(30, 2) * 5).exit_code == 0
    mended = [*run(30, 2)[:29], on_route(29)] * 5, [*run(29), on_route(29, ne_m=1.0)] * 5
    assert gate(mended[0], baseline=mended[1]).exit_code == 1
    assert gate(run(30, 1) * 7 + run(30) * 3, baseline=run(30) * 10).exit_code == 1
    unknown = [*run(2, ne_m=None), *run(30)[2:]] * 5
    assert verdicts(gate(unknown, baseline=run(30) * 5))["Routes"] == "UNUSABLE"


def test_the_chance_of_broken_routes_is_exact():
    assert exact_p([(5, 5, 0, 5), (5, 5, 5, 5)]) == pytest.approx(1 / 252)
    assert math.log(exact_p([(5, 5, 0, 5)] * 120)) == pytest.approx(-120 * math.log(252))
    assert exact_p([(5, 5, 0, 5)] * 1000) == 0
    assert exact_p([(5, 5, 0, 5), (3, 5, 2, 5)]) == pytest.approx(1 - (251 / 252) ** 2)
    deals = [([(k, 4, 4 - k, 4) for k in ks], ks) for ks in product(range(5), repeat=3)]
    alarms = [ks for tallies, ks in deals if exact_p(tallies) <= 0.05]
    chance = sum(np.prod([comb(4, k) ** 2 / 70 for k in ks]) for ks in alarms)
    assert chance == pytest.approx(1 - (69 / 70) ** 3)


def test_a_slower_run_fails_but_one_that_stopped_giving_up_does_not():
    assert (
        verdicts(gate(run(30, duration_s=90.0), baseline=run(30)))["Duration if reached"] == "FAIL"
    )
    assert gate(run(30, duration_s=32.0), baseline=run(30)).exit_code == 0
    assert gate(run(7, duration_s=90.0), baseline=run(7)).exit_code == 2
    gave_up = run(20, ne_m=5.0, end_reason="aborted", duration_s=1.0) + run(30)[20:]
    assert gate(run(30), baseline=gave_up).exit_code == 0


def test_a_check_that_could_not_fail_does_not_say_pass():
    found = verdicts(gate(run(7), baseline=run(7)))
    assert [name for name, word in found.items() if word == "pass"] == ["SR"]
    found = verdicts(gate(run(30, 30), baseline=run(30, 30)))
    assert (found["SR"], found["SPL"], found["NE"]) == ("skipped", "skipped", "pass")
    result = gate(run(8), limits={"sr": 0, "ir": 1})
    assert result.exit_code == 2 and "pass" not in result.text()


@pytest.mark.parametrize(("known", "code"), [(10, 2), (26, 2), (27, 0)])
def test_an_amount_that_few_episodes_have_does_not_pass(known, code):
    holes = run(known) + run(30, collisions=None)[known:]
    assert gate(holes, baseline=run(30)).exit_code == code
    assert gate(run(30), baseline=holes).exit_code == code


def test_any_measure_can_be_gated(tmp_path):
    a, b = (
        write_folder(tmp_path / name, run(12, custom={"grip": x}, min_clearance_m=x))
        for name, x in (("a", 0.5), ("b", 0.3))
    )
    for arguments, code in (
        (("--min", "grip=0.4"), 1),
        (("--max", "grip=0.4", "--max-duration", 30), 0),
        (("--max", "duration_s=29"), 1),
        (("--baseline", a, "--measures", "grip:higher"), 1),
        (("--baseline", a, "--measures", "grip:lower"), 0),
        (("--baseline", a, "--measures", "sr,min_clearance_m"), 1),
        (("--baseline", a, "--measures", "min_clearance_m", "--margin", "min_clearance_m=0.2"), 0),
    ):
        assert navmetrics("gate", b, *arguments).exit_code == code, arguments
    assert "grip:higher" in refusal("gate", b, "--baseline", a, "--measures", "grip")
    assert "no measure 'gripp'" in refusal("gate", b, "--min", "gripp=1")
    assert "KEY=X" in refusal("gate", b, "--min", "1")
    with pytest.raises(NavmetricsError, match="not checked"):
        gate(run(9), baseline=run(9), margins=Margins(sct=0.1))
    some = [*run(9), replace(on_route(9), custom={"grip": 1.0})]
    assert gate(some, limits={"grip:higher": 0.5}).exit_code == 2


def test_exit_codes_and_junit(tmp_path):
    episodes = [*run(8, 4, collisions=None), on_route("x", excluded="<b> & \x1b naïve")]
    folder, junit = write_folder(tmp_path / "run", episodes), tmp_path / "gate.xml"
    assert navmetrics("gate", folder, "--min-sr", 0.5).exit_code == 0
    limits = "--min-sr", 0.9, "--min-spl", 0.1, "--max-collisions", 0
    assert navmetrics("gate", folder, *limits, "--junit", junit).exit_code == 1
    suite = ElementTree.parse(junit).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "<b> &   naïve" in suite.findtext("system-out")

    assert "nothing to check" in refusal("gate", folder)
    assert "0.9 for 90%" in refusal("gate", folder, "--min-sr", 90)
    refusal("gate", tmp_path / "nowhere", "--min-sr", 0.5, "--junit", junit)
    assert "nowhere" in ElementTree.parse(junit).find(".//error").get("message")
