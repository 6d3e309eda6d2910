"""Results depend neither on batch boundaries nor on the order of neighbouring messages."""

import gc
import json
import os
import random
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.observations import Poses
from navmetrics_ros.scoring.scorer import score
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.series import Series
from navmetrics_ros.sources.bags.observing import RecordedRun
from navmetrics_ros.sources.bags.recording import open_recording
from support import messages as m
from support.data import SAMPLE
from support.scenario import ABORTED, EXECUTING, STATUS, SUCCEEDED, THROUGH_STATUS, Scenario


def observe(bag, options):
    with open_recording(bag) as recording:
        run = RecordedRun(recording, options)
        return [each for step in run.steps() for each in step.observations]


def within(each, after, until):
    if not hasattr(each, "arrivals"):
        return each if after < each.arrival <= until else None
    rows = slice(*each.arrivals.searchsorted([after, until], "right"))
    columns = {k: v[rows] for k, v in vars(each).items() if isinstance(v, np.ndarray)}
    return replace(each, **columns) if rows.stop > rows.start else None


def in_batches(observations, options, shares):
    arrivals = [each.arrivals for each in observations if isinstance(each, Poses)]
    first, last = min(each[0] for each in arrivals), max(each[-1] for each in arrivals)
    cuts = [-1, *sorted(int(first + share * (last - first)) for share in shares), int(last) + 10**6]
    evaluator, trips = Evaluator(options), []
    for after, until in pairwise(cuts):
        batch = [part for each in observations[::-1] if (part := within(each, after, until))]
        trips += evaluator.feed(batch, until)
    return [(trip.episode, trip.driven.tolist()) for trip in trips + evaluator.finish()]


@cache
def sample(**options):
    chosen = Settings(**options)
    observations = observe(SAMPLE / "office_rough", chosen)
    return observations, chosen, in_batches(observations, chosen, [])


@pytest.mark.parametrize(
    "options",
    [{}, {"ground_truth_topic": "/ground_truth", "timeout": 14}, {"episodes_from": "goals"}],
)
@settings(max_examples=8)
@given(shares=st.lists(st.floats(0, 1), max_size=40))
def test_batch_boundaries_change_nothing(options, shares):
    observations, chosen, whole = sample(**options)
    assert len(whole) == 8
    assert in_batches(observations, chosen, shares) == whole


def eventful(with_status):
    run = Scenario().wait(1).say("/bumper", m.boolean(False))

    def status(goals):
        if with_status:
            return run.status(goals)
        return run.log("Goal succeeded") if goals == {2: SUCCEEDED} else run

    run.goal(4, 0).log_goal(4, 0)
    status({1: EXECUTING}).wait(1).plan((4, 0)).drive(1, 0).say("/bumper", m.boolean(True)).wait(1)
    run.say("/bumper", m.boolean(False)).wait(1).goal(1, 2)
    run.log("Received goal preemption request").log_goal(1, 2)
    status({1: EXECUTING, 2: EXECUTING})
    status({1: ABORTED, 2: EXECUTING}).wait(1).plan((1, 2)).drive(1, 1).say("/joy_vel", m.twist(1))
    run.drive(1, 2).wait(1)
    status({2: SUCCEEDED}).wait(12)
    return run


@pytest.mark.parametrize("with_status", [True, False])
def test_every_cut_of_an_eventful_run(with_status, tmp_path):
    run = eventful(with_status)
    run.t -= 60
    run.wait(1).navigate(3, 0, 0) if with_status else run.wait(1).log_goal(0, 0).drive(0, 0)
    observations = observe(run.write(tmp_path / "bag"), Settings())
    whole = in_batches(observations, Settings(), [])
    assert len(whole) == 3
    assert in_batches(observations, Settings(), np.linspace(0, 1, 700)) == whole


@settings(max_examples=15)
@given(delays_s=st.lists(st.floats(0, 0.45), min_size=7, max_size=7))
def test_topics_may_be_half_a_second_out_of_step(delays_s):
    topics = (STATUS, "/goal_pose", "/rosout", "/plan", "/odom", "/tf", "/bumper")
    late_ns = {topic: round(delay * 1e9) for topic, delay in zip(topics, delays_s, strict=True)}
    run = eventful(with_status=True)
    run.messages = [(ns + late_ns.get(topic, 0), topic, *rest) for ns, topic, *rest in run.messages]
    assert [
        (e.end_reason, e.goal, e.ne_m, e.path_length_m, e.collisions, e.takeovers)
        for e in run.score()
    ] == [
        ("preempted", (4, 0, 0), approx(3), approx(1), 1, 0),
        ("succeeded", (1, 2, 0), approx(0), approx(2), 0, 1),
    ]


LINES = ["Goal succeeded", "Goal failed", "Received goal preemption request", "Activating"]


