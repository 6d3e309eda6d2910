"""The shortest path and the metrics that rest on it."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from navmetrics_ros import Episode, summarise
from navmetrics_ros.core import metrics
from navmetrics_ros.maps.files import save_map
from navmetrics_ros.messages.own import answer_to_json
from navmetrics_ros.scoring.observations import PlannerAnswer
from navmetrics_ros.scoring.tracking import polylines
from support import messages as m
from support.data import external
from support.scenario import ABORTED, EXECUTING, SUCCEEDED, Scenario, room

WALL = (1.5, -1, 1.6, 1)
SEALED = [(4, 4, 7, 4.1), (4, 6.9, 7, 7), (4, 4, 4.1, 7), (6.9, 4, 7, 7)]


def scored(**fields):
    return metrics.rescore(Episode("e", **{"end_reason": "succeeded", "ne_m": 0.1, **fields}))


def test_a_start_by_a_wall_is_moved_and_a_sealed_room_has_no_route():
    run = Scenario(grid=room((-0.25, -2, -0.15, 2), *SEALED)).navigate(1, 3, 0)
    near, sealed = run.navigate(2, 5.5, 5.5, stop_at=(3, 1), verdict=ABORTED).score()
    assert (near.shortest_path_m, "endpoint_moved" in near.flags) == (approx(3, abs=0.05), True)
    assert (sealed.shortest_path_m, sealed.spl, "no_route" in sealed.flags) == (None, 0, True)
    assert summarise([near, sealed])["spl"] == approx(0.5)


@pytest.mark.parametrize(("shortest", "driven", "warned"), [(43.82, 23.36, True), (4, 3.8, False)])
def test_spl_is_never_above_one(shortest, driven, warned):
    episode = scored(shortest_path_m=shortest, path_length_m=driven)
    assert (episode.spl, "path_below_shortest" in episode.flags) == (1, warned)


@pytest.mark.parametrize(
    ("fields", "spl"),
    [
        ({"shortest_path_m": 4, "path_length_m": 5}, 0.8),
        ({"shortest_path_m": 0.05, "path_length_m": 0.15}, 1),
        ({"shortest_path_m": 0.05, "path_length_m": 0.5}, 0.1),
        ({"shortest_path_m": 4, "path_length_m": 4, "ne_m": 0.2}, 0),
        ({"path_length_m": 4}, None),
        ({"ne_m": 3}, 0),
    ],
)
def test_spl(fields, spl):
    assert scored(**fields).spl == approx(spl)


def test_the_further_metrics_of_a_detour():
    run = Scenario(grid=room((0, 3, 4, 3.05))).wait(1).goal(4, 0, 1.0).status({1: EXECUTING})
    run.plan((2, 1.5), (4, 0)).say("/plan", m.path(0, [(9, 9), (8, 8)])).drive(2, 1.5)
    episode = run.say("/bumper", m.empty()).drive(4, 0).status({1: SUCCEEDED}).only(max_speed=1)
    assert (episode.spl, episode.soft_spl, episode.sct) == approx((0.8, 0.8, 0.4))
    assert (episode.heading_error_rad, episode.collisions_per_km) == approx((1, 200))
    assert episode.min_clearance_m == approx(1.525, abs=0.03)
    assert (episode.plans, episode.first_plan_m) == (1, approx(5))
    assert episode.plan_deviation_m == approx(0, abs=1e-6)
    assert episode.sdtw == episode.ndtw == approx(math.exp(-episode.dtw_m / 0.2))
    assert 0.75 <= episode.dtw_m < 1


def test_soft_spl_rewards_progress():
    episode = Scenario().navigate(1, 4, 0, stop_at=(3, 0), verdict=ABORTED).only()
    assert (episode.spl, episode.soft_spl, episode.oracle_success) == (0, approx(0.75), False)


@pytest.mark.parametrize(("hz", "speed"), [(5, 1.0), (50, 0.23)])
def test_following_the_reference_gives_an_ndtw_of_one_at_any_rate(hz, speed):
    run = Scenario(hz=hz).wait(1).goal(3, 1).status({1: EXECUTING}).drive(3, 1, speed=speed)
    assert run.status({1: SUCCEEDED}).only().ndtw == approx(1, abs=1e-6)


def test_ndtw_reproduces_the_published_value():
    vectors = json.loads(external("vectors/ndtw_r4r.json").read_text())
    reference, case = np.array(vectors["reference"], float), vectors["cases"][0]
    distance = polylines.dtw(reference, np.array(case["prediction"], float))
    assert distance == approx(case["published"]["dtw"])
    likeness = metrics.ndtw(distance / len(reference), vectors["threshold"])
    assert likeness == approx(case["published"]["ndtw"], abs=1e-12)


POINTS = st.lists(st.tuples(st.floats(-5, 5), st.floats(-5, 5)), min_size=1, max_size=8)


@given(POINTS, POINTS)
def test_dtw_equals_the_textbook_recurrence(one, other):
    best = {(-1, -1): 0.0}
    for i, a in enumerate(one):
        for j, b in enumerate(other):
            before = ((i - 1, j), (i, j - 1), (i - 1, j - 1))
            best[i, j] = math.dist(a, b) + min(best.get(each, math.inf) for each in before)
    assert polylines.dtw(np.array(one), np.array(other)) == approx(best[i, j], abs=1e-9)


def test_presets_need_a_stop_within_a_geodesic_distance():
    def run(verdict):
        return Scenario(grid=room(WALL)).navigate(1, 2.2, 0, stop_at=(1, 0), verdict=verdict)

    near = run(SUCCEEDED).only(preset="vlnce")
    assert (near.success_radius, near.success, near.ne_geodesic_m > 2.5) == (3, True, True)
    assert run(ABORTED).only(preset="vlnce").success is False
    behind_the_wall = run(SUCCEEDED).only(preset="habitat", success_radius=2)
    assert (behind_the_wall.ne_m < 2, behind_the_wall.success) == (True, False)
    assert behind_the_wall.oracle_success is False


def test_the_map_is_the_one_at_the_start():
    run = Scenario().wait(1).goal(3, 0).status({1: EXECUTING}).drive(1, 0)
    run.say("/map", m.occupancy_grid(room(WALL))).drive(3, 0).status({1: SUCCEEDED})
    first, second = run.navigate(2, 0, 0).score()
    assert first.shortest_path_m == approx(3)
    assert second.shortest_path_m > 3.8


def test_no_map_gives_no_straight_line_and_a_file_serves(tmp_path):
    run = Scenario(grid=False).navigate(1, 3, 0)
    episode = run.only()
    assert (episode.success, episode.shortest_path_m, episode.spl) == (True, None, None)
    assert any("--map" in note for note in summarise([episode])["notes"])
    save_map(room(WALL), tmp_path / "map.yaml")
    assert run.only(map=tmp_path / "map.yaml").shortest_path_m > 3.8
    published = Scenario().navigate(1, 3, 0)
    assert published.only(map=tmp_path / "map.yaml").shortest_path_m == approx(3)
    assert published.only(map=tmp_path / "map.yaml", map_topic="").shortest_path_m > 3.8


@pytest.mark.parametrize(
    ("bend", "radius", "settings", "source", "shortest_m", "flag"),
    [
        (0.4, 0.22, {}, "nav2", 2 * math.hypot(2, 0.4), None),
        (1.5, 0.22, {}, "geodesic", 4, "planner_disagrees"),
        (None, 0.22, {}, "geodesic", 4, "planner_failed"),
        (0.4, 0.3, {"shortest_path": "nav2"}, "geodesic", 4, "planner_unavailable"),
        (0.4, 0.22, {"shortest_path": "geodesic"}, "geodesic", 4, None),
    ],
)
def test_recorded_planner_answers(bend, radius, settings, source, shortest_m, flag):
    points = None if bend is None else np.array([(0, 0), (2, bend), (4, 0)], float)
    answer = PlannerAnswer(0, room().id, radius, np.array([(0, 0), (4.0, 0)]), points)
    run = Scenario().navigate(1, 4, 0).wait(3)
    episode = run.say("/navmetrics/reference", m.string(answer_to_json(answer))).only(**settings)
    assert (episode.shortest_path_source, episode.shortest_path_m) == (source, approx(shortest_m))
    assert episode.geodesic_m == approx(4)
    assert set(episode.flags) - {"no_contact_sensor"} == ({flag} if flag else set())


def test_metrics_of_ones_own():
    own = {
        "furthest_y": lambda episode, paths: paths.driven[:, 2].max(),
        "broken": lambda episode, paths: 1 / 0,
        "endless": lambda episode, paths: math.inf,
    }
    episode = Scenario().navigate(1, 1, 2).only(metrics=own)
    assert episode.custom == {"furthest_y": approx(2), "broken": None, "endless": None}
    assert "custom_metric_failed" in episode.flags
    assert summarise([episode])["custom"]["furthest_y"] == approx(2)
