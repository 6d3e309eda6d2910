"""A recording that is refused gets advice, and following it gives the episode."""

import pytest
from pytest import approx

from navmetrics_ros.core.errors import NavmetricsError
from support import messages as m
from support.scenario import EXECUTING, STATUS, Scenario


def run(*, without=(), renamed=(), **options):
    """A drive of 2 m, with some topics left out and others renamed."""
    robot, names = Scenario(**options).navigate(1, 2, 0), dict(renamed)
    robot.messages = [
        (time, names.get(topic, topic), *message)
        for time, topic, *message in robot.messages
        if not topic.endswith(without)
    ]
    return robot


def only_truth():
    robot = Scenario()
    robot.correction = robot.odom_frame = None
    robot.each_tick.append(
        lambda: robot.say("/truth", m.odometry(robot.t, robot.x, 0, frame="map"))
    )
    return robot.navigate(1, 2, 0)


def idle_server():
    robot = Scenario().status({})
    return robot.wait(1).goal(2, 0).drive(2, 0).wait(3)


def beside_a_camera():
    robot = run(namespace="/r1")
    robot.namespace = ""
    return robot.say("/odom", m.odometry(100, 0, 0))


CASES = {
    "misnamed odometry": (run, {"odom_topic": "wheels"}, "Leave out --odom-topic", {}),
    "no tf": (lambda: run(without=("/tf",)), {"odom_topic": "tf"}, "Leave out --odom-topic", {}),
    "only truth": (
        only_truth,
        {},
        "--odom-topic: /truth",
        {"odom_topic": "/truth"},
    ),
    "only tf in a namespace": (
        lambda: run(without=("/odom", STATUS, "/goal_pose"), namespace="/r1"),
        {"goal": (2, 0)},
        "--namespace: /r1",
        {"goal": (2, 0), "namespace": "/r1"},
    ),
    "wrong namespace": (
        lambda: run(namespace="/r1"),
        {"namespace": "r2"},
        "Give /r1 as --namespace",
        {"namespace": "/r1"},
    ),
    "needless namespace": (run, {"namespace": "r2"}, "Leave out --namespace", {}),
    "the other robot": (beside_a_camera, {}, "give --namespace /r1", {"namespace": "/r1"}),
    "no truth": (run, {"ground_truth_topic": "gt"}, "Leave out --ground-truth-topic", {}),
    "no bumper": (run, {"collision_topics": ["hit"]}, "leave that setting out", {}),
    "goals elsewhere": (
        lambda: run(without=(STATUS,), renamed={"/goal_pose": "/target"}),
        {},
        r"--goal-topic \(/target\)",
        {"goal_topic": "/target"},
    ),
    "no goal": (lambda: run(without=(STATUS, "/goal_pose")), {}, "--goal X Y", {"goal": (2, 0)}),
    "not by Nav2": (idle_server, {}, "--episodes-from goals", {"episodes_from": "goals"}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_advice_works(case):
    make, settings, advice, followed = CASES[case]
    with pytest.raises(NavmetricsError, match=advice):
        make().score(**settings)
    assert make().only(**followed).path_length_m == approx(2, abs=0.05)


def test_a_goal_without_any_pose_is_an_episode_as_in_the_node():
    robot = Scenario().status({}).goal(1, 0).status({1: EXECUTING}).status({1: 6})
    episode = robot.only()
    assert (episode.path_length_m, episode.ne_m, episode.success) == (None, None, False)


def test_a_default_topic_of_another_type_is_passed_over(caplog):
    assert run().say("/plan", m.string("mission")).only().success
    assert "/plan is not read" in caplog.text
    with pytest.raises(NavmetricsError, match="/plan is not read"):
        run().say("/plan", m.string("mission")).score(plan_topic="/plan")
