import json
from dataclasses import replace

import numpy as np
import pytest

from navmetrics_ros import NavmetricsError
from navmetrics_ros.analysis.agreement import mmrv, pearson
from navmetrics_ros.analysis.comparison import compare
from navmetrics_ros.summary.intervals import wilson
from navmetrics_ros.summary.routes import RouteFinder
from support.data import external
from support.studies import Correlation, Robot, labelled, on_route, simulate


def routes(count, **fields):
    return [on_route(route, **fields) for route in range(count)]


def says(comparison, words):
    return any(words in note for note in comparison.notes)


def test_mmrv_and_pearson_match_simplerenv():
    vectors = json.loads(external("vectors/simplerenv_mmrv_pearson.json").read_text())
    assert vectors["cases"]
    for case in vectors["cases"]:
        for name, function in (("mmrv", mmrv), ("pearson", pearson)):
            wanted = pytest.approx(case["published"][name], abs=vectors["tolerance"][name])
            assert function(case["sim"], case["real"]) == wanted


def test_single_trials_give_the_published_wilson_intervals():
    for case in json.loads(external("vectors/wilson_newcombe1998.json").read_text())["cases"]:
        run = [on_route(i, ne_m=0.1 if i < case["successes"] else 1.0) for i in range(case["n"])]
        found = compare(run, run).overall.a["sr"]
        assert found.interval == pytest.approx((case["low"], case["high"]), abs=1e-4)


def test_the_gap_has_students_interval_over_routes():
    real = [on_route(route, ne_m=ne_m) for route, ne_m in enumerate((0.2, 0.3, 0.4))]
    gap = compare(routes(3), real * 5).overall.gap["ne_m"]
    half = 4.302653 * 0.1 / 3**0.5
    assert (gap.mean, gap.low, gap.high) == pytest.approx((0.2, 0.2 - half, 0.2 + half))


def test_intervals_cover_the_gap_when_repeats_are_much_alike():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        a, b = simulate(rng, (Robot(0.9), Robot(0.7)), trials=4, correlation=Correlation(0.1, 0.8))
        gap = compare(a, b).overall.gap["sr"]
        covered += gap.low <= -0.2 <= gap.high
    assert covered >= 90


def test_missing_trials_and_routes_make_no_gap():
    easy, hard = on_route("easy"), on_route("hard", ne_m=1.0)
    found = compare([easy, hard] * 3 + [on_route("extra")], [easy] * 3 + [hard])
    assert found.overall.gap["sr"].mean == 0
    assert found.overall.b["sr"].mean == 0.5
    assert says(found, "extra")


def test_equal_values_leave_room_for_what_was_not_seen():
    found = compare(routes(8) * 10, routes(8) * 10).overall
    assert found.a["sr"].interval == pytest.approx(wilson(8, 8))
    assert all(gap.low < -0.2 and gap.high > 0.2 for gap in found.gap.values())


def test_one_episode_has_no_interval_and_one_route_uses_its_trials():
    assert compare(routes(1), routes(1)).overall.gap["sr"].interval is None
    found = compare(routes(1) * 20, routes(1, ne_m=1.0) * 20)
    assert found.overall.gap["sr"].high < -0.7
    assert says(found, "single route")


def test_other_routes_are_compared_unpaired():
    found = compare(routes(10), [on_route(f"other{i}", ne_m=1.0) for i in range(10)])
    assert (found.overall.gap["sr"].mean, found.overall.gap["sr"].routes) == (-1, 0)
    assert says(found, "too few routes to be paired")


def test_successes_without_l_give_bounds():
    real = [on_route(0), on_route(1, shortest_path_m=None), on_route(2, ne_m=1.0), on_route(3)]
    found = compare(routes(4), real)
    assert found.overall.b["spl"].mean is None
    assert found.overall.b["spl"].bounds == pytest.approx((0.4, 0.65))
    assert found.overall.gap["spl"].bounds == pytest.approx((-0.4, -0.15))


def test_excluded_episodes_are_named_and_not_counted():
    found = compare(routes(3), [*routes(3), on_route(0, ne_m=5.0, excluded="flat battery")])
    assert (found.overall.episodes, found.overall.b["sr"].mean) == ((3, 3), 1)
    assert says(found, "flat battery")


