"""The live source, over real DDS."""

import time
from collections import Counter
from itertools import cycle

import pytest
from action_msgs.msg import GoalStatusArray
from geometry_msgs.msg import Twist
from pytest import approx
from std_msgs.msg import UInt8MultiArray

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.node.waiting import still_missing
from navmetrics_ros.ros.intake import Intake
from navmetrics_ros.ros.qos import latched
from navmetrics_ros.ros.raw_subscription import Drained, RawSubscription
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.observations import Robot, Signal
from support.live import wait_until
from support.robot import LiveRobot
from support.scenario import CANCELED, EXECUTING, STATUS

POSES = "/odom", "/tf"


def hear(intake, robot, *topics):
    """Drain until all that the robot has said on these topics has come."""

    def has_all():
        intake.drain()
        sent = Counter(topic for _, topic, *_ in robot.messages)
        return all(intake.counts().get(topic) == sent[topic] for topic in topics)

    wait_until(has_all)


def scored(evaluator, intake):
    """NE and p of the only episode."""
    (trip,) = evaluator.feed(intake.decode(), intake.until) + evaluator.finish()
    return trip.episode.ne_m, trip.episode.path_length_m


class Dropout:
    """Holds back the poses, as DDS does while it sends a lost one again."""

    def __init__(self, monkeypatch):
        self.is_on, held, drain = False, {}, RawSubscription.drain

        def drain_late(subscription, **options):
            drained = drain(subscription, **options)
            if subscription._subscription.topic_name not in POSES:
                return drained
            messages, sent = held.pop(subscription, ([], []))
            if self.is_on:
                held[subscription] = messages + drained.messages, sent + drained.sent_ns
                return Drained([], [], [])
            received = [time.time_ns()] * len(sent) + drained.received_ns
            return Drained(messages + drained.messages, sent + drained.sent_ns, received)

        monkeypatch.setattr(RawSubscription, "drain", drain_late)


@pytest.mark.parametrize("fed_in_between", [False, True])
def test_a_verdict_that_arrives_before_the_odometry_ends_the_episode_where_it_was_given(
    ros, monkeypatch, fed_in_between
):
    dropout, intake = Dropout(monkeypatch), Intake(ros.create_node("listener"), Settings())
    evaluator, robot = Evaluator(Settings()), LiveRobot(ros)

    robot.status({}).wait(1).goal(4, 0).status({1: EXECUTING}).drive(1, 0)
    hear(intake, robot, STATUS, *POSES)
    dropout.is_on = True
    robot.drive(2, 0).status({1: CANCELED}).drive(2.5, 0)
    hear(intake, robot, STATUS)
    if fed_in_between:
        # As if no time had passed, for the wait for related messages is only half a second.
        assert evaluator.feed(intake.decode(), 0) == []
    dropout.is_on = False
    hear(intake, robot, STATUS, *POSES)
    assert scored(evaluator, intake) == approx((2, 2))


def test_a_verdict_that_comes_during_a_slow_drain_keeps_its_time(ros, monkeypatch):
    intake, robot = Intake(ros.create_node("listener"), Settings()), LiveRobot(ros)
    robot.status({}).wait(1).goal(4, 0).status({1: EXECUTING}).drive(1, 0)
    drain = RawSubscription.drain

    def drain_slowly(subscription, **options):
        drained = drain(subscription, **options)
        if subscription._subscription.topic_name == "/odom" and robot.x == 1:
            robot.drive(2, 0).status({1: CANCELED}).drive(2.5, 0)
        return drained

    monkeypatch.setattr(RawSubscription, "drain", drain_slowly)
    hear(intake, robot, STATUS, *POSES)
    assert scored(Evaluator(Settings()), intake) == approx((2, 2))


def follow(intake, condition):
    """Run the intake until its observations meet the condition, and return them."""
    found = []

    def step():
        intake.discover()
        intake.drain()
        found.extend(intake.decode())
        return condition(found)

    wait_until(step)
    return found


