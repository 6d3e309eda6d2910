"""`navmetrics run` against a real action server and the real evaluator.

The robot's clock runs four times as fast as the wall's.
"""

import os
import pty
import signal
import sys
import time

import pytest
import yaml
from action_msgs.srv import CancelGoal
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse

from navmetrics_ros import decide
from navmetrics_ros.results.reading import load_results
from support.children import node_command
from support.corridor import CORRIDOR_Y, Robot
from support.data import SAMPLE
from support.live import wait_until
from support.studies import on_route, write_folder

MAP = SAMPLE / "office.yaml"


class Lab:
    """The evaluator's `out` is relative, and the runner works in another directory."""

    def __init__(self, spawn, folder):
        self._spawn, self._folder = spawn, folder
        self.results, self.suite = folder / f"results_{os.getpid()}", folder / "suite.yaml"

    def write_suite(self, *legs, timeout_s=600):
        routes = [
            {"id": "abcdef"[index], "start": [start, CORRIDOR_Y, 0], "goal": [goal, CORRIDOR_Y, 0]}
            for index, (start, goal) in enumerate(legs)
        ]
        suite = {"name": "hall", "map": str(MAP), "timeout": timeout_s}
        self.suite.write_text(yaml.safe_dump({**suite, "trials": 1, "routes": routes}))

    def evaluator(self, *ros_args, **parameters):
        settings = {"out": self.results.name, "map": MAP, "shortest_path": "geodesic"}
        node = self._spawn(node_command(*ros_args, **settings, **parameters), cwd=self._folder)
        node.wait_for_log("Ready")
        return node

    def run(self, *options, yes=True, **child):
        command = [sys.executable, "-m", "navmetrics_ros", "run", self.suite, "--patience", "10"]
        return self._spawn([*command, *options] + ["--yes"] * yes, **child)

    def episodes(self):
        return load_results(self.results)

    def record(self):
        return [
            (*(each.labels.get(name) for name in ("route", "trial", "attempt")), each.end_reason)
            for each in self.episodes()
        ]


@pytest.fixture
def lab(spawn, tmp_path):
    return Lab(spawn, tmp_path)


@pytest.fixture
def robot(ros, request):
    running = Robot(ros, getattr(request, "param", ""))
    yield running
    running.closed = True


@pytest.fixture
def terminal():
    keyboard, stdin = pty.openpty()
    yield keyboard, stdin
    os.close(keyboard)
    os.close(stdin)


def exits_with(runner, code, text=""):
    assert runner.wait(timeout_s=60) == code, runner.log
    assert text in runner.log
    assert "Traceback" not in runner.log


def until_driving(runner, robot, goals):
    runner.wait_until(lambda: len(robot.goals) == goals, what=f"goal {goals}")
    began_s = robot.now_s
    wait_until(lambda: robot.now_s > began_s + 1)


def test_success_abort_and_hang_each_settle_a_trial(lab, robot):
    lab.write_suite((1, 2), (2, 3.5), (3.5, 5), timeout_s=4)
    robot.script = ["succeed", "abort", "succeed", "hang"]
    lab.evaluator(labels="site=lab")
    exits_with(lab.run("--label", "planner=a"), 0, "All 3 trials are done.")

    # The third goal is the drive to the last start, which is no episode.
    assert robot.goals == [2, 3.5, 3.5, 5]
    assert robot.endings == ["succeed", "abort", "succeed", "canceled"]
    a, b, c = lab.episodes()
    assert [each.end_reason for each in (a, b, c)] == ["succeeded", "aborted", "timeout"]
    assert [each.ne_m for each in (a, b, c)] == pytest.approx([0, 1, 1], abs=0.01)
    assert [each.path_length_m for each in (a, b, c)] == pytest.approx([1, 0.5, 0.5], abs=0.11)
    assert {each.goal_source for each in (a, b, c)} == {"topic"}
    ours = {"suite": "hall", "route": "a", "trial": "1", "attempt": "1"}
    assert a.labels == {"site": "lab", "planner": "a", **ours}
    assert c.timed_out
    assert 3.5 < c.duration_s < 8  # On the wall's clock it would be 16.


@pytest.mark.parametrize("robot", ["/r1"], indirect=True)
def test_resets_and_the_evaluators_own_timeout_in_a_namespace(lab, robot):
    lab.write_suite((4, 5.5))
    robot.script = ["hang"]
    lab.evaluator("-r", "__ns:=/r1", timeout=3.0)
    options = "--namespace", "r1", "--trials", "2", "--between", "reset", "--gz-model", ""
    exits_with(lab.run(*options), 0)

    assert robot.endings == ["canceled", "succeed"]
    assert lab.record() == [("a", "1", "1", "timeout"), ("a", "2", "1", "succeeded")]
    for episode in lab.episodes():
        assert episode.start[0] == pytest.approx(4, abs=0.11)
        assert episode.takeovers == 0


