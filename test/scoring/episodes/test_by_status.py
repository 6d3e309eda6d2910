"""Episodes from Nav2's action status."""

import pytest
from pytest import approx

from navmetrics_ros import NavmetricsError
from support import messages as m
from support.scenario import (
    ABORTED,
    CANCELED,
    EXECUTING,
    FEEDBACK,
    STATUS,
    SUCCEEDED,
    THROUGH_STATUS,
    Scenario,
)

A, B, C = 1, 2, 3


def running(goal=(4, 0)):
    return Scenario().wait(1).goal(*goal).status({A: EXECUTING})


def endings(episodes):
    return [(int(episode.goal_id, 16), episode.end_reason) for episode in episodes]


def test_nav2s_verdict_stands_beside_ours():
    episode = running((1.5, 0)).plan((0, 0)).wait(1).status({A: SUCCEEDED}).only()
    assert (episode.ne_m, episode.success, episode.spl) == (approx(1.5), False, 0)
    assert (episode.nav2_status, episode.intervention) == ("succeeded", True)


def test_an_abort_at_the_goal_is_a_success():
    episode = Scenario().navigate(A, 2, 0, verdict=ABORTED).only()
    assert (episode.success, episode.end_reason, episode.spl) == (True, "aborted", approx(1))


@pytest.mark.parametrize("overlap", [True, False])
def test_preemption(overlap):
    run = running().drive(1, 0).goal(1, 2)
    if overlap:
        run.status({A: EXECUTING, B: EXECUTING})
    run.status({A: ABORTED, B: EXECUTING}).drive(1, 2).status({A: ABORTED, B: SUCCEEDED})
    first, second = run.score()
    assert endings([first, second]) == [(A, "preempted"), (B, "succeeded")]
    assert (first.path_length_m, second.path_length_m) == (approx(1), approx(2))
    assert ("preemption_inferred" in first.flags) == (not overlap)


def test_a_refused_newcomer_takes_nothing():
    run = running().drive(1, 0).goal(0, 5).status({A: EXECUTING, B: EXECUTING}).drive(2, 0)
    run.status({A: EXECUTING, B: ABORTED}).drive(4, 0).status({A: SUCCEEDED, B: ABORTED})
    episode = run.only()
    assert (episode.path_length_m, episode.success) == (approx(4), True)


@pytest.mark.parametrize(("code", "reason"), [(ABORTED, "aborted"), (SUCCEEDED, "succeeded")])
def test_a_preemptor_that_ends_in_the_same_array_still_counts(code, reason):
    run = running().drive(1, 0).goal(1, 0.1).status({A: EXECUTING, B: EXECUTING})
    assert endings(run.status({A: ABORTED, B: code}).score()) == [(A, "preempted"), (B, reason)]


def test_a_status_stamp_on_another_clock_is_no_missed_start():
    run = Scenario().wait(1).goal(2, 0).say(STATUS, m.status([(A, EXECUTING, 7.0)])).drive(2, 0)
    episode = run.say(STATUS, m.status([(A, SUCCEEDED, 7.0)])).only()
    assert (episode.spl, episode.flags) == (approx(1), ("no_contact_sensor",))


def test_the_other_navigator_is_refused_too():
    run = running().drive(1, 0).status({B: EXECUTING}, topic=THROUGH_STATUS)
    run.status({B: ABORTED}, topic=THROUGH_STATUS).drive(4, 0).status({A: SUCCEEDED})
    assert endings(run.score()) == [(A, "succeeded")]


def test_a_pending_goal_that_is_replaced_is_no_episode():
    run = running().drive(1, 0).goal(0, 5).status({A: EXECUTING, B: EXECUTING})
    run.goal(1, 1).status({A: EXECUTING, B: ABORTED, C: EXECUTING})
    run.status({A: ABORTED, B: ABORTED, C: EXECUTING}).drive(1, 1).status({C: SUCCEEDED})
    episodes = run.score()
    assert endings(episodes) == [(A, "preempted"), (C, "succeeded")]
    assert episodes[1].goal[:2] == (1, 1)


@pytest.mark.parametrize("told_by", ["goal", "log_goal", "plan"])
def test_the_same_goal_again_continues_the_episode(told_by):
    run = Scenario().wait(1)
    for name in (A, B, C):
        if told_by != "plan":
            getattr(run, told_by)(6 + 0.01 * (name == B), 0)
        run.status({name - 1: EXECUTING, name: EXECUTING} if name > A else {A: EXECUTING})
        run.status({name - 1: ABORTED, name: EXECUTING})
        for _ in range(4):
            run.plan((6, 0)).drive(run.x + 0.5, 0)
    episode = run.status({C: SUCCEEDED}).only()
    assert endings([episode]) == [(A, "succeeded")]
    assert (episode.path_length_m, episode.spl) == (approx(6), approx(1))


