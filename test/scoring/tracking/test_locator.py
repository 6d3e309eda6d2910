"""Where the robot is taken to be."""

import math

import pytest
from pytest import approx

from support import messages as m
from support.scenario import EXECUTING, SUCCEEDED, Scenario


def with_truth(message, topic="/truth"):
    """The robot believes that it reaches (2, 0), but goes 10% further."""
    run = Scenario()
    run.each_tick.append(lambda: run.say(topic, message(run.t, 1.1 * run.x, run.y)))
    return run


def test_a_correction_counts_from_its_arrival_and_adds_no_travel():
    run = Scenario().wait(1).goal(2, 0).status({1: EXECUTING}).drive(2, 0)
    run.correction = (0.3, 0, 0)
    run.wait(0.2).status({1: SUCCEEDED})
    run.correction = (0.9, 0, 0)
    episode = run.wait(2).only()
    assert (episode.ne_m, episode.path_length_m) == (approx(0.3), approx(2))
    assert (episode.duration_s, episode.pose_source) == (approx(4.2), "tf")


def test_tf_beats_raw_wheel_odometry_for_the_pose():
    run = Scenario()
    run.odom_frame = None
    run.each_tick.append(lambda: run.say("/odom", m.odometry(run.t, 0.9 * run.x, 0)))
    episode = run.navigate(1, 2, 0).only()
    assert (episode.ne_m, episode.path_length_m) == (approx(0), approx(1.8))


def test_tf_on_another_clock():
    run = Scenario()
    run.correction = None

    def tf():
        t = run.t + 1e6
        run.say("/tf", m.tf([(t, "odom", "base_link", run.x, 0, 0), (t, "map", "odom", 0.1, 0, 0)]))

    run.each_tick.append(tf)
    episode = run.navigate(1, 2, 0).drive(5, 0).only()
    assert (episode.start[0], episode.final[0]) == (approx(0.1), approx(2.1))


def test_amcl_pose_serves_without_tf_and_is_carried_on_by_odometry():
    run = Scenario()
    run.correction = None
    run.tick().say("/amcl_pose", m.pose_with_covariance(run.t, 5, 0))
    run.wait(15).goal(7, 0).status({1: EXECUTING}).drive(1.8, 0)
    run.say("/amcl_pose", m.pose_with_covariance(run.t, 6.9, 0)).drive(2, 0)
    episode = run.status({1: SUCCEEDED}).only()
    assert (episode.start[0], episode.final[0]) == (approx(5), approx(7.1))
    assert episode.pose_source == "amcl_pose"


def test_odometry_is_never_taken_for_the_map():
    run = Scenario()
    run.correction = None
    episode = run.navigate(1, 2, 0).only()
    assert (episode.ne_m, episode.success, episode.shortest_path_m) == (None, None, None)
    assert {"no_map_frame", "goal_frame_unknown"} <= set(episode.flags)


@pytest.mark.parametrize(
    ("message", "topic", "settings"),
    [
        (lambda *at: m.odometry(*at, frame="map"), "/truth", {"ground_truth_topic": "truth"}),
        (m.pose_stamped, "/truth", {"ground_truth_topic": "truth"}),
        (
            lambda t, x, y: m.tf([(t, "map", "body", x, y, 0)]),
            "/tf",
            {"ground_truth_frame": "body"},
        ),
        (
            lambda t, x, y: m.pose_stamped(t, y - 1, -x, -math.pi / 2, frame="world"),
            "/truth",
            {"ground_truth_topic": "truth", "ground_truth_to_map": (0, 1, math.pi / 2)},
        ),
    ],
)
def test_ground_truth(message, topic, settings):
    episode = with_truth(message, topic).navigate(1, 2, 0).only(**settings)
    assert (episode.ne_m, episode.ne_estimated_m) == (approx(0.2), approx(0))
    assert (episode.path_length_m, episode.path_length_odom_m) == (approx(2.2), approx(2))
    assert episode.pose_source == "ground_truth"


@pytest.mark.parametrize("linked", [False, True])
def test_a_world_frame_is_not_assumed_to_be_the_map(linked):
    run = with_truth(lambda *at: m.pose_stamped(*at, frame="world"))
    if linked:
        run.say("/tf_static", m.tf([(0, "world", "map", 1, 0, 0)]))
    episode = run.navigate(1, 2, 0).only(ground_truth_topic="truth")
    assert (episode.pose_source, episode.ne_m) == (
        ("ground_truth", approx(0.8)) if linked else ("tf", approx(0))
    )
    assert ("ground_truth_frame_unknown" in episode.flags) == (not linked)


