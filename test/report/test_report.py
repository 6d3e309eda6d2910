import logging
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from navmetrics_ros import Paths
from navmetrics_ros.report import listing
from navmetrics_ros.report.charts import charts_of
from navmetrics_ros.report.content import gather
from navmetrics_ros.report.drives import Drawing
from navmetrics_ros.report.figures import Chart, label
from navmetrics_ros.report.outcomes import success_rates
from navmetrics_ros.report.timeline import timeline_of
from navmetrics_ros.scoring.scorer import Scored
from support.cli import refusal
from support.reports import PLANNERS, paths_of, report
from support.studies import labelled, on_route, write_folder


def test_drives_are_grouped_by_map_and_a_jump_is_not_drawn(ragged):
    drawing = Drawing(gather([ragged]))
    assert [each.grid and each.grid.origin[0] for each in drawing.grounds.all] == [-1, 5, None]
    assert [drive.grounds for drive in drawing.drives] == [[0], [1], [2], []]
    tracks = [points.tolist() for _, _, points in drawing.drives[0].lines]
    assert tracks == [[[1, 1], [2, 1]], [[6, 6], [7, 6]]]


def test_figures_are_exported_in_three_formats(ragged, tmp_path):
    report(tmp_path / "report.html", ragged, "--figures", tmp_path)
    for name in ("success_radius", "failures", "trajectories_1", "trajectories_3"):
        for suffix, start in ((".pdf", b"%PDF"), (".svg", b"<?xml"), (".png", b"\x89PNG")):
            assert (tmp_path / name).with_suffix(suffix).read_bytes().startswith(start)


def test_runs_that_cannot_be_compared_stand_side_by_side(ragged, tmp_path):
    wide = write_folder(tmp_path / "wide", [on_route(0, robot_radius=0.5)])
    assert "different robot_radius" in report(tmp_path / "report.html", ragged, wide)
    out = "--out", tmp_path / "refused.html"
    assert "robot_radius" in refusal("report", "--sim", ragged, "--real", wide, *out)
    assert "results folder" in refusal("report", *out)


def test_folders_are_grouped_by_label(study):
    content = gather(sorted((study.parent / "sim").iterdir()), by=["planner"])
    assert {run.name: len(run.episodes) for run in content.runs} == dict.fromkeys(PLANNERS, 6)


def test_success_against_radius_is_strict():
    episodes = [on_route(0, ne_m=ne_m) for ne_m in (0.1, 0.2, 0.5, None)]
    least, most = success_rates(episodes, np.ones(4), np.array([0.1, 0.2, 0.21, 9]))
    assert least.tolist() == [0, 0.25, 0.5, 0.75]
    assert most.tolist() == [0.25, 0.5, 0.75, 1]


def test_the_radius_curve_obeys_the_rule_of_success():
    never = [on_route(0, flags=("route_unfinished",)), on_route(1, ne_m=None, end_reason="aborted")]
    assert np.ravel(success_rates(never, np.ones(2), np.array([9.0]))).tolist() == [0, 0]


@pytest.mark.parametrize(("preset", "rate"), [("wanderland", 1), ("habitat", 0)])
def test_the_radius_curve_goes_by_the_geodesic_only_where_the_preset_does(preset, rate):
    behind_a_wall = on_route(0, ne_m=0.1, ne_geodesic_m=3.0, preset=preset)
    assert behind_a_wall.success == rate
    curves = success_rates([behind_a_wall], np.ones(1), np.array([0.2]))
    assert np.ravel(curves).tolist() == [rate, rate]


def test_the_radius_curve_passes_through_the_stated_rate(tmp_path):
    failures = [replace(on_route(1, ne_m=0.5), episode_id=f"ep{trial}") for trial in range(3)]
    uneven = write_folder(tmp_path / "uneven", [on_route(0), *failures])
    run, _ = gather([uneven, write_folder(tmp_path / "even", [on_route(0), on_route(1)])]).runs
    rates, _ = success_rates(*run.averaged, np.array([0.2]))
    assert rates[0] == pytest.approx(run.figures["sr"].mean) == 0.5


def test_folders_that_cannot_be_compared_are_not_pooled_by_a_label(tmp_path):
    a = write_folder(tmp_path / "a", labelled([on_route(0)], planner="x"))
    b = write_folder(tmp_path / "b", labelled([on_route(0, ne_m=2, robot_radius=0.5)], planner="x"))
    runs = gather([a, b], by=["planner"]).runs
    assert {run.name: run.figures["sr"].mean for run in runs} == {"a: x": 1, "b: x": 0}


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"robot_radius": 0.5}, "different robot_radius"),
        ({"success_radius": 0.5}, "rescored here at 0.2 m"),
        ({"pose_source": "ground_truth", "ne_estimated_m": 0.1}, "source of their poses"),
        ({"shortest_path_source": "nav2"}, "source of l"),
    ],
)
def test_pooled_and_unlike_folders_are_named(tmp_path, fields, warning):
    episodes = labelled([on_route(0), on_route(1), on_route(2, **fields)], planner="x")
    folders = [write_folder(tmp_path / at, [e]) for at, e in zip("abc", episodes, strict=True)]
    unlike, pooled, *_ = gather(folders, by=["planner"]).notes
    assert warning in unlike
    assert pooled == "x: The figures pool a, b and c."
    assert not any("like with like" in note for note in gather(folders[:1]).notes)


