"""What summary, compare, gate and report must agree on."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import summarise
from navmetrics_ros.analysis.comparison import compare
from navmetrics_ros.analysis.formats import render
from navmetrics_ros.analysis.gate import gate
from navmetrics_ros.analysis.regression import Margins
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.measures import MAIN
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.report.content import gather
from support.cli import navmetrics, refusal
from support.studies import Robot, labelled, on_route, simulate, write_folder

KEYS = [measure.key for measure in MAIN]
TAPED = {"ne_m": 0.6, "ne_estimated_m": 0.1, "pose_source": "measured"}


def routes(count, **fields):
    return [on_route(route, **fields) for route in range(count)]


def summary_of(*arguments):
    return json.loads(navmetrics("summary", *arguments, "--json").output)


def ragged(rng):
    """Uneven trials of two methods, with routes missing and values unknown."""
    holes = [{}, {}, {}, {"ne_m": None}, {"collisions": None}, {"path_length_m": None}]
    return [
        rescore(each, **holes[rng.integers(len(holes))])
        for name in "ab"
        for route in range(rng.integers(1, 14))
        if route == 0 or rng.random() < 0.7
        for each in labelled(
            [on_route(route, ne_m=rng.choice([0.1, 0.15, 3.0]), collisions=rng.poisson(0.3))]
            * rng.choice([1, 2, 25]),
            planner=name,
        )
    ]


@pytest.mark.parametrize(("count", "trials"), [(8, 1), (1, 8), (12, 3)])
def test_even_trials_give_one_mean_and_one_interval(tmp_path, count, trials):
    (run,) = simulate(np.random.default_rng(2), [Robot(0.6)], routes=count, trials=trials)
    run = [rescore(run[0], ne_m=0.1, path_length_m=None), *run[1:]]
    folder = write_folder(tmp_path, run)
    summary = summary_of(folder)
    assert summary == json.loads((folder / "summary.json").read_text()) == summarise(run)
    for figures in (compare(run, run).overall.a, gather([folder]).runs[0].figures):
        # A mean over the episodes that arrived has uneven trials.
        for key in (measure.key for measure in MAIN if not measure.over):
            assert list(figures[key].span) == (summary[f"{key}_bounds"] or [summary[key]] * 2)
            assert figures[key].interval == approx(summary[f"{key}_ci95"])
    low, high = summary["sr_ci95"]
    assert f"{summary['sr']:.3f} [{low:.3f}, {high:.3f}]" in gate(run, limits={"sr": 0.5}).text()


@pytest.mark.parametrize("seed", range(25))
def test_means_lie_in_their_intervals_and_rows_add_up(seed):
    rng = np.random.default_rng(seed)
    sim, real = ragged(rng), ragged(rng)
    summary, found = summarise(sim), compare(sim, real, by="planner")
    for key in KEYS:
        if interval := summary[f"{key}_ci95"]:
            values = summary[f"{key}_bounds"] if summary[key] is None else [summary[key]]
            assert interval[0] <= min(values) <= max(values) <= interval[1]
        for group in found.all_groups:
            a, b, gap = group.a[key], group.b[key], group.gap[key]
            assert all(e.low <= e.span[0] <= e.span[1] <= e.high for e in (a, b, gap) if e.interval)
            if gap.span:
                assert gap.span == approx((b.span[0] - a.span[1], b.span[1] - a.span[0]))
                assert gap.routes in (0, a.routes) and gap.routes in (0, b.routes)
    overall = found.overall
    assert np.add(overall.episodes, overall.left_out).tolist() == [len(sim), len(real)]


def test_a_much_repeated_route_leaves_the_gates_mean_in_its_interval():
    run = [on_route("easy")] * 93 + routes(7, ne_m=1.0)
    low, high = summarise(run)["sr_ci95"]
    assert low < 0.93 < high
    assert f"0.930 [{low:.3f}, {high:.3f}]" in gate(run, limits={"sr": 0.9}).text()


@pytest.mark.parametrize(
    "baseline",
    [
        routes(30),
        routes(30, pose_source="ground_truth", ne_estimated_m=0.1),
        routes(30, pose_source="ground_truth"),
        routes(30, pose_source="scan", ne_estimated_m=0.1),
        [*routes(29), on_route(29, pose_source="measured", ne_estimated_m=0.1)],
        [on_route(f"other{route}") for route in range(30)],
    ],
)
def test_one_forgotten_tape_measurement_hides_no_failure(baseline):
    run = [*routes(29, **TAPED), on_route(29)]
    found = compare(baseline, run)
    assert (found.overall.true_b or found.overall.b)["sr"].mean == approx(1 / 30)
    assert all("0.03" in render(found, style) for style in ("table", "csv", "markdown", "latex"))
    result = gate(run, baseline=baseline)
    assert result.exit_code != 0
    assert result.checks[0].verdict.name != "PASSED"


def test_a_baseline_of_the_one_good_route_passes_nothing():
    baseline = routes(1, pose_source="ground_truth", ne_estimated_m=0.1) * 40
    run = [on_route(0), *routes(30, **TAPED)[1:]]
    assert gate(run, baseline=baseline).exit_code == 2
    assert "real: over all its 30 episodes, SR is 0.03." in compare(baseline, run).notes


def test_beliefs_pass_the_gate_when_the_truth_is_within_the_margin():
    run = routes(30, ne_m=0.15, ne_estimated_m=0.1, pose_source="scan")
    assert gate(run, baseline=routes(30)).exit_code == 2
    assert gate(run, baseline=routes(30), margins=Margins(ne_m=0.05)).exit_code == 0


def test_the_report_leads_with_the_truth(tmp_path):
    sim = write_folder(tmp_path / "sim", routes(4))
    real = write_folder(tmp_path / "real", routes(4, **TAPED))
    navmetrics("report", sim, real, "--out", tmp_path / "report.html")
    assert "1.00 in sim and 0.00 in real" in (tmp_path / "report.html").read_text()


def test_a_flag_voids_what_an_earlier_release_stored(tmp_path):
    stored = replace(on_route(0, path_length_m=2.0), flags=("start_missed",))
    assert stored.spl == 1
    folder = write_folder(tmp_path, [stored, on_route(1)])
    for found in (
        compare([stored, on_route(1)], routes(2)).overall.a,
        gather([folder]).runs[0].figures,
    ):
        assert found["spl"].bounds == approx((0.4, 0.9))
    assert summary_of(folder)["spl_bounds"] == approx([0.4, 0.9])
    assert navmetrics("gate", folder, "--min-spl", 0.8).exit_code == 2


@pytest.mark.parametrize("flag", [flag for flag in Flag if flag.doubts])
def test_a_doubt_touches_the_figures_that_its_flag_declares(flag):
    run = [replace(on_route(0), flags=(flag.name,)), on_route(1)]
    summary, found = summarise(run), compare(run, routes(2)).overall.a
    rests_on = {
        "ne_m": {"ne_m"},
        "sr": {"ne_m"},
        "spl": {"ne_m", "path_length_m", "shortest_path_m"},
        "collisions": {"collisions"},
    }
    for key, measurements in rests_on.items():
        doubted = measurements & {*flag.doubts} and not measurements & {*flag.voids}
        assert summary["doubts"].get(key, {}) == found[key].doubts
        assert found[key].doubts == ({flag.name: 1} if doubted else {})


def test_every_command_names_a_doubt_beside_the_figure(tmp_path):
    a = write_folder(tmp_path / "a", routes(9))
    b = write_folder(tmp_path / "b", routes(9, flags=("odometry_noisy",)))

    for arguments in (
        ("summary", b),
        ("compare", a, b),
        ("compare", a, b, "--format", "latex"),
        ("compare", a, b, "--format", "csv"),
        ("gate", b, "--min-sr", 0.5, "--min-spl", 0.5),
        ("gate", b, "--baseline", a),
    ):
        found = [x for x in navmetrics(*arguments).output.splitlines() if "noisy (9)" in x]
        assert any("SPL" in line.upper() for line in found), arguments
        assert not any("SR" in line.split() for line in found), arguments
    navmetrics("report", b, "--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("in doubt: odometry_noisy (9)") == 1


def test_an_episode_with_nothing_to_do_is_counted_and_in_no_mean(tmp_path):
    here = (1.0, 1.0, 0.0)
    idle = on_route(9, start=here, goal=here, path_length_m=0.0, shortest_path_m=0.0)
    run = [on_route(0), on_route(1, ne_m=1.0), replace(idle, flags=())]
    folder = write_folder(tmp_path / "run", run)
    summary, found = summary_of(folder), compare(run, run)
    assert (summary["episodes"], summary["nothing_to_do"], summary["sr"]) == (3, 1, 0.5)
    assert found.overall.a["sr"].mean == gather([folder]).runs[0].figures["sr"].mean == 0.5
    assert any("1 episode began inside" in note for note in found.notes)
    assert navmetrics("gate", folder, "--min-sr", 0.6).exit_code == 1
    assert "drove nowhere" in refusal(
        "gate", write_folder(tmp_path / "idle", [idle]), "--min-sr", 1
    )


def test_a_copied_folder_counts_once_and_its_annotations_hold(tmp_path):
    first, other = (write_folder(tmp_path / name, routes(4)) for name in ("first", "other"))
    copy = shutil.copytree(first, tmp_path / "copy")
    navmetrics("annotate", copy, 1, "--ne", 0.6)
    for folders in ((first, copy), (copy, first)):
        summary = summary_of(*folders)
        assert (summary["episodes"], summary["sr"]) == (4, 0.75)
        assert "repeats 4 episodes" in summary["notes"][0]
    said = navmetrics("compare", "--sim", first, copy, "--real", other).output
    assert "repeats 4 episodes" in said and "sim, true (n=4)" in said
    assert "Both sides hold the same 4 episodes" in said
    said = navmetrics("gate", first, copy, "--min-sr", 0.5).output
    assert "repeats 4 episodes" in said and "over 4 episodes" in said
    navmetrics("report", first, copy, other, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "repeats 4 episodes" in page and "3 of 4 episodes succeeded" in page

    navmetrics("annotate", first, 1, "--ne", 0.1)
    assert "annotated differently" in refusal("summary", first, copy)


@pytest.mark.parametrize(
    "fields", [{"ne_m": 0.11}, {"path_length_m": 9.0}, {"source": "b"}, {"labels": {"seed": "2"}}]
)
def test_two_trials_that_share_an_id_both_count(tmp_path, fields):
    a = write_folder(tmp_path / "a", [on_route(0)])
    b = write_folder(tmp_path / "b", [rescore(on_route(0), **fields)])
    assert summary_of(a, b)["episodes"] == 2


def test_summary_rescores_at_another_radius(tmp_path):
    folder = write_folder(tmp_path, routes(4, ne_m=0.24))
    summary = summary_of(folder, "--success-radius", 0.25)
    assert (summary["sr"], summary["spl"], summary["success_radius"]) == (1, 0.8, 0.25)
    assert "failure" not in navmetrics("summary", folder, "--success-radius", 0.25).output
    assert summary_of(folder)["sr"] == 0
    assert "above 0" in refusal("summary", folder, "--success-radius", -1)