def test_methods_are_ranked_and_the_worst_route_is_named():
    def side(*failures):
        return [
            each
            for name, count in zip("abc", failures, strict=True)
            for each in labelled(
                [on_route(i, ne_m=1.0 if i < count else 0.1) for i in range(10)], planner=name
            )
        ]

    found = compare(side(0, 1, 2), side(5, 3, 4), by="planner")
    assert [group.gap["sr"].mean for group in found.groups] == pytest.approx([-0.5, -0.2, -0.2])
    assert found.agreement["sr"].srcc == pytest.approx(-0.5)
    assert found.agreement["sr"].mmrv == pytest.approx((0.2 + 0.2 + 0.1) / 3)
    assert found.disagreements[0].route == "2"
    assert says(found, "too few for SRCC")
    with pytest.raises(NavmetricsError, match="no_such"):
        compare(side(0, 1, 2), side(0, 1, 2), by="no_such")


def test_routes_without_labels_go_by_start_and_goal():
    def drive(start, goal, **labels):
        return replace(on_route(0), labels=labels, start=(*start, 0.0), goal=goal and (*goal, 0.0))

    drives = [
        drive((-0.4, 0), (5, 5)),
        drive((0.5, 0), (5.01, 5), route="hall"),
        drive((3, 0), (5, 5)),
        drive((3, 0.5), (5, 5)),
        drive((0, 0), (5, 5.6)),
        drive((5, 5), (0, 0)),
        drive((0, 0), None),
    ]
    found = RouteFinder()
    assert list(map(found.number, drives)) == [0, 0, 1, 1, 2, 3, 4]
    assert found.names[:2] == ["hall", "(3.0, 0.0) to (5.0, 5.0)"]


def test_radii_are_rescored_to_the_smallest_or_the_one_given():
    sim, real = routes(3, ne_m=0.22), routes(3, ne_m=0.22, success_radius=0.25)
    assert compare(sim, real).overall.b["sr"].mean == 0
    assert compare(sim, real, success_radius=0.3).overall.a["spl"].mean == pytest.approx(0.8)


def test_mixed_sources_of_l_give_way_to_the_geodesic():
    found = compare(routes(3, shortest_path_m=8.3, shortest_path_source="nav2"), routes(3))
    assert found.overall.gap["spl"].mean == 0
    assert says(found, "geodesic")


def test_ground_truth_meets_estimates_as_an_estimate_and_tape_as_truth():
    believed = {"ne_estimated_m": 0.15, "path_length_odom_m": 12.0, "geodesic_estimated_m": 6.0}
    sim = routes(3, ne_m=0.5, pose_source="ground_truth", **believed)
    found = compare(sim, routes(3)).overall.a
    assert (found["ne_m"].mean, found["spl"].mean) == pytest.approx((0.15, 0.5))
    assert compare(sim, routes(3, pose_source="measured")).overall.a["ne_m"].mean == 0.5


def test_a_laser_checked_ne_is_true():
    sim = routes(3, ne_m=0.5, ne_estimated_m=0.1, pose_source="ground_truth")
    found = compare(sim, routes(3, ne_m=0.7, ne_estimated_m=0.1, pose_source="scan")).overall
    assert (found.gap["ne_m"].mean, found.true_a) == (pytest.approx(0.2), None)


def test_robot_radii_within_two_centimetres_are_one_rule():
    assert compare(routes(3), routes(3, robot_radius=0.2)).overall.gap["sr"].mean == 0


def test_methods_that_one_side_lacks_are_left_out_of_both_and_counted():
    sim = labelled(routes(4), planner="a") + labelled(routes(4, ne_m=1.0), planner="b")
    found = compare(sim, labelled(routes(3), planner="a"), by="planner").overall
    assert (found.a["sr"].mean, found.b["sr"].mean, found.gap["sr"].mean) == (1, 1, 0)
    assert (found.episodes, found.left_out) == ((3, 3), (5, 0))


def test_laser_estimates_are_not_held_against_contacts():
    found = compare(routes(3), routes(3, flags=("collisions_estimated",)))
    assert found.overall.gap["collisions"].mean is None


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"robot_radius": 0.3}, "robot_radius"),
        ({"preset": "habitat"}, "preset"),
        ({"timeout": 20.0, "duration_s": 10.0}, "--timeout 20"),
        ({"pose_source": "odom"}, "dead reckoning"),
        ({"pose_source": "ground_truth"}, "ne_estimated_m"),
        ({"excluded": "why not"}, "excluded"),
    ],
)
def test_what_cannot_be_reconciled_is_refused(fields, reason):
    with pytest.raises(NavmetricsError, match=reason):
        compare(routes(3), routes(3, **fields))


def test_timeouts_that_no_episode_met_do_not_matter():
    assert says(compare(routes(3), routes(3, timeout=100.0)), "Timeouts differ")
