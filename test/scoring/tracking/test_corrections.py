"""Verdicts that come while the recorder hears neither odometry nor TF."""

import pytest
from pytest import approx

from support import messages as m
from support.scenario import EXECUTING, SUCCEEDED, Scenario

DROPOUTS_S = [0.6, 1.2, 12]


def at_the_goal(*, corrected=True, **options):
    run = Scenario(**options).wait(1).goal(2, 0).status({1: EXECUTING}).drive(1, 0)
    run.correction = (0.1 * corrected, 0, 0)
    return run.drive(2 - 0.1 * corrected, 0)


def turn(run):
    for _ in range(run.hz):
        run.yaw += 0.5 / run.hz
        run.tick()
    return run


def verdict_in_a_dropout(run, seconds, *, after_s=0.5):
    """The localiser is heard again later than odometry, and has moved the robot by a metre."""
    correction, run.correction, run.odom_frame = run.correction, None, None
    run.wait(after_s).status({1: SUCCEEDED}).wait(seconds - after_s)
    run.odom_frame = "odom"
    run.wait(1).correction = (correction[0] + 1, 0, 0)
    return run.wait(1).only()


@pytest.mark.parametrize("seconds", DROPOUTS_S)
def test_a_robot_that_turns_may_have_been_corrected(seconds):
    episode = verdict_in_a_dropout(turn(at_the_goal()), seconds)
    assert (episode.ne_m, episode.success, "end_unseen" in episode.flags) == (None, None, True)


@pytest.mark.parametrize("seconds", DROPOUTS_S)
def test_one_at_rest_has_not(seconds):
    episode = verdict_in_a_dropout(at_the_goal().wait(1), seconds)
    assert episode.ne_m == approx(0, abs=1e-6)


def test_nor_has_one_whose_transform_never_changes():
    episode = verdict_in_a_dropout(turn(at_the_goal(corrected=False)), 12)
    assert episode.ne_m == approx(0, abs=1e-6)


@pytest.mark.parametrize(("after_s", "is_known"), [(0.06, True), (0.14, False)])
def test_the_last_pose_of_a_moving_robot_soon_goes_stale(after_s, is_known):
    episode = verdict_in_a_dropout(at_the_goal(corrected=False, hz=50), 12, after_s=after_s)
    assert (episode.ne_m is not None) == is_known


def test_a_correction_just_ahead_of_returning_odometry_is_not_dated_back():
    run = at_the_goal().wait(1)
    run.correction = run.odom_frame = None
    run.wait(1).status({1: SUCCEEDED}).wait(4)
    run.say("/tf", m.tf([(run.t + 1, "map", "odom", -2, 0, 0)]))
    run.correction, run.odom_frame = (-2, 0, 0), "odom"
    episode = run.wait(2).only()
    assert (episode.ne_m, episode.success) == (None, None)


def test_a_verdict_before_the_first_pose_has_no_final_pose():
    run = Scenario()
    run.correction = run.odom_frame = None
    run.goal(2, 0).status({1: EXECUTING}).wait(3).status({1: SUCCEEDED}).wait(1)
    run.correction, run.odom_frame = (0, 0, 0), "odom"
    episode = run.wait(2).only()
    assert (episode.ne_m, episode.success) == (None, None)


@pytest.mark.parametrize(("tf_goes_on", "ne_m"), [(True, approx(0, abs=1e-6)), (False, None)])
def test_a_stale_belief_stands_only_if_tf_was_still_heard(tf_goes_on, ne_m):
    run = Scenario().wait(1).goal(5, 0).status({1: EXECUTING}).drive(1, 0)
    run.correction = None
    if tf_goes_on:
        run.each_tick.append(
            lambda: run.say("/tf", m.tf([(run.t, "odom", "base_link", run.x, 0, 0)]))
        )
    episode = run.drive(5, 0).status({1: SUCCEEDED}).wait(1).only()
    assert episode.ne_m == ne_m