def test_a_retry_after_a_verdict_is_a_new_episode():
    run = Scenario().navigate(A, 3, 0, stop_at=(1, 0), verdict=ABORTED).navigate(B, 3, 0)
    assert endings(run.score()) == [(A, "aborted"), (B, "succeeded")]


def test_goals_that_were_over_when_first_seen_are_none(caplog):
    run = Scenario().status({A: SUCCEEDED, B: ABORTED}).navigate(C, 1, 0)
    assert endings(run.score()) == [(C, "succeeded")]


@pytest.mark.parametrize("logged", [True, False])
def test_a_goal_that_came_and_went_between_two_status_messages_has_its_episode(logged):
    run = Scenario().navigate(A, 1, 0)
    both = m.status([(A, SUCCEEDED, 101.0), (B, ABORTED, run.t)])
    if logged:
        run.log_goal(4, 0).drive(2, 0).log("Goal failed").drive(3, 0)
    else:
        run.drive(3, 0)
    first, second = run.say(STATUS, both).wait(1).say(STATUS, both).score()
    assert endings([first, second]) == [(A, "succeeded"), (B, "aborted")]
    measured = second.ne_m, second.path_length_m, second.duration_s
    assert measured == (approx((2, 1, 2)) if logged else (None, None, None))


def test_a_goal_that_nav2_never_lists_is_no_episode():
    run = Scenario().wait(1).goal(2, 0).wait(5)
    with pytest.raises(NavmetricsError, match="--episodes-from goals"):
        run.score(empty_topics=[(STATUS, "action_msgs/msg/GoalStatusArray")])


def test_a_lost_verdict_leaves_nothing_open():
    run = running().drive(1, 0)
    run.hz = 1
    run.wait(300).goal(1, 1).status({B: EXECUTING}).drive(1, 1).status({B: SUCCEEDED})
    first, second = run.score()
    assert endings([first, second]) == [(A, "interrupted"), (B, "succeeded")]
    assert (first.nav2_status, first.success) == (None, False)


def test_a_server_that_dies_is_not_taken_for_a_timeout():
    run = running()
    run.each_tick.append(lambda: run.say(FEEDBACK, m.feedback(A, 2)))
    run.drive(2, 0).each_tick.clear()
    episode = run.wait(30).only(timeout=20)
    assert (episode.end_reason, episode.timed_out) == ("interrupted", False)
    assert (episode.duration_s, episode.recoveries) == (approx(4), 2)


@pytest.mark.parametrize("timeout", [600, 1])
@pytest.mark.parametrize(
    "lose",
    [
        lambda run: run.say("/navmetrics/command", m.string('{"name": "server_lost"}')),
        lambda run: run.status({}),
        lambda run: run.status({C: CANCELED}),
    ],
    ids=["out of reach", "unlisted", "another server's list"],
)
def test_a_goal_that_was_given_up_and_turns_up_again_has_one_episode(lose, timeout):
    run = lose(running().drive(1, 0)).drive(3.9, 0).status({A: EXECUTING}).drive(4, 0)
    episodes = run.status({A: SUCCEEDED}).navigate(B, 4.4, 0).score(timeout=timeout)
    assert endings(episodes) == [
        (A, "timeout" if timeout == 1 else "interrupted"),
        (B, "succeeded"),
    ]
    assert [each.success for each in episodes] == [False, True]


@pytest.mark.parametrize("lost_before_the_reset", [True, False])
def test_a_goal_that_was_given_up_counts_again_once_the_clock_starts_again(lost_before_the_reset):
    run = running().drive(1, 0)
    if lost_before_the_reset:
        run.status({}).wait(1)
    run.t, run.x = 100.0, 0.0
    run.wait(1).status({}).navigate(A, 4, 0)
    assert endings(run.score()) == [(A, "interrupted"), (A, "succeeded")]


def test_feedback_of_zero_remaining_means_nothing():
    run = running((2.4, 0)).say(FEEDBACK, m.feedback(A, remaining=0.0)).drive(1, 0)
    run.say(FEEDBACK, m.feedback(A, remaining=2.4)).drive(2.4, 0).status({A: SUCCEEDED})
    assert run.only().shortest_path_m == approx(2.4)


def test_a_goal_at_the_start_scores_one():
    episode = running((0, 0)).status({A: SUCCEEDED}).wait(1).only()
    assert (episode.shortest_path_m, episode.path_length_m, episode.spl) == (0, 0, 1)


