import numpy as np
import pytest
from pytest import approx

from navmetrics_ros.scoring.tracking.polylines import length_m
from navmetrics_ros.scoring.tracking.travel import measure_travel
from support.scenario import EXECUTING, SUCCEEDED, Scenario


def travelled(xy, hz):
    return measure_travel(np.arange(len(xy)) / hz, np.asarray(xy, float)).length_m


def wander(seed, hz, speed=0.3):
    """A minute of smooth driving with tight turns and two stops."""
    random, t = np.random.default_rng(seed), np.arange(60 * hz) / hz
    turn = sum(np.sin(t * rate + random.uniform(0, 6)) for rate in random.uniform(0.2, 1.5, 3))
    speeds = speed * np.clip(3 * np.sin(t / 10 * np.pi / 1.5) ** 2 - 0.3, 0, 1)
    steps = speeds * np.exp(1j * np.cumsum(turn * speeds * 2) / hz) / hz
    return np.column_stack((steps.real, steps.imag)).cumsum(axis=0)


@pytest.mark.parametrize("hz", [2, 10, 30, 250])
@pytest.mark.parametrize("seed", range(3))
def test_clean_odometry_keeps_its_length(seed, hz):
    xy = wander(seed, hz)
    assert travelled(xy, hz) == approx(length_m(xy), rel=0.005)


@pytest.mark.parametrize("hz", [10, 50, 200])
def test_clean_shuffling_and_zigzags_keep_their_length(hz):
    t = np.arange(20 * hz + 1) / hz
    shuffle = np.column_stack((0.05 * np.sin(2 * np.pi * t / 1.5), 0 * t))
    zigzag = np.column_stack((0.3 * t, 0.4 * np.abs(t % 1 - 0.5)))
    for xy in (shuffle, zigzag):
        assert travelled(xy, hz) == approx(length_m(xy), rel=0.005)


@pytest.mark.parametrize(("sigma_m", "tolerance"), [(0.001, 0.005), (0.01, 0.02), (0.05, 0.08)])
@pytest.mark.parametrize(("hz", "speed"), [(10, 0.5), (30, 0.15), (50, 1.0), (200, 0.3)])
def test_noise_adds_nothing(hz, speed, sigma_m, tolerance):
    xy = wander(hz, hz, speed)
    noisy = xy + np.random.default_rng(0).normal(0, sigma_m, xy.shape)
    assert travelled(noisy, hz) == approx(length_m(xy), rel=tolerance)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["normal", "uniform", "one axis", "held", "quantised", "filtered"])
def test_a_minute_of_jitter_at_rest(kind, seed):
    random = np.random.default_rng(seed)
    xy = random.normal(0, 0.001, (12_000, 2))
    lag = np.exp(-np.arange(30) / 5)
    xy = {
        "normal": xy,
        "uniform": random.uniform(-0.001, 0.001, xy.shape),
        "one axis": xy * (1, 0),
        "held": np.repeat(xy[::10], 10, axis=0),
        "quantised": (xy / 3).round(3),
        "filtered": np.column_stack([np.convolve(a, lag / np.hypot.reduce(lag)) for a in xy.T]),
    }[kind]
    assert travelled(xy, 200) < 0.02


def test_a_jump_is_dropped_and_flagged():
    run = Scenario(hz=50, at=(-8, 0)).wait(1).goal(3, 0).status({1: EXECUTING})
    episode = run.drive(-6, 0).jump(4, 0).drive(3, 0).status({1: SUCCEEDED}).only()
    assert (episode.path_length_m, episode.jumps) == (approx(3), 1)
    assert {"odometry_jump", "teleport", "assisted"} <= set(episode.flags)


def test_an_odometry_reset_that_localisation_undoes_is_no_help():
    run = Scenario().wait(1).goal(3, 0).status({1: EXECUTING}).drive(2, 0)
    run.correction = (2, 0, 0)
    episode = run.jump(0, 0).drive(1, 0).status({1: SUCCEEDED}).only()
    assert (episode.path_length_m, episode.success, episode.takeovers) == (approx(3), True, 0)
    assert episode.flags == ("no_contact_sensor", "odometry_jump")


@pytest.mark.parametrize(
    ("rest_s", "silence_s", "then_s", "is_known"),
    [
        (0, 0.4, 0, False),
        (0, 1.5, 1, True),
        (0, 0.4, 1, True),
        (0, 0, 0, True),
        (1, 1.5, 0, True),
        (1, 5, 0, False),
    ],
)
def test_a_verdict_in_a_dropout_has_an_ne_only_if_the_robot_is_known_to_have_stood(
    rest_s, silence_s, then_s, is_known
):
    run = Scenario().wait(1).goal(3, 0).status({1: EXECUTING}).drive(2, 0).wait(rest_s)
    run.odom_frame = run.correction = None
    run.wait(silence_s).odom_frame = "odom"
    episode = run.status({1: SUCCEEDED}).wait(then_s).only()
    assert episode.ne_m == (approx(1) if is_known else None)
    assert ("end_unseen" in episode.flags) != is_known


@pytest.mark.parametrize(("gap_s", "length_m"), [(1.95, 3), (3, None), (1, None)])
def test_a_gap_is_bridged_only_if_the_robot_had_no_time_to_go_round(gap_s, length_m):
    run = Scenario().wait(1).goal(3, 0).status({1: EXECUTING}).drive(1, 0)
    run.t += gap_s
    episode = run.jump(2, 0).drive(3, 0).status({1: SUCCEEDED}).only()
    assert episode.path_length_m == (length_m and approx(length_m))
    assert ("odometry_gap" if length_m else "path_unseen") in episode.flags


def muted(run, act):
    heard = run.odom_frame, run.correction
    run.odom_frame = run.correction = None
    act()
    run.odom_frame, run.correction = heard
    return run


def test_backing_up_and_returning_during_a_gap_leaves_p_unknown():
    run = Scenario().wait(1).goal(3, 0).status({1: EXECUTING}).drive(2, 0).wait(1)
    muted(run, lambda: run.drive(1.7, 0).drive(1.99, 0)).wait(3).status({1: 6})
    assert (run.only().ne_m, run.only().path_length_m) == (approx(1.01), None)


def test_a_correction_that_was_lost_around_the_verdict_leaves_ne_unknown():
    run = Scenario().wait(1).goal(2, 0).status({1: EXECUTING}).drive(2, 0).wait(1)
    muted(run, lambda: run.wait(1).status({1: SUCCEEDED}).wait(3)).correction = (0.4, 0, 0)
    assert run.wait(2).only().ne_m is None


def test_a_goal_that_began_before_the_first_pose_has_no_length():
    run = Scenario()
    muted(run, lambda: run.goal(3, 0).status({1: EXECUTING}).drive(1, 0))
    episode = run.drive(3, 0).status({1: SUCCEEDED}).only()
    assert (episode.success, episode.path_length_m, episode.duration_s) == (True, None, None)
