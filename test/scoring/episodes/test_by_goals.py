"""Episodes without action status."""

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import NavmetricsError
from support import messages as m
from support.scenario import Scenario


def policy(**options):
    run = Scenario(**options)
    run.correction, run.odom_frame = None, "map"
    return run.wait(1)


def command(name):
    return "/navmetrics/command", m.string(f'{{"name": "{name}"}}')


def test_rest_within_the_radius_ends_it_and_is_trimmed_from_the_duration():
    episode = policy().goal(2, 0).drive(1.9, 0).wait(2.5).drive(5, 0).only()
    assert (episode.end_reason, episode.success, episode.goal_id) == ("stopped", True, None)
    assert (episode.ne_m, episode.path_length_m) == (approx(0.1), approx(1.9))
    assert episode.duration_s == approx(3.8, abs=0.15)
    assert episode.pose_source == "odom"


def test_passing_through_the_goal_does_not():
    episode = policy().goal(2, 0).drive(2, 0).wait(1.5).drive(3, 0).wait(31).only()
    assert (episode.end_reason, episode.success, episode.oracle_success) == ("stopped", False, True)
    assert episode.duration_s == approx(7.5, abs=0.15)


def test_a_shorter_rest_elsewhere_does_not():
    episode = policy().goal(2, 0).drive(1, 0).wait(25).drive(2, 0).wait(3).only()
    assert (episode.success, episode.duration_s) == (True, approx(29, abs=0.15))


def test_turning_on_the_spot_is_neither_rest_nor_travel():
    run = policy().goal(1, 0, 3.0).drive(1, 0)
    for run.yaw in np.linspace(0, 3, 120):
        run.tick()
    episode = run.wait(3).only()
    assert (episode.heading_error_rad, episode.path_length_m) == (approx(0, abs=1e-6), approx(1))


def test_a_jittering_robot_still_comes_to_rest():
    run, noise = policy(), np.random.default_rng(1)
    run.odom_frame = None

    def jitter():
        x, y = noise.normal((run.x, run.y), 0.03)
        run.say("/odom", m.odometry(run.t, x, y, frame="map"))

    run.each_tick.append(jitter)
    episode = run.goal(3, 0).drive(3, 0).wait(6).only()
    assert (episode.end_reason, episode.path_length_m) == ("stopped", approx(3, rel=0.05))


@pytest.mark.parametrize(("rest_s", "reason"), [(0, "preempted"), (1, "stopped")])
def test_a_different_goal_ends_it(rest_s, reason):
    run = policy().goal(4, 0).drive(1, 0).wait(rest_s).goal(1, 1).drive(1, 1).wait(3)
    assert [(e.end_reason, e.path_length_m) for e in run.score()] == [
        (reason, approx(1)),
        ("stopped", approx(1)),
    ]


@pytest.mark.parametrize("stop_x", [2, 1])
def test_a_goal_that_is_repeated_for_ever_is_one_goal(stop_x):
    run = policy(hz=10)
    run.each_tick.append(lambda: run.goal(2, 0))
    assert run.tick().drive(stop_x, 0).wait(70).only().path_length_m == approx(stop_x)


def test_the_same_goal_after_a_reset_is_a_new_trial():
    run = policy()
    for _ in range(3):
        run.jump(0, 0).goal(2, 0).drive(2, 0).wait(2.5)
    assert [(e.spl, e.takeovers) for e in run.score()] == [(approx(1), 0)] * 3


@pytest.mark.parametrize("goal_first", [True, False])
def test_a_reset_between_goals_belongs_to_neither(goal_first):
    run = policy().goal(2, 0).drive(2, 0).wait(0.6)
    run.goal(5, 6).wait(0.1).jump(5, 5) if goal_first else run.jump(5, 5).wait(0.1).goal(5, 6)
    episodes = run.drive(5, 6).wait(3).score()
    assert [(e.ne_m, e.spl, e.takeovers) for e in episodes] == [(approx(0), approx(1), 0)] * 2


def test_end_episode_and_timeout():
    run = policy().goal(4, 0).drive(1, 0).say(*command("end_episode")).drive(2, 0)
    first, second = run.goal(9, 0).drive(9, 0).score(timeout=5)
    assert (first.end_reason, first.ne_m) == ("stopped", approx(3))
    assert (second.end_reason, second.ne_m, second.duration_s) == (
        "timeout",
        approx(4.5),
        approx(5),
    )


def test_a_goal_before_the_first_pose_starts_there():
    run = Scenario(at=(1, 0)).goal(2, 0).tick().drive(2, 0).wait(3)
    assert run.only().start[:2] == (1, 0)


def test_plans_alone_give_inferred_goals():
    run = Scenario().wait(1)
    for x in (2, 4):
        run.plan((x + 0.1, 0)).drive(x - 1, 0).plan((x, 0)).drive(x, 0).wait(3)
    episodes = run.score()
    assert [(e.goal[0], e.goal_source) for e in episodes] == [(2, "plan"), (4, "plan")]
    assert all("goal_inferred" in episode.flags for episode in episodes)


def test_a_given_goal_takes_the_whole_bag_in_the_odometry_frame():
    run = Scenario(grid=False)
    run.correction = None
    episode = run.navigate(1, 2, 0).wait(40).navigate(2, 2, 1).only(goal=(2, 1.1))
    assert (episode.ne_m, episode.path_length_m) == (approx(0.1), approx(3))
    assert (episode.goal_source, episode.pose_source, episode.spl) == ("given", "odom", None)


def test_no_goal_at_all_says_what_to_do():
    with pytest.raises(NavmetricsError, match=r"--include-hidden-topics.*--goal X Y"):
        policy().drive(1, 0).score()


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("rest_s", [0, 1, 8])
def test_a_teleport_ends_the_trial_and_the_same_goal_starts_the_next(rest_s, streamed):
    run = policy(hz=10)
    if streamed:
        run.each_tick.append(lambda: run.goal(6, 0))
    for stop_x in (3, 2, 6):
        run.jump(0, 0).wait(0.3).goal(6, 0).wait(0.5).drive(stop_x, 0).wait(rest_s)
    episodes = run.wait(3).score()
    assert [(e.ne_m, e.path_length_m, e.takeovers) for e in episodes] == [
        (approx(6 - stop_x), approx(stop_x), 0) for stop_x in (3, 2, 6)
    ]


def test_what_follows_a_teleport_is_no_episode_until_a_goal_comes():
    episode = policy().goal(6, 0).drive(2, 0).jump(5, 0).drive(6, 0).wait(3).only()
    assert (episode.ne_m, episode.success) == (approx(4), False)


def test_a_position_that_is_updated_once_a_second_is_no_teleport():
    run = policy(hz=10)
    run.each_tick.append(lambda: run.goal(7.2, 0))
    run.wait(5)
    for step in range(1, 7):
        run.jump(1.2 * step, 0).wait(0.9)
    assert run.wait(3).only().path_length_m == approx(7.2)


def test_a_recording_that_ends_under_way_has_no_outcome():
    episode = policy().goal(6, 0).drive(2, 0).only()
    assert (episode.success, "cut_off" in episode.flags) == (None, True)
