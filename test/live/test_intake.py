"""The live source, over real DDS."""

import time
from collections import Counter

import pytest
from pytest import approx

from navmetrics_ros.ros.intake import Intake
from navmetrics_ros.ros.raw_subscription import Drained, RawSubscription
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.settings import Settings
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
def test_a_verdict_that_overtakes_the_odometry_ends_the_episode_where_it_was_given(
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