def start_navigator(ros, namespace=""):
    node = ros.create_node("bt_navigator", namespace=namespace)
    node.create_publisher(GoalStatusArray, STATUS.lstrip("/"), latched(1))
    return node


def test_the_only_robot_is_found_from_the_root_namespace_and_kept(ros):
    intake = Intake(ros.create_node("listener"), Settings())
    start_navigator(ros, "/r1")
    follow(intake, lambda _: intake.settings.namespace == "/r1")
    start_navigator(ros, "/r2")
    robot = LiveRobot(ros, namespace="/r1").wait(1).status({1: EXECUTING}).log_goal(4, 0)
    robot.drive(1, 0).status({1: CANCELED}).wait(1)
    hear(intake, robot, "/r1/odom", "/r1/tf", f"/r1{STATUS}")
    intake.discover()
    assert scored(Evaluator(Settings()), intake) == approx((3, 1))


def test_of_several_robots_none_is_taken(ros):
    start_navigator(ros, "/r1"), start_navigator(ros, "/r2")
    intake = Intake(ros.create_node("listener"), Settings())
    follow(intake, lambda _: len(intake.robots) == 2)
    (sentence,) = still_missing(intake, Settings(), has_map=False)
    assert "several robots: /r1, /r2" in sentence
    assert intake.settings.namespace == ""


def test_speed_and_radius_come_from_nav2s_parameters(ros):
    start_navigator(ros)
    ros.create_node("controller_server").declare_parameter("FollowPath.vx_max", 0.8)
    ros.create_node("velocity_smoother").declare_parameter("max_velocity", [0.5, 0.0, 2.0])
    costmap = ros.create_node("global_costmap", namespace="/global_costmap")
    costmap.declare_parameter("footprint", "[[0.4, 0.2], [0.4, -0.2], [-0.4, -0.2], [-0.4, 0.2]]")
    costmap.declare_parameter("footprint_padding", 0.01)

    def told(found):
        return [(each.radius_m, each.max_speed) for each in found if isinstance(each, Robot)]

    intake = Intake(ros.create_node("listener"), Settings())
    assert told(follow(intake, lambda found: (0.21, 0.5) in told(found)))[-1] == (0.21, 0.5)
    assert "/navmetrics/robot" in intake.counts()


def test_a_controller_has_no_client_until_it_comes(ros):
    start_navigator(ros)
    node = ros.create_node("listener")
    intake = Intake(node, Settings())
    follow(intake, lambda _: "status" in {each.role for each in intake.published})
    assert not list(node.clients)
    ros.create_node("controller_server").declare_parameter("FollowPath.vx_max", 0.8)
    found = follow(intake, lambda found: any(isinstance(each, Robot) for each in found))
    assert [each.max_speed for each in found if isinstance(each, Robot)] == [0.8]


def test_what_nav2_publishes_is_no_takeover(ros):
    ros.create_node("controller_server").create_publisher(Twist, "teleop/cmd_vel", 1)
    ros.create_node("pad").create_publisher(Twist, "joy_teleop/cmd_vel", 1)
    intake = Intake(ros.create_node("listener"), Settings())
    follow(intake, lambda _: {"/teleop/cmd_vel", "/joy_teleop/cmd_vel"} <= set(dict(intake.topics)))
    assert [each.topic for each in intake.published if each.role == "teleop"] == [
        "/joy_teleop/cmd_vel"
    ]


def test_a_bumper_of_plain_numbers_is_read_through_rclpy(ros):
    publisher = ros.create_node("base").create_publisher(UInt8MultiArray, "bumpers", 10)
    intake = Intake(ros.create_node("listener"), Settings())
    follow(intake, lambda _: intake.published and publisher.get_subscription_count())
    readings = cycle(([0, 0], [0, 1]))

    def pressed(found):
        publisher.publish(UInt8MultiArray(data=next(readings)))
        return [each for each in found if isinstance(each, Signal) and each.on]

    assert pressed(follow(intake, pressed))[0].kind == "contact"