def chaos(seed):
    """Everything that can happen, in no sensible order."""
    chance, run, listed = random.Random(seed), Scenario(hz=10), {}

    def somewhere():
        return chance.choice([0, 1, 1.01, 2]), chance.choice([0, 1])

    def change_status():
        listed[chance.randrange(4)] = chance.choice([2, 2, 2, 3, 4, 5, 6])
        listed.pop(chance.randrange(12), None)
        run.status(listed, topic=chance.choice([STATUS] * 5 + [THROUGH_STATUS]))

    def command():
        name = chance.choice(["end_episode", "takeover", "timeout", "server_lost"])
        run.say("/navmetrics/command", m.string(f'{{"name": "{name}"}}'))

    def change(name, *values):
        return lambda: setattr(run, name, chance.choice(values))

    acts = [
        lambda: run.wait(chance.choice([0.1, 0.1, 1, 3, 12])),
        lambda: run.drive(*somewhere(), speed=1),
        lambda: run.jump(*somewhere()),
        lambda: run.goal(*somewhere(), frame=chance.choice(["map", "odom", "base_link", "", "x"])),
        lambda: run.log_goal(*somewhere()) if seed % 4 else None,
        lambda: run.log(chance.choice(LINES)) if seed % 4 else None,
        lambda: run.plan(somewhere()),
        lambda: run.say("/bumper", m.boolean(chance.random() < 0.5)),
        lambda: run.say("/amcl_pose", m.pose_with_covariance(run.t, *somewhere())),
        lambda: run.say("/truth", m.pose_stamped(run.t, run.x, run.y)),
        lambda: setattr(run, "t", max(0, run.t + chance.choice([-50, -0.5, 2, 1000]))),
        change("correction", None, (0, 0, 0), (0.3, 0, 1)),
        change("odom_frame", "odom", "odom", None),
        command,
        *[change_status] * 4 * (seed % 2),
    ]
    run.wait(0.2).say("/truth", m.pose_stamped(run.t, 0, 0))
    for _ in range(80):
        chance.choice(acts)()
    run.odom_frame = "odom"
    return run.wait(0.3)


@pytest.mark.parametrize("seed", range(int(os.environ.get("NAVMETRICS_CHAOS", "24"))))
def test_chaos_gives_sane_records_whatever_the_batches(seed, tmp_path):
    chosen = Settings(timeout=20, rest_timeout=8, ground_truth_topic="truth" * (seed % 3 == 0))
    observations = observe(chaos(seed).write(tmp_path / "bag"), chosen)
    whole = in_batches(observations, chosen, [])
    assert in_batches(observations, chosen, np.linspace(0, 1, 60)) == whole
    for trip in Evaluator(chosen).feed(observations, 2**61):
        episode = score(trip, chosen).episode
        json.dumps(episode.to_dict(), allow_nan=False)
        assert "scoring_failed" not in episode.flags
        assert 0 <= (episode.spl or 0) <= 1
        assert 0 <= (episode.duration_s or 0) <= 20.001


def test_the_history_is_freed_without_garbage_collection():
    def alive():
        return sum(type(each) in (Locator, Series) for each in gc.get_objects())

    observations, chosen, _ = sample()
    gc.collect()
    gc.disable()
    before = alive()
    try:
        assert len(in_batches(observations, chosen, [0.5])) == 8
        assert alive() == before
    finally:
        gc.enable()


def test_unrelated_frames_and_long_plans_take_little_memory_and_change_nothing(tmp_path):
    run = Scenario(hz=10)

    def chatter():
        joints = [(run.t, "base_link", f"joint{k}", run.x, k, 0) for k in range(5)]
        run.say("/tf", m.tf([*joints, (run.t, "map", "person", 4 + run.t - 101, 0, 0)]))
        run.say("/plan", m.path(run.t, np.linspace((run.x, 0.1), (4, 0.1), 300).tolist()))

    run.each_tick.append(chatter)
    run.wait(1).goal(0, 0, frame="person").status({1: EXECUTING}).drive(4, 0, speed=0.3)
    observations = observe(run.write(tmp_path / "bag"), Settings())
    evaluator, last = Evaluator(Settings()), run.messages[-1][0]
    for after, until in pairwise(np.linspace(run.messages[0][0] - 10**6, last, 30).astype(int)):
        evaluator.feed([part for e in observations if (part := within(e, after, until))], until)
    history, episode = evaluator._history, evaluator.peek().episode
    assert len(history.poses["tf", "joint0"]["base_link", "joint0"]) < 20
    assert min(len(plan.points) for plan in history.plans.between(0, last)) < 300
    assert episode.goal[:2] == approx((4, 0))
    assert (episode.first_plan_m, episode.plan_deviation_m) == approx((3.97, 0.1), abs=0.01)
