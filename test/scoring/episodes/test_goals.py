"""Finding the goal that was asked for."""

import math

import pytest
from pytest import approx

from navmetrics_ros.messages.own import goal_to_json
from navmetrics_ros.scoring.observations import Goal
from support import messages as m
from support.scenario import ABORTED, EXECUTING, SUCCEEDED, THROUGH_STATUS, Scenario

EVENT = "/navigate_to_pose/_action/send_goal/_service_event"


def started():
    return Scenario().wait(1).status({1: EXECUTING})


def test_the_logged_goal_beats_the_plans_end():
    episode = started().log_goal(3, 0).plan((2.6, 0)).drive(2.6, 0).status({1: SUCCEEDED}).only()
    assert (episode.ne_m, episode.goal_source, episode.goal[2]) == (approx(0.4), "rosout", None)


def test_a_plans_end_is_flagged():
    episode = started().plan((2.6, 0)).drive(2.6, 0).status({1: SUCCEEDED}).only()
    assert (episode.goal_source, "goal_inferred" in episode.flags) == ("plan", True)


def test_introspection_is_exact():
    run = started().say(EVENT, m.send_goal_event(1, (1.234, 0, 0.5))).log_goal(1.23, 0)
    episode = run.drive(1, 0).status({1: SUCCEEDED}).only()
    assert (episode.goal_source, episode.goal) == ("action", approx((1.234, 0, 0.5)))


@pytest.mark.parametrize("wait_s", [3, 60])
def test_a_refused_goal_pose_does_not_bind_later(wait_s):
    run = Scenario().wait(1).goal(2, 0).wait(wait_s).status({1: EXECUTING}).plan((7, 1))
    assert run.drive(1, 0).status({1: ABORTED}).only().goal[:2] == (7, 1)


def test_a_goal_binds_to_one_episode():
    run = Scenario().wait(1).goal(2, 0).status({1: EXECUTING}).status({1: ABORTED}).wait(0.2)
    first, second = run.status({2: EXECUTING}).drive(2, 0).status({2: SUCCEEDED}).score()
    assert (first.goal[:2], second.goal, second.success) == ((2, 0), None, None)
    assert "no_goal" in second.flags


def test_a_goal_with_no_log_line_does_not_steal_the_next_ones():
    run = started().status({1: ABORTED}).wait(0.2).status({2: EXECUTING}).log_goal(2, 0)
    first, second = run.drive(2, 0).status({2: SUCCEEDED}).score()
    assert (first.goal, first.success, first.spl, second.success) == (None, False, 0, True)


def test_a_log_line_that_comes_late_still_serves():
    episode = started().wait(3).log_goal(2, 0).drive(2, 0).status({1: SUCCEEDED}).only()
    assert (episode.goal_source, episode.success) == ("rosout", True)


def test_an_inherited_plan_end_is_not_a_goal():
    run = started().plan((4, 0)).drive(3.9, 0).status({1: EXECUTING, 2: EXECUTING})
    run.status({1: ABORTED, 2: EXECUTING}).plan((4, 0)).drive(4, 0).status({2: SUCCEEDED})
    assert [episode.goal for episode in run.score()] == [(4, 0, 0), None]


@pytest.mark.parametrize(("frame", "expected"), [("odom", (1, 3)), ("base_link", (1, 4))])
def test_a_goal_is_transformed_once(frame, expected):
    run = Scenario(at=(1, 0))
    run.correction = (1, 1, math.pi / 2)
    run.wait(1).goal(2, 0, frame=frame).status({1: EXECUTING}).drive(2, 0)
    run.correction = (1.3, 1, math.pi / 2)
    assert run.drive(3, 0).status({1: SUCCEEDED}).only().goal == approx((*expected, math.pi / 2))


def test_humbles_log_line_in_another_frame_is_placed_by_the_plan():
    run = Scenario(at=(3, 3)).wait(1).status({1: EXECUTING}).log_goal(2, 0).plan((5, 3))
    assert run.drive(5, 3).status({1: SUCCEEDED}).only().goal[:2] == approx((5, 3))


def test_a_goal_in_an_unknown_frame_gives_no_number():
    run = Scenario().wait(1).goal(2, 0, frame="dock").status({1: EXECUTING}).drive(2, 0)
    episode = run.status({1: ABORTED}).only()
    assert (episode.ne_m, episode.success, episode.spl) == (None, False, 0)
    assert "goal_frame_unknown" in episode.flags


@pytest.mark.parametrize(("distribution", "shortest_m"), [("jazzy", None), ("kilted", 7)])
def test_through_poses(distribution, shortest_m):
    run = Scenario().wait(1).status({1: EXECUTING}, topic=THROUGH_STATUS).log_goal(3, 4, through=2)
    feedback = m.feedback(1, through=[(3, 0), (3, 4)], distribution=distribution)
    run.drive(1, 0).say("/navigate_through_poses/_action/feedback", feedback)
    episode = run.drive(3, 0).drive(3, 4).status({1: SUCCEEDED}, topic=THROUGH_STATUS).only()
    assert (episode.success, episode.shortest_path_m) == (True, approx(shortest_m))
    assert ("waypoints_unknown" in episode.flags) == (shortest_m is None)


def test_trial_goals_bring_labels_and_are_never_merged():
    def trial(name, **fields):
        goal = Goal(0, "topic", "map", ((2, 0, 0),), goal_id=m.goal_hex(name), **fields)
        return "/navmetrics/goal", m.string(goal_to_json(goal))

    run = Scenario().wait(1).say(*trial(1, scored=False)).status({1: EXECUTING}).drive(0.5, 0)
    for name in (2, 3):
        run.say(*trial(name, labels={"trial": str(name)}))
        run.status({name - 1: EXECUTING, name: EXECUTING})
        run.status({name - 1: ABORTED, name: EXECUTING}).drive(run.x + 0.75, 0)
    episodes = run.status({3: SUCCEEDED}).score(labels={"site": "lab"})
    assert [(e.labels, e.end_reason, e.goal_source) for e in episodes] == [
        ({"site": "lab", "trial": "2"}, "preempted", "topic"),
        ({"site": "lab", "trial": "3"}, "succeeded", "topic"),
    ]
