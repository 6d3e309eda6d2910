"""Episodes from the navigator's log alone, as `ros2 bag record -a` has it."""

import pytest
from pytest import approx

from support import messages as m
from support.scenario import EXECUTING, SUCCEEDED, Scenario

PREEMPTING = "Received goal preemption request"


def begun():
    return Scenario().wait(6).log_goal(4, 0).drive(1, 0)


def stories(run):
    return [(e.end_reason, e.nav2_status, e.ne_m, e.path_length_m) for e in run.score()]


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        (["Goal succeeded"], "succeeded"),
        (["Goal failed error_code:104 error_msg:'Patience exceeded'"], "aborted"),
        (["Goal canceled"], "canceled"),
        (["[navigate_to_pose] [ActionServer] Aborting handle.", "Goal canceled"], "aborted"),
    ],
)
def test_verdicts(lines, verdict):
    run = begun()
    for line in lines:
        run.log(line)
    assert stories(run.drive(3, 0)) == [(verdict, verdict, approx(3), approx(1))]


@pytest.mark.parametrize("logged_twice", [False, True])
def test_preemption(logged_twice):
    run = begun().log_goal(1, 2) if logged_twice else begun()
    run.log(PREEMPTING).log_goal(1, 2).drive(1, 2).log("Goal succeeded")
    assert stories(run) == [
        ("preempted", "aborted", approx(3), approx(1)),
        ("succeeded", "succeeded", approx(0), approx(2)),
    ]


def test_a_refused_newcomer_and_the_same_goal_again_leave_one_episode():
    run = begun().log(PREEMPTING).log("[navigate_to_pose] [ActionServer] Aborting handle.")
    run.drive(2, 0).log(PREEMPTING).log_goal(4, 0).drive(4, 0).log("Goal succeeded")
    assert stories(run) == [("succeeded", "succeeded", approx(0), approx(4))]


def test_a_navigator_that_was_killed_and_restarted():
    run = begun().wait(9).log("Activating").wait(1).log_goal(2, 0).drive(2, 0).log("Goal succeeded")
    first, second = run.score()
    assert (first.success, "server_lost" in first.flags, second.success) == (False, True, True)


@pytest.mark.parametrize("wall_clock_s", [0, 1.8e9])
def test_the_backlog_that_rosout_gives_to_a_late_recorder(wall_clock_s):
    run = Scenario(at=(3, 0)).wait(0.2)
    old_s = run.t + wall_clock_s
    run.log_goal(1, 0, start=(0, 0), t=old_s - 9)
    run.say("/rosout", m.rosout("Goal succeeded", t=old_s - 6))
    run.log_goal(5, 0, start=(1, 0), t=old_s - 4).drive(5, 0)
    episode = run.say("/rosout", m.rosout("Goal succeeded", t=old_s + 4)).only()
    assert (episode.success, episode.path_length_m, episode.spl) == (True, None, None)
    assert "start_missed" in episode.flags


def test_a_goal_whose_first_line_was_missed_has_its_verdict():
    run = Scenario().wait(0.5).plan((4, 0)).drive(2, 0).plan((4, 0)).drive(3, 0).log("Goal failed")
    assert stories(run.wait(40)) == [("aborted", "aborted", approx(1), None)]


def test_status_that_is_discovered_late_names_the_running_goal():
    run = Scenario().wait(6).log_goal(4, 0)
    late = m.status([(7, EXECUTING, run.t)])
    run.drive(1, 0).say("/navigate_to_pose/_action/status", late).drive(4, 0)
    episode = run.status({7: SUCCEEDED}).log("Goal succeeded").only()
    assert (int(episode.goal_id, 16), episode.path_length_m) == (7, approx(4))


def test_an_empty_status_topic_does_not_silence_the_log():
    run = begun().log("Goal failed")
    empty = [("/navigate_to_pose/_action/status", "action_msgs/msg/GoalStatusArray")]
    assert run.only(empty_topics=empty).nav2_status == "aborted"


def test_recoveries_are_counted_from_the_log():
    run = begun().log("Running spin", "behavior_server").log("Running spin", "r2.behavior_server")
    clearing = "Received request to clear entirely the local_costmap"
    assert (
        run.log(clearing, "local_costmap.local_costmap").log("Goal failed").only().recoveries == 2
    )