def test_a_run_stops_once_it_is_decided(lab, robot, tmp_path):
    lab.write_suite((1, 1.6), (1.6, 1))
    failed = [on_route(name, ne_m=1.0 + trial) for trial in range(5) for name in "ab"]
    options = "--trials", "5", "--until-decided", write_folder(tmp_path / "old", failed)
    lab.evaluator()
    exits_with(lab.run(*options), 0, "this run is better than the other method in SR")
    driven = len(robot.goals)
    assert driven == len(lab.episodes()) == decide(failed, lab.episodes(), budget=10).trials < 10
    exits_with(lab.run(*options), 0, f"{10 - driven} of 10 trials not needed")
    assert len(robot.goals) == driven


def test_a_goal_that_will_not_stop_is_reported_and_cancelled_on_resuming(lab, robot):
    lab.write_suite((1, 2), timeout_s=1)
    robot.script, robot.on_cancel = ["hang"], CancelResponse.REJECT
    lab.evaluator()
    exits_with(lab.run("--patience", "1.5"), 2, "MAY STILL BE MOVING")
    robot.on_cancel = CancelResponse.ACCEPT
    exits_with(lab.run(), 0, "1 of 1 trials are done")
    assert (robot.goals, robot.endings) == ([2], ["canceled"])
    assert lab.record() == [("a", "1", "1", "timeout")]


def test_a_rejected_goal_costs_no_trial_and_a_vanished_server_cuts_one_off(lab, robot):
    lab.write_suite((1, 1.6))
    robot.script = ["reject"]
    lab.evaluator()
    exits_with(lab.run("--patience", "2"), 2, "keeps rejecting")
    assert lab.record() == []

    robot.script = ["hang"]
    runner = lab.run()
    until_driving(runner, robot, 1)
    time.sleep(2)  # The evaluator looks at the graph once a second.
    robot.vanish()
    exits_with(runner, 2, "has gone")
    robot.serve()
    exits_with(lab.run(), 0)
    assert lab.record() == [("a", "1", "1", "interrupted"), ("a", "1", "2", "succeeded")]


def test_a_signal_or_someone_elses_cancellation_stops_the_run_and_stays_on_record(lab, robot, ros):
    lab.write_suite((1, 1.3))
    robot.script = ["hang"] * 3
    bystander = ros.node.create_client(CancelGoal, "navigate_to_pose/_action/cancel_goal")
    lab.evaluator()
    for count, number in enumerate((signal.SIGINT, signal.SIGTERM), 1):
        runner = lab.run()
        until_driving(runner, robot, count)
        assert runner.interrupt(number) == 128 + number
        assert robot.endings == ["canceled"] * count
    runner = lab.run()
    until_driving(runner, robot, 3)
    bystander.call_async(CancelGoal.Request())
    exits_with(runner, 2, "Someone else cancelled")
    assert lab.record() == [("a", "1", attempt, "canceled") for attempt in "123"]
    assert all("cut off" in each.note and not each.excluded for each in lab.episodes())


def test_a_goal_that_outlives_its_runner_is_not_repeated(lab, robot):
    lab.write_suite((1, 2), (2, 3))
    robot.script = ["hang"]
    lab.evaluator()
    runner = lab.run()
    until_driving(runner, robot, 1)
    runner.kill()

    runner = lab.run()
    runner.wait_for_log("goes on as its trial")
    robot.released = True
    exits_with(runner, 0)
    assert robot.goals == [2, 3]
    assert lab.record() == [("a", "1", "1", "succeeded"), ("b", "1", "1", "succeeded")]


@pytest.mark.parametrize("nav2_survives", [False, True])
def test_an_attempt_that_nobody_lived_to_score_stays_on_record(lab, robot, nav2_survives):
    lab.write_suite((1, 1.6))
    robot.script = ["hang"]
    evaluator, runner = lab.evaluator(), lab.run()
    until_driving(runner, robot, 1)
    runner.kill()
    evaluator.kill()
    if not nav2_survives:
        robot.vanish()
        robot.serve()
    assert lab.record() == []

    lab.evaluator()
    exits_with(lab.run(), 0)
    assert ("canceled" in robot.endings) == nav2_survives
    assert lab.record() == [("a", "1", "1", "interrupted"), ("a", "1", "2", "succeeded")]
    first = lab.episodes()[0]
    assert (first.success, first.spl, first.ne_m, first.goal_source) == (None, None, None, "topic")
    assert "cut off" in first.note


