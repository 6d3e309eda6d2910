"""The laser as a witness, through whole recordings."""

import json
import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import evaluate
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.observations import PlannerAnswer
from navmetrics_ros.scoring.reference import AnswerBook
from navmetrics_ros.scoring.scorer import score
from navmetrics_ros.sources.bags.observing import RecordedRun
from navmetrics_ros.sources.bags.recording import open_recording
from support import lasers
from support import messages as m
from support.data import external
from support.scenario import CANCELED, EXECUTING, SUCCEEDED, Scenario, room

ROOM = room((-3, -3, 6, -2.8), (-3, 2.8, 6, 3), (-3, -3, -2.8, 3), (5.8, -3, 6, 3), (1, 2, 2, 3))
CORRIDOR = room((-10, -1.2, 10, -1), (-10, 1, 10, 1.2))


class Robot(Scenario):
    """Its odometry and belief are `x` and `y`. It truly stands `astray` from there."""

    def __init__(self, grid=ROOM, *, mount=(0, 0, 0), flipped=False, degrees=360, skew_s=0.0):
        super().__init__(grid=grid)
        self.world, self.astray, self.has_laser, self.sweep_rad = grid, (0.0, 0.0), True, 0.0
        self._mount, self._sign, self._skew_s = mount, -1 if flipped else 1, skew_s
        self._angles = np.radians(np.linspace(-degrees / 2, degrees / 2, 120, endpoint=False))
        half = mount[2] / 2
        turn = (math.cos(half), math.sin(half), 0, 0) if flipped else None
        row = (0, "base_link", "laser", *mount, *([turn] if turn else []))
        self.say("/tf_static", m.tf([row])).each_tick.append(self._scan)
        self._last = None, None

    def _scan(self):
        if round(self.t * self.hz) % 4 or not self.has_laser:
            return
        at = complex(self.x, self.y) + complex(*self.astray)
        at += complex(*self._mount[:2]) * np.exp(1j * self.yaw)
        view = (at.real, at.imag, self.yaw + self._mount[2]), self.world, self.sweep_rad
        if view != self._last[0]:
            angles = self._sign * self._angles + np.linspace(0, self.sweep_rad, 120)
            ranges_m = lasers.cast(self.world, view[0], angles, 7.0)
            ranges_m[::17], ranges_m[5::23] = math.nan, 0.0
            self._last = view, ranges_m
        fields = {
            "header": m._header(self.t + self._skew_s, "laser"),
            "angle_min": self._angles[0],
            "angle_increment": self._angles[1] - self._angles[0],
            "range_max": 7.0,
            "ranges": self._last[1],
        }
        self.say("/scan", m.build("sensor_msgs/msg/LaserScan", fields))

    def begin(self, x, y):
        return self.wait(1).goal(x, y).status({1: EXECUTING})

    def end(self, verdict=SUCCEEDED):
        return self.status({1: verdict})

    def slip(self, astray):
        """Drive to (3, 0) by its own account, and go astray on the way."""
        self.begin(3, 0).drive(1.5, 0).astray = astray
        return self.drive(3, 0).end()


@pytest.mark.parametrize(
    "laser",
    [
        {},
        {"mount": (0.3, -0.1, 2.0)},
        {"mount": (0.3, 0.1, 0.5), "flipped": True},
        {"mount": (0.2, 0, 0), "degrees": 180},
    ],
)
def test_the_laser_gives_the_true_end(laser):
    episode = Robot(**laser).slip((-0.4, 0.3)).wait(1).only()
    assert (episode.pose_source, episode.success, episode.oracle_success) == ("scan", False, False)
    assert episode.final == approx((2.6, 0.3, 0), abs=0.015)
    assert episode.final_estimated == approx((3, 0, 0))
    assert episode.ne_estimated_m == approx(0, abs=1e-6)
    for name in "ne_m", "ne_geodesic_m", "localisation_error_m", "closest_approach_m":
        assert getattr(episode, name) == approx(0.5, abs=0.015), name


def test_under_a_preset_the_closest_approach_is_the_true_one_too():
    episode = Robot().slip((-0.4, 0.3)).wait(1).only(preset="habitat")
    assert episode.closest_approach_m == approx(0.5, abs=0.015)


