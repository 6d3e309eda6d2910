"""Collisions, avoidance and takeovers."""

import pytest
from pytest import approx

from navmetrics_ros import summarise
from support import messages as m
from support.scenario import EXECUTING, SUCCEEDED, Scenario

WALL, FLOOR = (m.ROBOT, m.WALL), (m.ROBOT, m.GROUND)
SELF = (m.ROBOT, "robot::wheel::collision")


def started(**options):
    return Scenario(**options).wait(1).goal(2, 0).status({1: EXECUTING}).drive(1, 0)


def finish(run, **settings):
    return run.drive(2, 0).status({1: SUCCEEDED}).only(**settings)


def repeat(run, topic, message, seconds):
    for _ in range(round(seconds * run.hz)):
        run.tick().say(topic, message)


def test_no_sensor_is_not_zero_and_a_silent_one_is():
    assert finish(started()).collisions is None
    assert finish(started(), empty_topics=[("/bumper", "std_msgs/msg/Bool")]).collisions == 0


def test_one_long_touch_is_one_collision_with_a_time_and_place():
    run = started(hz=100)
    for message, count in (
        (m.contacts([]), 5000),
        (m.contacts([WALL]), 300),
        (m.contacts([]), 5000),
    ):
        for index in range(count):
            (run if index % 10 else run.tick()).say("/bumper_states", message)
    (event,) = finish(run).collision_events
    assert event == {
        "time": approx(108, abs=0.02),
        "x": approx(1),
        "y": 0,
        "sensor": "/bumper_states",
    }


@pytest.mark.parametrize("contacts", [m.contacts, m.gz_contacts])
def test_floor_and_self_contact_are_none(contacts):
    run = started()
    for _ in range(2):
        repeat(run, "/touch", contacts([FLOOR, SELF]), 5)
        repeat(run, "/touch", contacts([FLOOR, SELF, WALL]), 0.2)
    assert finish(run).collisions == 2


@pytest.mark.parametrize(("gap_s", "count"), [(0.9, 1), (1.1, 2)])
def test_touches_under_a_second_apart_are_one_on_any_sensors(gap_s, count):
    run = started().say("/collision_event", m.empty()).wait(gap_s)
    assert finish(run.say("/hazard_detection", m.hazards([1]))).collisions == count


@pytest.mark.parametrize("level", [m.boolean, lambda on: m.kobuki(1, on)])
def test_a_bumper_that_reports_edges_is_held_in_between(level):
    run = started().say("/bumper", level(False))
    for pressed, seconds in ((True, 5), (False, 0.5), (True, 1), (False, 2), (True, 0.1)):
        run.say("/bumper", level(pressed)).wait(seconds)
    assert finish(run).collisions == 2


def test_a_touch_belongs_to_the_episode_in_which_it_began():
    run = started().say("/bumper", m.boolean(False)).say("/bumper", m.boolean(True))
    run.status({1: SUCCEEDED}).wait(40).navigate(2, 0, 0)
    assert [episode.collisions for episode in run.score()] == [1, 0]


def test_a_sensor_that_cannot_be_read_is_not_zero():
    episode = finish(started().say("/touch", ("ros_gz_interfaces/msg/Contacts", b"\0\1\0\0junk")))
    assert (episode.collisions, "contact_unreadable" in episode.flags) == (None, True)


def test_the_collision_monitor_is_counted_apart():
    run, topic = started(), "/collision_monitor_state"
    for state in ((3, "FootprintApproach"), (0, ""), (1, "invalid source")):
        run.say(topic, m.collision_monitor(*state)).wait(2)
    episode = finish(run, empty_topics=[("/bumper", "std_msgs/msg/Bool")])
    assert (episode.collisions, episode.avoidance_events, episode.sensor_faults) == (0, 1, 1)


def test_the_laser_estimate_is_opt_in_and_labelled():
    def run():
        return started().say("/scan", m.scan(0, [0.1] * 9 + [3.0] * 50))

    assert finish(run()).collisions is None
    episode = finish(run(), scan_collision_range=0.15)
    assert (episode.collisions, "collisions_estimated" in episode.flags) == (1, True)


@pytest.mark.parametrize("stamped", [False, True])
def test_a_teleop_burst_is_one_takeover(stamped):
    run = started()
    repeat(run, "/joy_vel", m.twist(0, 0, stamped=stamped), 2)
    repeat(run, "/joy_vel", m.twist(0.2, 0, stamped=stamped), 2)
    episode = finish(run)
    assert (episode.takeovers, episode.success, episode.intervention) == (1, True, False)
    assert "assisted" in episode.flags
    summary = summarise([episode])
    assert (summary["sr"], summary["sr_unassisted"]) == (1, 0)


@pytest.mark.parametrize("engaged", [True, False])
def test_an_emergency_stop_of_either_polarity(engaged):
    run = started().say("/stop", m.boolean(not engaged)).wait(2).say("/stop", m.boolean(engaged))
    run.wait(5).say("/stop", m.boolean(not engaged))
    assert finish(run, estop_topic="stop", estop_engaged=engaged).takeovers == 1


def test_an_initial_pose_counts_only_during_an_episode():
    pose = m.pose_with_covariance(0, 0, 0)
    run = Scenario().say("/initialpose", pose).navigate(1, 1, 0).say("/joy_vel", m.twist(1))
    run.goal(2, 0).status({2: EXECUTING}).drive(1.5, 0).say("/initialpose", pose).drive(2, 0)
    first, second = run.status({2: SUCCEEDED}).score()
    assert (first.takeovers, second.takeovers) == (0, 1)
    assert {"relocalised", "assisted"} <= set(second.flags)


def test_a_collision_monitor_that_cannot_be_read_counts_nothing():
    damaged = ("nav2_msgs/msg/CollisionMonitorState", b"\x00\x01\x00\x00\x01")
    episode = Scenario().say("/collision_monitor_state", damaged).navigate(1, 2, 0).only()
    assert (episode.avoidance_events, episode.sensor_faults) == (None, None)
