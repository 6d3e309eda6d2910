import numpy as np
import pytest

from navmetrics_ros.analysis.selection import rows_where
from navmetrics_ros.analysis.trend import find_trend
from navmetrics_ros.report.outcomes import cause_of
from support.cli import navmetrics, refusal
from support.studies import Robot, labelled, on_route, simulate, write_folder


def versions(runs):
    """v1.7, v1.8 and so on, newest first."""
    return [e for n, run in reversed(list(enumerate(runs, 7))) for e in labelled(run, v=f"v1.{n}")]


def changes(runs):
    return {(each.key, each.step) for each in find_trend(versions(runs), "v", cause_of).changes}


def test_a_change_is_marked_where_it_began():
    robots = [Robot(0.9)] * 3 + [Robot(0.5)] * 2 + [Robot(0.5, duration_s=60)] * 2
    found = changes(simulate(np.random.default_rng(0), robots))
    assert {("sr", "v1.10"), ("cause:unknown", "v1.10"), ("duration_reached_s", "v1.12")} <= found
    assert {step for _, step in found} == {"v1.10", "v1.12"}


def test_one_bad_night_is_marked_with_its_end():
    robots = [Robot(duration_s=60 if night == 4 else 30) for night in range(9)]
    found = changes(simulate(np.random.default_rng(1), robots, trials=1))
    assert found == {("duration_reached_s", "v1.11"), ("duration_reached_s", "v1.12")}


def test_a_cause_on_record_is_followed_also_in_successes():
    slip = {"time": 1.0, "x": 0.0, "y": 0.0, "kind": "slipping", "evidence": "by the laser"}
    runs = [[on_route(i, events=events) for i in range(20)] for events in ((), (), (slip,))]
    assert changes(runs) == {("cause:slipping", "v1.9")}
    assert rows_where(versions(runs), ["cause=slipping"], "run") == list(range(20))


def test_noise_is_seldom_marked():
    rng = np.random.default_rng(2)
    assert sum(bool(changes(simulate(rng, [Robot(0.8)] * 5, trials=1))) for _ in range(20)) <= 2


def test_hard_routes_that_join_the_suite_are_no_change():
    easy = [on_route(i) for i in range(20)]
    hard = [on_route(i, ne_m=2.0) for i in range(20, 40)]
    assert changes([easy, easy, easy + hard, easy + hard]) == set()


@pytest.mark.parametrize("label", ["v", "source"])
def test_the_report_follows_a_label_or_a_field(tmp_path, label):
    runs = [
        [on_route(i, ne_m=ne_m, source=f"v1.{n}") for i in range(20)]
        for n, ne_m in enumerate((0.1, 0.1, 0.1, 1.0), 7)
    ]
    folder, out = write_folder(tmp_path / "run", versions(runs)), tmp_path / "report.html"
    said = navmetrics("report", folder, "--trend", label, "--measures", "sr", "--out", out).output
    assert "At v1.10, SR fell from 1.00 to 0.00" in said
    page = out.read_text()
    assert page.index(">v1.8</td>") < page.index(">v1.10</td>") and "Causes by" in page
    assert "only v1.7" in refusal("report", folder, "--trend", label, "--where", "v=v1.7")
    assert "label 'night'" in refusal("report", folder, "--trend", "night")
