"""A recorder that drops every topic for a while, or ground truth alone."""

from contextlib import contextmanager

import pytest
from pytest import approx

from support import messages as m
from support.scenario import ABORTED, CANCELED, EXECUTING, SUCCEEDED, Scenario

CANCELING = 3
FEEDBACK = "/navigate_to_pose/_action/feedback"


@contextmanager
def lost(run, topic=None):
    first = len(run.messages)
    yield run
    run.messages[first:] = [each for each in run.messages[first:] if topic not in (None, each[1])]


def driving(*, feedback):
    run = Scenario(grid=False).wait(6).goal(2, 0).status({1: EXECUTING})
    if feedback:
        run.each_tick.append(lambda: run.say(FEEDBACK, m.feedback(1, t=run.t)))
    return run


def next_goal(run):
    return run.goal(0, 3).status({1: SUCCEEDED, 2: EXECUTING}).drive(0, 3).score()[0]


@pytest.mark.parametrize("feedback", [False, True])
@pytest.mark.parametrize("pause_s", [1, 8])
def test_a_lost_verdict_is_placed_neither_before_the_dropout_nor_after_a_reset(feedback, pause_s):
    with lost(driving(feedback=feedback).drive(1.5, 0)) as run:
        run.drive(2, 0).status({1: SUCCEEDED}).each_tick.clear()
        run.wait(1).jump(0, 0)
    episode = next_goal(run.wait(pause_s))
    assert episode.end_reason == "succeeded"
    assert (episode.ne_m, episode.success, episode.duration_s) == (None, None, None)


@pytest.mark.parametrize("feedback", [False, True])
def test_a_robot_that_stood_still_throughout_keeps_ne_but_not_the_duration(feedback):
    with lost(driving(feedback=feedback).drive(2, 0).wait(0.5)) as run:
        run.wait(0.5).status({1: SUCCEEDED}).each_tick.clear()
        run.wait(1)
    episode = next_goal(run.wait(2))
    assert (episode.ne_m, episode.duration_s) == (approx(0, abs=1e-6), None)


@pytest.mark.parametrize(
    "arrays",
    [
        [{1: CANCELING}, {1: CANCELED}],
        [{1: EXECUTING, 2: EXECUTING}, {1: ABORTED, 2: EXECUTING}],
    ],
)
def test_a_goal_that_is_first_listed_late_starts_at_its_stamp(arrays):
    with lost(Scenario(grid=False).wait(6), "/navigate_to_pose/_action/status") as run:
        run.status({1: EXECUTING}).drive(2, 0)
    episode = run.status(arrays[0]).status(arrays[1]).wait(1).score()[0]
    assert (episode.path_length_m, episode.duration_s) == approx((2, 4))


def test_the_older_of_two_goals_does_not_take_the_other_ones_log_line():
    with lost(Scenario(grid=False).wait(6)) as run:
        run.status({1: EXECUTING}).log_goal(2, 0).wait(0.1)
    run.drive(1, 0).status({1: EXECUTING, 2: EXECUTING}).log_goal(0, 3, t=1.7e9)
    first, second = run.status({1: ABORTED, 2: EXECUTING}).drive(0, 3).score()
    assert (first.goal, second.goal[:2]) == (None, (0, 3))


def test_a_preemption_whose_array_was_lost_is_not_placed_at_the_next_verdict():
    run = driving(feedback=False).drive(1, 0).goal(1, 3).status({1: EXECUTING, 2: EXECUTING})
    first, second = run.drive(1, 3).status({1: ABORTED, 2: SUCCEEDED}).wait(1).score()
    assert (first.end_reason, first.ne_m) == ("preempted", None)
    assert (second.success, second.path_length_m) == (True, None)


def test_a_missed_goal_does_not_take_the_next_ones_plan():
    with lost(Scenario(grid=False).navigate(1, 1, 0)) as run:
        run.status({1: SUCCEEDED, 2: EXECUTING}).status({1: SUCCEEDED, 2: SUCCEEDED}).wait(1)
    run.status({2: SUCCEEDED, 3: EXECUTING}).plan((5, 0)).drive(5, 0)
    assert [each.goal and each.goal[:2] for each in run.score()] == [(1, 0), None, (5, 0)]


@pytest.mark.parametrize(("slips", "length_m"), [(False, approx(6, abs=0.01)), (True, None)])
def test_odometry_measures_a_gap_in_the_truth_only_if_it_meets_it_again(slips, length_m):
    run, behind_m = Scenario(grid=False), 0
    run.each_tick.append(
        lambda: run.say("/truth", m.odometry(run.t, run.x - behind_m, run.y, frame="map"))
    )
    with lost(run.wait(1).goal(4, 0).status({1: EXECUTING}).drive(2, 0), "/truth"):
        run.drive(2, 1).drive(3, 1).drive(3, 0)
        behind_m = 0.5 * slips
    episode = run.drive(4, 0).status({1: SUCCEEDED}).wait(1).only(ground_truth_topic="/truth")
    assert episode.path_length_m == length_m


@pytest.mark.parametrize(("unseen_m", "length_m"), [(1, approx(5)), (6, None)])
def test_a_drive_that_is_mostly_unseen_has_no_length(unseen_m, length_m):
    with lost(Scenario(grid=False).wait(1).goal(9, 0).status({1: EXECUTING}).drive(2, 0)) as run:
        run.drive(2 + unseen_m, 0)
    episode = run.drive(4 + unseen_m, 0).status({1: CANCELED}).wait(1).only()
    assert episode.path_length_m == length_m