def test_a_pass_by_the_goal_is_unknown_if_the_robot_was_lost():
    for astray, closest_m in ((0, 0.05), approx(0.025, abs=0.02)), ((0, 1), None):
        robot = Robot().begin(2, 0).drive(1, 0)
        robot.astray = astray
        assert robot.drive(4, 0).end(CANCELED).wait(1).only().closest_approach_m == closest_m


def test_l_begins_where_the_robot_stood_and_the_planner_is_asked_from_there(tmp_path):
    robot = Robot()
    robot.astray = (-0.8, 0)
    bag = robot.slip((0, 0)).wait(1).write(tmp_path / "bag")
    (episode,) = evaluate(bag)
    assert episode.start == approx((-0.8, 0, 0), abs=0.015)
    assert episode.shortest_path_m == approx(3.8, abs=0.015)
    assert episode.geodesic_estimated_m == approx(3.0)

    (trip,), _ = trips_of(bag)
    stops, book = np.array([[-0.8, 0], [3, 0]]), AnswerBook(Settings())
    book.notice([PlannerAnswer(0, ROOM.id, 0.22, stops, stops)])
    assert score(trip, Settings(), answer=book.find(trip)).episode.shortest_path_source == "nav2"


def test_a_start_that_the_laser_rules_out_leaves_l_unknown():
    robot = Robot(CORRIDOR)
    robot.astray = (0, 0.5)
    episode = robot.slip((0, 0)).wait(1).only()
    assert (episode.start, episode.shortest_path_m, episode.spl) == (None, None, None)
    assert episode.success


def test_in_a_corridor_the_belief_stands_flagged():
    episode = Robot(CORRIDOR).slip((-0.5, 0)).wait(1).only()
    assert (episode.pose_source, episode.ne_m) == ("tf", approx(0))
    assert "scan_undecided" in episode.flags
    assert episode.localisation_error_m is None


def test_a_belief_that_the_laser_rules_out_leaves_ne_unknown():
    episode = Robot(CORRIDOR).slip((0, 0.5)).wait(1).only()
    assert (episode.ne_m, episode.success, episode.oracle_success) == (None, None, None)
    assert "scan_contradicts" in episode.flags
    assert episode.final_estimated == approx((3, 0, 0))


def test_ground_truth_comes_first_and_the_check_can_be_turned_off():
    robot = Robot()
    robot.each_tick.append(
        lambda: robot.say("/truth", m.odometry(robot.t, robot.x, robot.y + 0.1, 0, frame="map"))
    )
    robot.slip((-0.4, 0.3)).wait(1)
    true = robot.only(ground_truth_topic="/truth")
    assert (true.pose_source, true.ne_m) == ("ground_truth", approx(0.1))
    assert (true.final_estimated, true.localisation_error_m) == (approx((3, 0, 0)), approx(0.1))
    unchecked = robot.only(scan_check="off")
    assert (unchecked.pose_source, unchecked.ne_m) == ("tf", approx(0))
    assert "scan_undecided" not in unchecked.flags


@pytest.mark.parametrize(("skew_s", "within_m"), [(0.0, 0.015), (1e6, 0.04), (-90.0, 0.04)])
def test_a_robot_that_drives_on_is_placed_where_the_episode_ended(skew_s, within_m):
    robot = Robot(skew_s=skew_s)
    robot.astray = (0, 0.3)
    episode = robot.begin(5, 0).drive(2.075, 0).end(CANCELED).drive(3.5, 0).only()
    assert episode.final == approx((2.075, 0.3, 0), abs=within_m)


@pytest.mark.parametrize("skew_s", [-0.7, 0.7])
def test_a_moving_laser_whose_time_is_in_doubt_decides_nothing(skew_s):
    robot = Robot(skew_s=skew_s).begin(5, 0).drive(2, 0).end(CANCELED).drive(3.5, 0)
    assert "scan_undecided" in robot.only().flags


def test_a_scan_from_a_gap_in_odometry_is_not_carried_to_the_end():
    robot = Robot()
    robot.astray = (0, 0.3)
    robot.begin(5, 0).drive(1.7, 0).correction = robot.odom_frame = None
    robot.drive(2, 0).correction, robot.odom_frame = (0, 0, 0), "odom"
    episode = robot.drive(2.05, 0).end(CANCELED).drive(3.5, 0).only()
    assert episode.final == approx((2.05, 0.3, 0), abs=0.015)


