"""Causes and events, through whole recordings."""

import json
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import evaluate
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.measuring.causes import slip
from navmetrics_ros.scoring.measuring.causes.scan_motion import share_moved
from navmetrics_ros.scoring.scorer import score
from navmetrics_ros.sources.bags.observing import RecordedRun
from navmetrics_ros.sources.bags.recording import open_recording
from support import lasers
from support import messages as m
from support.data import SAMPLE, external
from support.scenario import ABORTED, EXECUTING, SUCCEEDED, Scenario, room

HALL = room((-2, -2, 6, -1.8), (-2, 2, 6, 2.2), (-2, -2, -1.8, 2), (5.8, -2, 6, 2), (1, 1, 2, 2))
CORRIDOR = room((-10, -1.2, 10, -1), (-10, 1, 10, 1.2))
ANGLES = np.linspace(-math.pi, math.pi, 120, endpoint=False)
AHEAD = "RegulatedPurePursuitController detected collision ahead!"


class Robot(Scenario):
    """It believes itself at `x`, and truly stands at `true_x(x)`. It has been sent to x = 4."""

    def __init__(self, true_x=lambda x: x):
        super().__init__(grid=HALL, hz=10)
        self.true_x, self.has_laser, self.command = true_x, True, 0.5
        self.say("/tf_static", m.tf([(0, "base_link", "laser", 0, 0, 0)]))
        self.each_tick.append(self._sense)
        self.wait(1).goal(4, 0).status({1: EXECUTING})

    def _sense(self):
        self.say("/cmd_vel", m.twist(self.command))
        if self.has_laser and round(self.t * self.hz) % 2 == 0:
            fields = {
                "header": m._header(self.t, "laser"),
                "angle_min": ANGLES[0],
                "angle_increment": ANGLES[1] - ANGLES[0],
                "range_max": 8.0,
                "ranges": lasers.cast(HALL, (self.true_x(self.x), self.y, self.yaw), ANGLES, 8.0),
            }
            self.say("/scan", m.build("sensor_msgs/msg/LaserScan", fields))

    def end(self, verdict):
        return self.status({1: verdict}).wait(1)

    def recover(self):
        return self.log("Running spin", "behavior_server")


def began_s(episode):
    return next(e["time"] for e in episode.events if e["kind"] == episode.cause) - 101


def test_slipping_wheels_void_p():
    episode = Robot(lambda x: min(x, 1 + (x - 1) / 2)).drive(4, 0).end(SUCCEEDED).only()
    assert (episode.cause, began_s(episode)) == ("slipping", approx(2, abs=1))
    assert "wheels_slipped" in episode.flags
    assert episode.path_length_m is episode.mean_speed_mps is None


@pytest.mark.parametrize(("true_x", "since_s"), [(lambda x: x - 1, 0), (lambda x: x - (x > 2), 4)])
def test_a_lost_robot_has_not_slipped(true_x, since_s):
    episode = Robot(true_x).drive(4, 0).end(SUCCEEDED).only()
    assert (episode.cause, began_s(episode)) == ("localisation", approx(since_s, abs=0.6))
    assert episode.path_length_m == approx(4)


def test_being_lost_comes_before_what_it_leads_to():
    run = Robot(lambda x: x - (x > 1)).drive(3, 0).log(AHEAD, "controller_server").recover()
    episode = run.wait(1).end(ABORTED).only()
    assert [each["kind"] for each in episode.events] == [
        *("localisation", "blocked", "recovery", "aborted")
    ]


@pytest.mark.parametrize("beams", [120, 240])
@pytest.mark.parametrize("range_m", [3.5, 9.0])
def test_a_bare_corridor_and_a_companion_show_no_slip(beams, range_m):
    angles = np.linspace(-math.pi, math.pi, beams, endpoint=False)
    for bearing in np.linspace(-3, 3, 13):
        ranges_m = lasers.cast(CORRIDOR, (0, 0.1, 0), angles, range_m)
        ranges_m[np.abs(angles - bearing) < 0.3] = 0.7
        ends = lasers.ends_of(ranges_m, angles)[np.isfinite(ranges_m)]
        assert share_moved(ends, ends, 0j, 0.4 + 0j, 0.0) is None


