from xml.etree import ElementTree

import numpy as np
import pytest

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
