"""The measures of motion and cost, against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from support import messages as m
from support.scenario import EXECUTING, SUCCEEDED, Scenario

RATES = pytest.mark.parametrize(("hz", "noise"), [(10, 0), (10, 1e-3), (100, 0), (100, 1e-3)])


def follow(pose_at, seconds, hz, noise, **settings):
    """`noise` is in metres and in radians."""
    rng, run = np.random.default_rng(0), Scenario(grid=False, hz=hz)
    run.correction = None

    def move(t):
        run.x, run.y, run.yaw = np.add(pose_at(t), rng.normal(0, noise, 3)).tolist()
        run.tick()

    for _ in range(hz):
        move(0)
    run.goal(*pose_at(seconds)[:2], frame="odom").status({1: EXECUTING})
    for step in range(1, seconds * hz + 1):
        move(step / hz)
    run.status({1: SUCCEEDED})
    for _ in range(hz):
        move(seconds)
    return run.only(**settings)


@RATES
def test_a_circle(hz, noise):
    episode = follow(lambda t: (math.sin(0.6 * t), 1 - math.cos(0.6 * t), 0.6 * t), 20, hz, noise)
    assert episode.mean_speed_mps == approx(0.6, rel=0.05)
    assert episode.turning_rad == approx(12, rel=0.05)
    assert episode.jerk_rms == approx(0.6**3, rel=0.05)
    assert (episode.turn_reversals_per_m, episode.stalled_s) == (0, 0)


@RATES
def test_a_slalom(hz, noise):
    rate = math.tau / 5

    def pose_at(t):
        return 0.5 * t, 0.2 * math.sin(rate * t), math.atan(0.4 * rate * math.cos(rate * t))

    episode = follow(pose_at, 20, hz, noise)
    length_m = 20 * np.hypot(0.5, 0.2 * rate * np.cos(np.linspace(0, math.tau, 1000))).mean()
    assert episode.turning_rad == approx(16 * math.atan(0.4 * rate), rel=0.05)
    assert episode.turn_reversals_per_m == approx(7 / length_m, rel=0.05)
    assert episode.jerk_rms == approx(0.2 * rate**3 / math.sqrt(2), rel=0.05)


@RATES
def test_a_stop_is_a_stall_and_a_turn_on_the_spot_is_none(hz, noise):
    def pose_at(t):
        return 0.4 * (min(t, 5) + max(t - 8, 0) - max(t - 12, 0)), 0, 0.5 * max(t - 12, 0)

    episode = follow(pose_at, 15, hz, noise)
    assert episode.stalled_s == approx(3, rel=0.05)
    assert episode.mean_speed_mps == approx(3.6 / 15, rel=0.05)
    assert episode.turning_rad == approx(1.5, rel=0.05)


@RATES
def test_noise_alone_is_no_turning_and_next_to_no_jerk(hz, noise):
    episode = follow(lambda t: (0.5 * t, 0, 0), 20, hz, noise)
    assert (episode.turning_rad, episode.turn_reversals_per_m, episode.stalled_s) == (0, 0, 0)
    assert episode.jerk_rms < 0.03


def test_a_jump_is_no_motion():
    episode = follow(lambda t: (0.5 * t + 3 * (t > 5), 0, 2 * (t > 5)), 10, 20, 0)
    assert episode.turning_rad == 0
    assert episode.jerk_rms == approx(0, abs=1e-3)


def powered(amperes, topics=("/battery_state",), until_s=math.inf):
    run = Scenario()
    state = m.build("sensor_msgs/msg/BatteryState", {"voltage": 24, "current": amperes})

    def report():
        for topic in topics if round(run.t * run.hz) % 20 == 0 and run.t < until_s else ():
            run.say(topic, state)

    run.each_tick.append(report)
    return run.navigate(1, 9, 0).only().energy_wh


@pytest.mark.parametrize("amperes", [-2.5, 2.5])
def test_energy_whatever_the_sign(amperes):
    assert powered(amperes) == approx(60 * 18 / 3600, rel=0.01)


def test_energy_is_unknown_without_whole_readings_of_one_battery():
    assert powered(0) is powered(math.nan) is powered(-1, ()) is None
    assert powered(-1, until_s=108) is powered(-1, ("/battery_a", "/battery_b")) is None


@pytest.mark.parametrize("stamped", [False, True])
def test_a_custom_metric_gets_headings_and_commands(stamped):
    run = Scenario()
    run.yaw = 0.25
    run.each_tick.append(lambda: run.say("/cmd_vel", m.twist(0.5, -0.1, stamped=stamped)))
    metrics = {
        "heading": lambda _, paths: paths.headings_rad[len(paths.driven) - 1],
        "turn": lambda _, paths: paths.commands[:, 3].mean(),
        "last_s": lambda _, paths: paths.commands[-1, 0],
    }
    custom = run.navigate(1, 2, 0).only(metrics=metrics).custom
    assert custom == approx({"heading": 0.25, "turn": -0.1, "last_s": 4})