def test_a_scan_blurred_by_a_last_turn_gives_way_to_a_still_one():
    robot = Robot().begin(3, 0).drive(1, 0)
    robot.astray = (-0.4, 0.3)
    robot.drive(3, 0).sweep_rad = -0.25
    for robot.yaw in np.arange(0, 4.5, 0.0625):
        robot.tick()
    robot.end().sweep_rad = 0.0
    assert robot.wait(1).only().final[:2] == approx((2.6, 0.3), abs=0.015)


def test_a_reset_that_odometry_misses_is_not_taken_for_the_end_or_the_start():
    robot = Robot()
    robot.astray = (1, 1)
    robot.begin(3, 0).astray = (0, 0)
    robot.drive(3, 0).end().astray = (-1, -1)
    episode = robot.wait(1).only()
    assert (*episode.start, *episode.final) == approx((0, 0, 0, 3, 0, 0), abs=0.015)


def test_a_laser_that_stopped_or_is_not_in_tf_decides_nothing():
    silent = Robot().begin(3, 0).drive(1, 0)
    silent.has_laser = False
    unlinked = Robot().slip((0, 0.5)).wait(1)
    unlinked.messages = [each for each in unlinked.messages if each[1] != "/tf_static"]
    for robot in silent.drive(3, 0).end().wait(1), unlinked:
        episode = robot.only()
        assert (episode.pose_source, "scan_undecided" in episode.flags) == ("tf", True)


def within(observation, after, until):
    if not hasattr(observation, "arrivals"):
        return observation if after < observation.arrival <= until else None
    rows = (observation.arrivals > after) & (observation.arrivals <= until)
    columns = {k: v[rows] for k, v in vars(observation).items() if isinstance(v, np.ndarray)}
    return replace(observation, **columns) if rows.any() else None


def trips_of(bag, batches=1):
    """The trips, and the most scans that were ever remembered."""
    with open_recording(bag) as recording:
        run = RecordedRun(recording, Settings())
        observations = [each for step in run.steps() for each in step.observations]
    arrivals = np.concatenate([each.arrivals for each in observations if hasattr(each, "arrivals")])
    first, length = int(arrivals.min()), int(np.ptp(arrivals))
    cuts = [-1, *(first + length * (each + 1) // batches for each in range(batches))]
    evaluator, trips, most = Evaluator(run.settings), [], 0
    for after, until in pairwise(cuts):
        batch = [part for each in observations if (part := within(each, after, until))]
        trips += evaluator.feed(batch, until)
        most = max(most, len(evaluator._conditions.history.scans))
    return trips + evaluator.finish(), most


def test_a_long_episode_keeps_few_scans_and_batches_change_nothing(tmp_path):
    robot = Robot()
    robot.astray = (0.2, 0.1)
    robot.begin(1, 0).drive(0.5, 0).wait(120).drive(1, 0).end().wait(1)
    bag = robot.write(tmp_path / "bag")
    (whole,), _ = trips_of(bag)
    (cut,), most = trips_of(bag, batches=300)
    assert most < 150
    assert cut.scans == whole.scans
    assert None not in (cut.scans.start, cut.scans.end)


def test_real_nav2_runs_end_where_the_simulator_says():
    bags = [*external("nav2_faults").glob("*/"), *external("nav2_jazzy").glob("*/")]
    reached = []
    for bag in filter(Path.is_dir, bags):
        episodes = {each.goal_id: each for each in evaluate(bag)}
        for goal in json.loads((bag / "truth.json").read_text())["goals"]:
            if goal["status"].lower() == "succeeded" and goal["uuid"] in episodes:
                reached.append((episodes[goal["uuid"]], goal["true_final_distance_to_goal"]))
    assert len(reached) >= 69
    assert sum(episode.pose_source == "scan" for episode, _ in reached) >= 0.9 * len(reached)
    for episode, true_m in reached:
        assert episode.ne_m in (None, approx(true_m, abs=0.05))
        assert not (episode.success and true_m > 0.25)
