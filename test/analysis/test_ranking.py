import csv
import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from navmetrics_ros.analysis.agreement import agreement
from navmetrics_ros.analysis.formats import render
from navmetrics_ros.analysis.ranking import rank
from support.cli import navmetrics, refusal
from support.studies import AWKWARD, Robot, labelled, on_route, simulate, write_folder


def run(count=20, failures=0, **fields):
    return [on_route(i, **{"ne_m": 1.0 if i < failures else 0.1, **fields}) for i in range(count)]


def answer(*arguments):
    result = navmetrics("compare", *arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.output)


@pytest.fixture
def folders(tmp_path):
    return [
        write_folder(tmp_path / name, labelled(run(duration_s=s, custom={"wh": s}), version=name))
        for name, s in (("v1.10", 17.0), ("v1.8", 30.0), ("v1.9", 31.0))
    ]


def test_the_faster_controller_wins(folders):
    found = answer(*folders, "--by", "version")
    assert [group["name"] for group in found["groups"]] == ["v1.8", "v1.9", "v1.10"]
    assert found["winner"] == "v1.10" and "The winner is v1.10" in found["verdict"]
    assert found["best"]["sr"] == []
    assert (
        answer(*folders)["winner"] == answer(*folders[:2], "--by", "version")["winner"] == "v1.10"
    )
    assert "v1.8 is worse than v1.10 in Duration" in answer(*folders[:2])["verdict"]


def test_a_metric_of_your_own_has_a_best_only_with_a_direction(folders):
    assert answer(*folders, "--measures", "wh")["best"] == {"wh": []}
    assert answer(*folders, "--measures", "sr,wh:higher")["best"]["wh"] == ["v1.9"]
    assert "higher than v1.10 in wh" in answer(*folders[:2], "--measures", "wh")["verdict"]
    assert "duration_s" in refusal("compare", *folders, "--measures", "duration")
    assert "2 to 40 groups" in refusal("compare", folders[0], "--by", "version")


def test_a_method_that_loses_elsewhere_is_no_winner():
    found = rank({"fast": run(40, 25, duration_s=10.0), "safe": run(40), "slow": run(40, 25)})
    assert (found.winners["sr"], found.winners["duration_reached_s"]) == ("safe", "fast")
    assert found.winner is None and "no winner overall" in render(found)


def test_differences_are_students_intervals_corrected_for_their_number():
    values = np.random.default_rng(0).uniform(10, 40, (3, 12))
    groups = {
        name: [on_route(i, duration_s=x) for i, x in enumerate(row)]
        for name, row in zip("abc", values, strict=True)
    }
    gap = rank(groups, measures=["duration_s", "sr"]).differences[0].gap["duration_s"]
    differences = values[1] - values[0]
    wanted = stats.t.interval(1 - 0.05 / 6, 11, differences.mean(), stats.sem(differences))
    assert gap.interval == approx(wanted)


def test_equal_methods_seldom_differ():
    rng, marked = np.random.default_rng(0), 0
    for _ in range(25):
        found = rank(dict(zip("abcde", simulate(rng, [Robot(0.8)] * 5, trials=1), strict=True)))
        marked += any(gap.excludes_zero for each in found.differences for gap in each.gap.values())
    assert marked <= 2


def test_rows_hold_the_routes_that_all_drove_and_scenes_stand_unpaired():
    found = rank({"a": run(20, 4), "b": run(20, 4)[4:], "c": run()})
    assert [(g.figures["sr"].mean, g.left_out) for g in found.groups] == [(1, 4), (1, 0), (1, 4)]
    other = [on_route(f"x{i}", ne_m=1.0) for i in range(20)]
    found = rank({"hall": run(), "lab": other})
    assert (found.differences[0].gap["sr"].mean, found.winner) == (-1, "hall")
    assert any("unpaired" in note for note in found.notes)