def test_a_timeout_is_scored_at_that_instant():
    episode = running().drive(4, 0).status({A: SUCCEEDED}).only(timeout=3)
    assert (episode.end_reason, episode.timed_out, episode.nav2_status) == ("timeout", True, None)
    assert (episode.ne_m, episode.duration_s) == (approx(2.5), approx(3))
    assert (episode.success, episode.intervention) == (False, False)


def test_the_end_of_the_data_is_not_the_robots_failure():
    episode = running().drive(1, 0).only()
    assert (episode.end_reason, "cut_off" in episode.flags) == ("interrupted", True)
    assert (episode.ne_m, episode.success, episode.intervention, episode.spl) == (None,) * 4


def test_a_goal_that_was_running_before_the_recording_is_flagged():
    run = Scenario().say(STATUS, m.status([(A, EXECUTING, 92.0)])).log_goal(9, 9).log_goal(2, 0)
    episode = run.drive(2, 0).say(STATUS, m.status([(A, SUCCEEDED, 92.0)])).only()
    assert "start_missed" in episode.flags
    assert episode.ne_m == approx(0)


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize("status_first", [True, False])
def test_a_clock_that_starts_again_repeats_the_goal_id(finished, status_first):
    run = Scenario().say("/tf_static", m.tf([(0, "map", "odom", 1, 1, 0)]))
    run.correction = None
    for _ in range(2):
        run.t, run.x = 100.0, 0.0
        run.wait(0 if status_first else 0.5).goal(4, 1).status({A: EXECUTING}).wait(0.5).drive(3, 0)
        run.status({A: SUCCEEDED if finished else EXECUTING}).wait(20)
    first, second = run.score()
    assert first.episode_id != second.episode_id
    for episode in (first, second):
        assert (episode.path_length_m, episode.ne_m) == (approx(3), approx(0))
        assert episode.end_reason == ("succeeded" if finished else "interrupted")
    assert 6 <= first.duration_s <= 27
    assert second.duration_s == (approx(first.duration_s, abs=0.1) if finished else None)


def test_a_clock_set_back_mid_goal_interrupts_once():
    run = running().drive(1, 0)
    run.t -= 50
    episode = run.drive(2, 0).status({A: 3}).status({A: CANCELED}).wait(1).only()
    assert (episode.end_reason, episode.path_length_m) == ("interrupted", approx(1))
    assert "clock_jump" in episode.flags


def test_a_clock_set_forward_is_no_timeout():
    run = running().drive(1, 0)
    run.t += 1.7e9
    episode = run.drive(4, 0).status({A: SUCCEEDED}).only()
    assert (episode.success, episode.path_length_m) == (True, approx(4))
    assert episode.duration_s == approx(8, abs=0.1)
    assert "clock_jump" in episode.flags


@pytest.mark.parametrize("stamp", [0, 5, 2e9])
def test_one_stray_stamp_changes_nothing(stamp):
    run = running().drive(1, 0).say("/odom", m.odometry(stamp, 1, 0))
    episode = run.drive(4, 0).status({A: SUCCEEDED}).only()
    assert (episode.end_reason, episode.duration_s) == ("succeeded", approx(8))


def test_time_is_the_odometrys_and_not_the_bags():
    run = Scenario(t=9.0, slowdown=2).wait(1).goal(10, 0).status({A: EXECUTING})
    episode = run.drive(9, 0, speed=0.45).status({A: CANCELED}).drive(9.5, 0).only()
    assert (episode.start_time, episode.duration_s) == (approx(10), approx(20))
    assert episode.ne_m == approx(1)


def test_odometry_without_stamps_is_timed_by_arrival():
    run = Scenario()
    run.correction = run.odom_frame = None
    run.each_tick.append(lambda: run.say("/odom", m.odometry(0, run.x, run.y, frame="map")))
    episode = run.navigate(A, 2, 0).only()
    assert (episode.duration_s, episode.path_length_m) == (approx(4, abs=0.01), approx(2))


def test_each_robot_has_its_own_tf_and_log_lines():
    robots = [Scenario(namespace=name).wait(1) for name in ("/r1", "/r2")]
    for robot, x in zip(robots, (2, 5), strict=True):
        robot.status({x: EXECUTING}).log_goal(x, 0).drive(x, 0).status({x: SUCCEEDED})
    for name, x in (("r1", 2), ("/r2/", 5)):
        (episode,) = robots[0].score(robots[1], namespace=name)
        assert (episode.path_length_m, episode.goal[:2]) == (approx(x), (x, 0))
    with pytest.raises(NavmetricsError, match=r"several robots: /r1, /r2\. .*--namespace"):
        robots[0].score(robots[1])
    assert robots[1].only().path_length_m == approx(5)