def test_ground_truth_that_stops_is_not_held():
    run = with_truth(m.pose_stamped).wait(1).goal(2, 0).status({1: EXECUTING}).drive(0.5, 0)
    run.each_tick.clear()
    episode = run.drive(2, 0).status({1: SUCCEEDED}).only(ground_truth_topic="truth")
    assert (episode.pose_source, episode.path_length_m) == ("tf", approx(2))
    assert "no_ground_truth" in episode.flags


def test_tf_takes_over_from_odometry_that_stops():
    run = Scenario().wait(1).goal(4, 0).status({1: EXECUTING}).drive(1, 0)
    run.odom_frame = None
    episode = run.drive(4, 0).status({1: SUCCEEDED}).only()
    assert (episode.ne_m, episode.path_length_m) == (approx(0), approx(4, abs=0.03))


@pytest.mark.parametrize("with_tf", [True, False])
def test_odometry_that_is_silent_at_rest(with_tf):
    run = Scenario()
    frame, run.correction = ("odom", (0, 0, 0)) if with_tf else ("map", None)
    run.odom_frame = None if with_tf else frame
    for name, rest_s in enumerate((1.5, 1.5, 30), 1):
        run.tick().odom_frame = None
        run.wait(rest_s).status({name: EXECUTING}).log_goal(name, 0).wait(2).odom_frame = frame
        run.drive(name, 0).status({name: SUCCEEDED})
    for episode in run.score():
        assert (episode.path_length_m, episode.duration_s) == (approx(1), approx(4, abs=0.06))
        assert "start_missed" not in episode.flags


def test_tf_stands_in_when_it_moves_the_footprint_and_odometry_names_the_link():
    run = Scenario().say("/tf_static", m.tf([(0, "base_footprint", "base_link", 0, 0, 0)]))
    run.correction = run.odom_frame = None
    edges = [("map", "odom", 0), ("odom", "base_footprint", 1)]
    run.each_tick.append(
        lambda: run.say("/tf", m.tf([(run.t, a, b, k * run.x, 0, 0) for a, b, k in edges]))
    )
    run.wait(1).status({1: EXECUTING}).log_goal(3, 0).drive(1, 0).odom_frame = "odom"
    episode = run.drive(3, 0).status({1: SUCCEEDED}).only()
    assert (episode.path_length_m, episode.spl) == (approx(3, abs=0.03), approx(1))


def test_the_timeout_holds_while_tf_stands_in():
    run = Scenario().wait(1).goal(9, 0).status({1: EXECUTING}).drive(1, 0)
    run.odom_frame = None
    episode = run.drive(9, 0).status({1: SUCCEEDED}).only(timeout=10)
    assert (episode.end_reason, episode.ne_m) == ("timeout", approx(4, abs=0.03))


def test_with_neither_odometry_nor_tf_nothing_is_invented():
    run = Scenario().wait(1).goal(9, 0).status({1: EXECUTING}).drive(1, 0)
    run.odom_frame = run.correction = None
    episode = run.drive(9, 0).status({1: SUCCEEDED}).only()
    assert (episode.ne_m, episode.path_length_m, episode.success) == (None, None, None)
    assert "end_unseen" in episode.flags


@pytest.mark.parametrize("settings", [{}, {"odom_topic": "tf"}])
def test_odometry_from_tf_alone(settings):
    run = Scenario()
    run.odom_frame = None
    assert run.navigate(1, 2, 0).only(**settings).path_length_m == approx(2)


def test_a_pose_of_nan_is_passed_over():
    run = Scenario().wait(1).goal(2, 0).status({1: EXECUTING}).drive(1, 0).jump(math.nan, 0)
    episode = run.jump(1, 0).drive(2, 0).status({1: SUCCEEDED}).only()
    assert (episode.path_length_m, episode.spl) == (approx(2), approx(1))


def test_a_mistyped_base_frame_gives_no_pose():
    episode = Scenario().navigate(1, 2, 0).only(base_frame="base_lnik")
    assert (episode.ne_m, "no_pose" in episode.flags) == (None, True)