def test_an_id_that_two_folders_share_keeps_each_path(tmp_path):
    for y in (1, 2):
        paths = Paths(np.array([[0.0, 0, y], [1, 1, y]]), np.empty((0, 2)), np.empty((0, 2)))
        episode = replace(on_route(y), episode_id="ep0")
        write_folder(tmp_path / str(y), [Scored(episode, paths, None)])
    real = write_folder(tmp_path / "real", [on_route(1)])
    drives = Drawing(gather([], sim=[tmp_path / "1", tmp_path / "2"], real=[real])).drives
    assert [drive.lines[0][2][0, 1] for drive in drives[:2]] == [1, 2]


def test_the_worst_of_each_kind_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MOST_EPISODES", 20)
    failures = [on_route(route, ne_m=1.0 + route) for route in range(40)]
    rare = on_route(50, ne_m=0.5, end_reason="canceled")
    bumped = on_route(51, collisions=9)
    successes = [on_route(route) for route in range(60, 100)]
    found = listing.Listing(gather([write_folder(tmp_path, [*successes, *failures, rare, bumped])]))
    listed = [found.episodes[row].episode_id for row in found.listed]
    assert len(listed) == 20 and sum(found.episodes[row].success for row in found.listed) == 2
    assert {each.episode_id for each in (*failures[-5:], rare, bumped)} <= set(listed)


@pytest.mark.parametrize("rate_hz", [10, 100])
def test_the_timeline_of_a_drive_with_a_stop(rate_hz):
    times = np.linspace(0, 30, 30 * rate_hz + 1)
    x = np.interp(times, [0, 10, 20, 30], [0, 5, 5, 7])
    noise = np.random.default_rng(0).normal(0, 0.001, (len(times), 2))
    paths = paths_of(np.column_stack([times, x + noise[:, 0], noise[:, 1]]))
    found = timeline_of(on_route(0, goal=(8.0, 0.0, None)), paths)
    assert found.speeds_mps == pytest.approx(np.repeat([0.5, 0, 0.2], 20), abs=0.015)
    assert found.to_go_m[[0, 30, 60]] == pytest.approx([8, 3, 1], abs=0.01)


def test_the_timeline_has_no_speed_at_a_jump_in_a_gap_or_without_a_clock():
    rows = [[0, 0, 0], [1, 1, 0], [2, 2, 0], [2.1, 50, 0], [3, 50.9, 0], [4, 51.9, 0]]
    speeds = timeline_of(on_route(0), paths_of(rows, breaks=(3,))).speeds_mps
    assert np.isnan(speeds[4]) and speeds[~np.isnan(speeds)] == pytest.approx(1)
    gap = paths_of([[0, 0, 0], [1, 1, 0], [5, 2, 0], [6, 3, 0]])
    assert np.isnan(timeline_of(on_route(0, flags=("path_unseen",)), gap).speeds_mps[2:10]).all()
    assert timeline_of(on_route(0, duration_s=None), gap).speeds_mps is None


@pytest.mark.parametrize(("ne_m", "to_go_m"), [(3.0, 3), (5.0, 5)])
def test_height_counts_in_the_distance_to_go_as_it_does_in_ne(ne_m, to_go_m):
    episode = on_route(0, ne_m=ne_m, goal=(4.0, 0.0, None), goal_height_m=0.0, final_height_m=4.0)
    assert timeline_of(episode, paths_of([[0, 0, 0], [1, 1, 0]])).to_go_m[-1] == to_go_m


def test_no_legend_covers_a_chart(study):
    sides = {side: sorted((study.parent / side).iterdir()) for side in ("sim", "real")}
    charts = list(charts_of(gather([], **sides, by=["planner"], measures=["sr"])))
    assert {"success_radius", "failures", "gap", "sr"} <= {chart.name for chart in charts}
    for chart in charts:
        chart.draw(figure := Figure(figsize=chart.size_in, constrained_layout=True))
        figure.draw_without_rendering()
        (legend,), (axes,) = figure.legends, figure.axes
        assert not legend.get_window_extent().overlaps(axes.get_window_extent()), chart.name


def test_a_label_is_wrapped_and_never_cut():
    assert label("(10.3, 7.3) to (5.2, 7.9)", 32) == "(10.3, 7.3) to (5.2, 7.9)"
    assert label("x" * 100 + "1").split() == ["x" * 44, "x" * 44, "x" * 12 + "1"]


def test_a_character_that_no_font_has_is_reported(caplog):
    chart = Chart("name", "", lambda figure: figure.suptitle("\U00030edd"))
    with caplog.at_level(logging.WARNING):
        assert "\U00030edd" in chart.render(["svg"])[0].decode() and not caplog.text
        chart.render(["png"])
    assert "fonts-noto-cjk" in caplog.text