@pytest.mark.parametrize("seed", range(10))
def test_clutter_that_moves_shows_no_slip(seed):
    rng = np.random.default_rng(seed)
    clean = (lasers.cast(HALL, (x, 0, 0), ANGLES, 9.0) for x in (0.0, 0.4))
    scans = (lasers.ends_of(lasers.with_clutter(each, ANGLES, 0.3, rng), ANGLES) for each in clean)
    assert share_moved(*scans, 0j, 0.4 + 0j, 0.0) in (1.0, None)


@pytest.mark.parametrize(("command", "cause"), [(0.5, "stuck"), (0.0, "unknown")])
def test_standing_still_is_stuck_only_under_commands(command, cause):
    run = Robot().drive(1, 0)
    run.command = command
    assert run.wait(6).log("Failed to make progress", "controller_server").end(ABORTED)
    assert run.only().cause == cause


def test_repeats_are_merged():
    run = Robot().drive(1, 0)
    run.command = 0
    for _ in range(5):
        run.log(AHEAD, "controller_server").log("Controller patience exceeded", "controller_server")
        run.recover().wait(2)
    blocked, recovery, _ = run.end(ABORTED).only().events
    assert (blocked["kind"], blocked["count"], recovery["count"]) == ("blocked", 5, 5)
    assert (blocked["time"], blocked["until"], blocked["x"]) == approx((103, 111, 1), abs=0.06)


def test_complaints_and_silences_without_consequences_are_no_cause():
    run = Robot().drive(1, 0).log(AHEAD, "controller_server")
    run.log('GridBased plugin failed to plan from (0, 0) to (9, 9): ""', "planner_server")
    run.has_laser = False
    run.drive(3, 0).has_laser = True
    episode = run.drive(4, 0).end(SUCCEEDED).only()
    assert episode.cause is None
    assert {each["kind"] for each in episode.events} == {"warning", "silence"}


def test_a_silent_laser_that_nav2_misses():
    run = Robot().drive(1, 0)
    run.has_laser = False
    run.drive(2, 0).log("Unable to transform robot pose into global plan's", "controller_server")
    episode = run.log("Controller patience exceeded", "controller_server").end(ABORTED).only()
    assert (episode.cause, began_s(episode)) == ("sensor_lost", approx(2, abs=0.3))


def test_healthy_episodes_cost_no_laser_work(monkeypatch):
    monkeypatch.setattr(slip, "slips_by_laser", None)
    episode = Robot().drive(4, 0).end(SUCCEEDED).only()
    assert (episode.cause, episode.events) == (None, ())
    assert "scoring_failed" not in episode.flags
    assert [each.cause for each in evaluate(SAMPLE / "office_clean")] == [None] * 8


def test_batch_boundaries_change_nothing(tmp_path):
    run = Robot(lambda x: min(x, 1)).drive(3, 0).log(AHEAD, "controller_server").recover().wait(25)
    with open_recording(run.end(ABORTED).write(tmp_path / "bag")) as recording:
        steps = list(RecordedRun(recording, Settings()).steps())
    observations = [each for step in steps for each in step.observations]

    def part(each, after, until):
        if not hasattr(each, "arrivals"):
            return [each] if after < each.arrival <= until else []
        rows = slice(*each.arrivals.searchsorted([after, until], "right"))
        columns = {k: v[rows] for k, v in vars(each).items() if isinstance(v, np.ndarray)}
        return [replace(each, **columns)] if rows.stop > rows.start else []

    def scored(step_ns):
        evaluator, trips, last = Evaluator(Settings()), [], steps[-1].until
        for cuts in pairwise([-1, *range(run.messages[0][0], last, step_ns), last]):
            trips += evaluator.feed([p for e in observations for p in part(e, *cuts)], cuts[1])
        return [score(trip, Settings()).episode for trip in trips + evaluator.finish()]

    whole = scored(10**12)
    assert [each["kind"] for each in whole[0].events][:2] == ["slipping", "localisation"]
    assert scored(130_000_000) == whole


@pytest.mark.parametrize("truth", ["", "/ground_truth"])
@pytest.mark.parametrize("number", range(1, 6))
def test_real_nav2_failing_for_known_reasons(number, truth):
    bag = external(f"nav2_faults/office_{number}")
    goals = json.loads((bag / "truth.json").read_text())["goals"]
    episodes = evaluate(bag, ground_truth_topic=truth)
    assert [each.cause or "none" for each in episodes] == [each["cause"] for each in goals]
    for episode, goal in zip(episodes, goals, strict=True):
        is_voided = goal["cause"] == "slipping" and not truth
        assert ("wheels_slipped" in episode.flags) == is_voided
