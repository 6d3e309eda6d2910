"""Sources that contradict one another."""

import math

import numpy as np
import pytest
from pytest import approx

from support import messages as m
from support.scenario import EXECUTING, SUCCEEDED, Scenario


def also(run, topic, message, *, every=1):
    def publish():
        if round(run.t * run.hz) % every == 0:
            run.say(topic, message())

    run.each_tick.append(publish)
    return run


def round_the_corner(run):
    run.wait(1).goal(3, 3).status({1: EXECUTING}).drive(3, 0).drive(3, 2.9)
    return run.status({1: SUCCEEDED}).wait(1)


def measured(episode):
    return episode.ne_m, episode.path_length_m


@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize("second", [lambda x, y: (0, 0), lambda x, y: (x + 0.4, 1.1 * y)])
def test_tf_serves_when_two_nodes_publish_odometry(second, every):
    run = Scenario()
    also(run, "/odom", lambda: m.odometry(run.t + 0.01, *second(run.x, run.y)), every=every)
    episode = round_the_corner(run).only()
    assert measured(episode) == approx((0.1, 5.9))
    assert ("odometry_two_publishers" in episode.flags, episode.takeovers) == (True, 0)


@pytest.mark.parametrize("topic", ["/odom", "/tf"])
def test_two_publishers_with_nothing_to_judge_them_by_give_no_pose(topic):
    run = Scenario()
    if topic == "/odom":
        run.correction, run.odom_frame = None, "map"
        also(run, topic, lambda: m.odometry(run.t, run.x + 0.5, run.y, frame="map"))
    else:
        also(run, topic, lambda: m.tf([(run.t, "odom", "base_link", run.x + 0.5, run.y, 0)]))
    episode = round_the_corner(run).only()
    assert (episode.ne_m, episode.success) == (None, None)
    assert episode.path_length_m == (None if topic == "/odom" else approx(5.9))
    assert "odometry_two_publishers" in episode.flags


@pytest.mark.parametrize("has_amcl", [False, True])
@pytest.mark.parametrize("other", [(0.6, 0, 0), (0, 0, 0.2)])
def test_two_localisers(other, has_amcl):
    run = Scenario()
    also(run, "/tf", lambda: m.tf([(run.t + 1, "map", "odom", *other)]), every=4)
    if has_amcl:
        also(run, "/amcl_pose", lambda: m.pose_with_covariance(run.t, run.x, run.y), every=10)
    episode = round_the_corner(run).only()
    assert measured(episode) == (approx(0.1) if has_amcl else None, approx(5.9))
    assert "localisation_two_publishers" in episode.flags


def test_a_localiser_that_jitters_is_one_publisher():
    run, noise = Scenario(), np.random.default_rng(3)
    run.each_tick.append(lambda: setattr(run, "correction", (*noise.normal(0, 0.04, 2), 0)))
    episode = round_the_corner(run).only()
    assert measured(episode) == (approx(0.1, abs=0.12), approx(5.9))


@pytest.mark.parametrize("freezes_at", [0, 2])
def test_odometry_that_freezes(freezes_at):
    run = Scenario()
    run.odom_frame = None
    also(run, "/odom", lambda: m.odometry(run.t, min(run.x, freezes_at), 0))
    episode = round_the_corner(run).only()
    assert (measured(episode), "odometry_frozen" in episode.flags) == (approx((0.1, 5.9)), True)


def test_the_localised_track_serves_when_all_odometry_is_frozen():
    run = Scenario()
    run.odom_frame = run.correction = None
    also(run, "/odom", lambda: m.odometry(run.t, 0, 0))
    also(run, "/tf", lambda: m.tf([(run.t, "map", "base_link", run.x, run.y, 0)]))
    episode = round_the_corner(run).only()
    assert (measured(episode), "odometry_frozen" in episode.flags) == (approx((0.1, 5.9)), True)