def test_the_robot_is_stopped_when_the_evaluator_or_the_odometry_stops(lab, robot):
    lab.write_suite((1, 1.4))
    robot.script = ["hang", "hang"]
    evaluator, runner = lab.evaluator(), lab.run()
    until_driving(runner, robot, 1)
    evaluator.interrupt()
    exits_with(runner, 2, "has stopped")

    lab.evaluator()
    runner = lab.run("--patience", "3")
    until_driving(runner, robot, 2)
    robot.powered = False
    exits_with(runner, 2, "odometry has stopped")
    assert robot.endings == ["canceled", "canceled"]
    wait_until(lambda: len(lab.record()) == 2)
    assert lab.record() == [("a", "1", "1", "interrupted"), ("a", "1", "2", "canceled")]


def test_it_asks_first_and_waits_for_the_operator(lab, robot, terminal):
    keyboard, stdin = terminal
    lab.write_suite((3, 4))
    lab.evaluator()
    exits_with(lab.run(yes=False), 2, "Give --yes")
    runner = lab.run(yes=False, stdin=stdin)
    runner.wait_for_log("Go ahead?")
    os.write(keyboard, b"\n")
    exits_with(runner, 2, "Nothing was run")

    runner = lab.run("--between", "wait", yes=False, stdin=stdin)
    for question, answer in (
        ("Go ahead?", b"y\n"),
        ("Press Enter", b"\n"),
        ("looks again", b"p\n"),
    ):
        runner.wait_for_log(question)
        assert robot.goals == []
        os.write(keyboard, answer)
    exits_with(runner, 0)
    (episode,) = lab.episodes()
    assert (episode.start[0], episode.success) == (pytest.approx(3, abs=0.11), True)
    assert episode.takeovers == 0


def test_a_tolerance_above_the_radius_is_named_before_anything_moves(lab, robot, ros, terminal):
    keyboard, stdin = terminal
    controller = ros.create_node("controller_server")
    controller.declare_parameter("goal_checker_plugins", ["checker"])
    controller.declare_parameter("checker.xy_goal_tolerance", 0.35)
    lab.write_suite((1, 2))
    lab.evaluator()
    runner = lab.run(yes=False, stdin=stdin)
    runner.wait_for_log("Go ahead?")
    assert "checker.xy_goal_tolerance is 0.35 m, above the success radius of 0.2 m" in runner.log
    assert robot.goals == []
    os.write(keyboard, b"y\n")
    exits_with(runner, 0)


def test_a_runner_that_was_suspended_lets_the_trial_go_on(lab, robot):
    lab.write_suite((1, 2))
    robot.script = ["hang"]
    lab.evaluator()
    runner = lab.run("--patience", "5")
    until_driving(runner, robot, 1)
    # No odometry waits for it, as when DDS has forgotten it meanwhile.
    robot.powered = False
    time.sleep(0.5)
    runner.process.send_signal(signal.SIGSTOP)
    time.sleep(6)
    runner.process.send_signal(signal.SIGCONT)
    time.sleep(1)
    robot.powered = robot.released = True
    exits_with(runner, 0)
    assert lab.record() == [("a", "1", "1", "succeeded")]


def test_nothing_moves_without_an_evaluator_or_with_a_route_off_the_map(lab, robot, tmp_path):
    lab.write_suite((1, 2), (2, 40))
    lab.evaluator()
    astray = lab.run("--namespace", "r2", "--patience", "1")
    exits_with(lab.run(), 2, "b: its goal (40, 4.5) is off the map")
    lab.write_suite((1, 2))
    exits_with(lab.run("--out", tmp_path / "elsewhere"), 2, f"writes to {lab.results}")
    exits_with(astray, 2, "No evaluator is listening on /r2/navmetrics/goal")
    assert "There is one with --namespace /." in astray.log
    assert robot.goals == []


def test_nothing_moves_while_two_servers_share_the_action(lab, robot, ros):
    lab.write_suite((1, 2))
    twin = ActionServer(ros.node, NavigateToPose, "navigate_to_pose", robot.goals.append)
    lab.evaluator()
    runner = lab.run()
    assert runner.wait(timeout_s=60) == 2, runner.log
    assert "Several servers" in runner.log or "a second has appeared" in runner.log
    assert (robot.goals, lab.record()) == ([], [])
    ros.between_spins(twin.destroy)
    exits_with(lab.run(), 0)