def test_failing_on_the_long_routes_makes_no_method_quick():
    def timed(failures):
        lost = {"ne_m": 2.0, "end_reason": "aborted"}
        return [on_route(i, duration_s=60.0 - i, **lost if i < failures else {}) for i in range(20)]

    for failures in (5, 15):
        found = rank({"a": timed(0), "b": timed(failures), "c": timed(2)})
        assert found.best["duration_reached_s"] == ()
        assert {each.gap["duration_reached_s"].mean for each in found.differences} == {0}


def test_unknown_values_name_no_best_and_truth_is_shown():
    unsure = run(10, ne_m=None) + run()[10:]
    assert rank({"a": unsure, "b": run(20, 4)}).best["sr"] == ()
    lost = run(ne_m=0.6, ne_estimated_m=0.1, pose_source="scan")
    text = render(rank({"a": lost, "b": run(), "c": run()}, measures=["sr"]))
    assert "Only beliefs" in text and "a, true       20   0.00" in text


@pytest.fixture(scope="module")
def awkward():
    groups = {name: run(duration_s=10.0 + 9 * i) for i, name in enumerate(AWKWARD)}
    return rank(groups, by=["a_b"])


def test_names_stay_text(awkward):
    rows = list(csv.DictReader(io.StringIO(render(awkward, "csv"))))
    assert {row["group"] for row in rows} == {*AWKWARD, "'=1+1"} - {"=1+1"}
    assert [row["metric"] for row in rows if row["winner"] == "true"] == ["duration_reached_s"]
    assert r"| a\|b minus &lt;script&gt; |" in render(awkward, "markdown")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("style", ["latex", "latex-compact"])
def test_latex_fits_a_paper_of_two_columns(awkward, tmp_path, style):
    (tmp_path / "table.tex").write_text(render(awkward, style), encoding="utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}Text.\input{table}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    said = subprocess.check_output(command, cwd=tmp_path)
    assert b"Overfull" not in said and b"too large" not in said


def test_correlations_and_their_interval():
    found = agreement([1, 2, 3, 4, 5], [2, 1, 4, 3, 9], (["e"], ["e"]))
    assert (found.srcc, found.spearman, found.kendall) == approx((16 / 388**0.5, 0.8, 0.6))
    assert found.srcc_interval == approx((-0.2474, 0.9871), abs=1e-3)
    assert agreement([1, 2, 3], [1, 2, 4], ([], [])).srcc_interval == (-1, 1)


def test_several_simulators_stand_against_one_robot(tmp_path):
    def folder(name, failures, **labels):
        runs = (
            labelled(run(20, count, source=name + planner), planner=planner, **labels)
            for planner, count in zip("abc", failures, strict=True)
        )
        return write_folder(tmp_path / name, [each for episodes in runs for each in episodes])

    sims = folder("g", (0, 2, 4), simulator="gazebo"), folder("i", (9, 6, 3), simulator="isaac")
    sides = (
        "--sim",
        *sims,
        "--real",
        folder("r", (10, 6, 2)),
        "--by",
        "simulator",
        "--by",
        "planner",
    )
    found = answer(*sides)
    gazebo, isaac = found["simulators"].values()
    assert [each["agreement"]["sr"]["srcc"] for each in (gazebo, isaac)] == approx([-1, 1])
    assert [each["overall"]["gap"]["sr"]["mean"] for each in (gazebo, isaac)] == approx([-0.2, 0])
    assert "that of a in gazebo, but of c in real" in found["verdict"]
    assert "that of c, in isaac and in real alike" in found["verdict"]
    navmetrics("report", *sides, "--measures", "sr", "--out", tmp_path / "report.html")
    assert "SR: real against isaac" in (tmp_path / "report.html").read_text()


def test_the_report_names_the_winner(folders, tmp_path):
    navmetrics("report", *folders, "--measures", "wh:lower", "--out", tmp_path / "report.html")
    assert "<h1>The winner is v1.10.</h1>" in (tmp_path / "report.html").read_text()