@pytest.mark.parametrize("scale", [0.6, 1.5])
def test_odometry_of_the_wrong_scale_is_corrected_by_the_localised_track(scale):
    run = Scenario()
    run.odom_frame = run.correction = None

    def tf():
        body = (run.t, "odom", "base_link", scale * run.x, scale * run.y, 0)
        return m.tf([body, (run.t, "map", "odom", (1 - scale) * run.x, (1 - scale) * run.y, 0)])

    episode = round_the_corner(also(run, "/tf", tf)).only()
    assert measured(episode) == approx((0.1, 5.9), rel=0.01)
    assert "odometry_disagrees" in episode.flags


def test_wheels_that_spin_for_a_while_leave_p_unknown():
    run = Scenario().wait(1).goal(3, 0).status({1: EXECUTING}).drive(2, 0)
    run.each_tick.append(lambda: setattr(run, "correction", (2 - min(run.x, 5), 0, 0)))
    episode = run.drive(6, 0).status({1: SUCCEEDED}).only()
    assert (measured(episode), episode.spl) == ((approx(0), None), None)


def test_two_topics_that_differ_with_no_third_witness():
    run = Scenario()
    run.correction, run.odom_frame = None, "map"
    also(run, "/vo/odometry", lambda: m.odometry(run.t, run.x / 2, run.y / 2, frame="vo"))
    episode = round_the_corner(run).only()
    assert (episode.path_length_m, "odometry_disagrees" in episode.flags) == (None, True)
    assert run.only(odom_topic="vo/odometry").path_length_m == approx(2.95)


@pytest.mark.parametrize("skew_s", [-3, 2, 1e6])
@pytest.mark.parametrize("topic", ["/odom", "/truth"])
def test_a_stream_on_a_skewed_clock_is_timed_by_arrival(topic, skew_s):
    run = Scenario()
    run.odom_frame = None if topic == "/odom" else "odom"
    frame = "odom" if topic == "/odom" else "map"
    also(run, topic, lambda: m.odometry(run.t + skew_s, run.x, run.y, frame=frame))
    run.wait(1).goal(4, 0).status({1: EXECUTING}).drive(3, 0).status({1: SUCCEEDED}).drive(6, 0)
    episode = run.only(ground_truth_topic="truth" * (topic == "/truth"))
    assert measured(episode) == approx((1, 3), abs=0.03)
    assert (episode.duration_s, "clock_skew" in episode.flags) == (approx(6), True)


def test_a_second_robot_on_the_same_tf_is_not_ours():
    ours = Scenario(namespace="/r1")
    ours.odom_frame = ours.correction = None

    def tf():
        places = {"r0": (9 - 2 * ours.x, 5), "r1": (ours.x, ours.y)}
        rows = [(ours.t, f"{n}/odom", f"{n}/base_link", *at, 0) for n, at in places.items()]
        return m.tf(rows + [(ours.t, "map", f"{name}/odom", 0, 0, 0) for name in places])

    ours.each_tick.append(lambda: ours.messages.append((ours.messages[-1][0] + 1, "/tf", *tf())))
    also(ours, "/beat", m.empty)
    ours.each_tick.reverse()
    assert measured(round_the_corner(ours).only()) == approx((0.1, 5.9))


def test_a_base_on_a_moving_joint_below_the_footprint():
    run = Scenario()
    run.correction = None

    def tf():
        sway = 0.01 * math.sin(9 * run.t)
        rows = [("map", "odom", 0, 0), ("odom", "base_footprint", run.x, run.y)]
        rows.append(("base_footprint", "base_link", 0, sway))
        return m.tf([(run.t, *row, 0) for row in rows])

    assert measured(round_the_corner(also(run, "/tf", tf)).only()) == approx((0.1, 5.9), abs=0.02)


def test_slow_odometry_is_read_between_its_poses():
    run = Scenario()
    run.odom_frame = run.correction = None
    also(run, "/odom", lambda: m.odometry(run.t, run.x, run.y, frame="map"), every=20)
    run.wait(4.5).goal(9, 0).status({1: EXECUTING}).wait(0.5).drive(2.4, 0).status({1: 5})
    episode = run.drive(4, 0).only()
    assert measured(episode) == approx((6.6, 2.4), abs=0.01)
    assert episode.duration_s == approx(5.3, abs=0.01)
