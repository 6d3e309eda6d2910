"""A suite from start to finish: check, ask, and run each trial that is not done yet."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import click

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.wording import printable
from navmetrics_ros.doctor.live_parameters import ControllerParameters
from navmetrics_ros.doctor.tolerance import warnings_before_trials
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.summary import text
from navmetrics_ros.summary.totals import summarise
from navmetrics_ros.trials.driving.connection import Connection, SignalError, open_connection
from navmetrics_ros.trials.driving.driver import Driver
from navmetrics_ros.trials.driving.evaluator import EvaluatorLink
from navmetrics_ros.trials.driving.folder import find_folder, require_holds_all
from navmetrics_ros.trials.driving.gazebo import GazeboModel
from navmetrics_ros.trials.driving.navigator import Navigator
from navmetrics_ros.trials.driving.robot import Robot
from navmetrics_ros.trials.driving.starts import Starts
from navmetrics_ros.trials.driving.terminal import ask
from navmetrics_ros.trials.progress import Attempt, open_attempts
from navmetrics_ros.trials.schedule import FINISHED, Schedule
from navmetrics_ros.trials.stopping import StopRule
from navmetrics_ros.trials.stored import episodes_of_schedule, episodes_of_suite
from navmetrics_ros.trials.suite import Suite, check_suite

_LOG = logging.getLogger(__name__)
_RESUME = "The same command resumes the suite."
_ABORTED_BY_SHUTDOWN = (
    "Episode %s was aborted before Nav2 went away. If the shutdown caused that, exclude it with "
    "`navmetrics annotate`, and its trial will be run again."
)
_CUT_OFF = {
    "canceled": "Someone else cancelled the goal.",
    "preempted": "Someone else sent Nav2 another goal.",
    "interrupted": "The evaluator or Nav2 has stopped, or the robot's clock jumped back.",
}


@dataclass(frozen=True)
class RunOptions:
    """The options of `navmetrics run`."""

    trials: int
    labels: Mapping[str, str] = field(default_factory=dict)
    out: str | None = None
    namespace: str = ""
    between: str = "go"
    start_tolerance_m: float = 0.3
    gz_model: str = "robot"
    patience_s: float = 30.0
    confirmed: bool = False
    stop_rule: StopRule | None = None


def run_suite(suite: Suite, grid: Grid | None, options: RunOptions) -> int:
    """Run what remains of the suite, whose map is `grid`, and return the exit code."""
    with open_connection(namespace=options.namespace, patience_s=options.patience_s) as connection:
        try:
            _run(connection, suite, grid, options)
        except SignalError as error:
            _LOG.info("Stopped by %s. %s", error, _RESUME)
            return 128 + error.number
    return 0


def _run(connection: Connection, suite: Suite, grid: Grid | None, options: RunOptions) -> None:
    evaluator, navigator = EvaluatorLink(connection), Navigator(connection)
    controller = ControllerParameters(connection.side_node, connection.namespace)
    _LOG.info("Looking for the evaluator and Nav2.")
    settings = evaluator.connect()
    schedule = Schedule(suite, trials=options.trials, labels={**settings.labels, **options.labels})
    robot = Robot(connection, settings, frame=suite.frame)
    navigator.connect()
    evaluator.require_watching(navigator.status_topic)
    # An evaluator that has only just started is listed seconds before it hears the robot.
    connection.pause(min(max(options.patience_s / 6, 1.5), 5.0))
    connection.wait(lambda: grid or robot.grid, connection.meeting_s)
    _check(suite, grid, robot.grid, settings)
    for sentence in warnings_before_trials(controller.goal_tolerances(), settings.success_radius):
        _LOG.warning("%s", sentence)
    folder = find_folder(settings.out, options.out, evaluator)
    with open_attempts(folder) as log:
        driver = Driver(connection, navigator, evaluator, robot, log, settings)
        run = _Run(driver, schedule, options, timeout_s=suite.timeout_s or settings.timeout)
        running = driver.recover()
        starts = run.prepare(running)
        try:
            if starts:
                run.finish(starts, running)
        except NavmetricsError as error:
            newest = list(evaluator.episodes.values())[-1:]
            if navigator.is_lost and newest and newest[0].end_reason == "aborted":
                _LOG.warning(_ABORTED_BY_SHUTDOWN, newest[0].episode_id)
            raise NavmetricsError(f"{error} {_RESUME}") from error
    ours = episodes_of_schedule(folder, schedule)
    left = len(schedule.remaining(ours))
    if left and options.stop_rule:
        click.echo(f"Stopped with {left} of {len(schedule)} trials not needed.")
    else:
        click.echo(f"All {len(schedule)} trials are done.")
    text.print_summary(text.plain_console(), summarise(ours), title=f"{suite.name} in {folder}")
    if decision := options.stop_rule and options.stop_rule.decision(schedule, folder):
        click.echo(decision.text())


def _check(suite: Suite, named: Grid | None, published: Grid | None, settings: Settings) -> None:
    if settings.goal:
        raise NavmetricsError(
            "The evaluator scores everything as one episode, because its `goal` is set. Restart "
            "it without."
        )
    grids = {grid.id: grid for grid in (named, published) if grid is not None}
    if not grids:
        raise NavmetricsError(
            "There is no map to check the routes against. Name one in the suite, as `map:`."
        )
    if len(grids) > 1:
        _LOG.warning("The robot's map is not %s. The routes must suit both.", suite.map_path)
    for grid in grids.values():
        check_suite(suite, grid, robot_radius=settings.radius_or_assumed_m)
    if settings.timeout < (suite.timeout_s or 0.0):
        _LOG.warning("The evaluator's timeout, %g s, comes before the suite's.", settings.timeout)


@dataclass(frozen=True)
class _Run:
    driver: Driver
    schedule: Schedule
    options: RunOptions
    timeout_s: float

    def prepare(self, running: Attempt | None) -> Starts | None:
        """Refuse what can be refused, then ask. None means that nothing is left to do."""
        driver, schedule = self.driver, self.schedule
        driver.log.check_unchanged(schedule)
        episodes = episodes_of_suite(driver.log.folder, schedule)
        left = len(schedule.remaining(episodes))
        labels = ", ".join(f"{key}={value}" for key, value in schedule.labels.items())
        done = f"{len(schedule) - left} of {len(schedule)} trials are done"
        click.echo(f"{labels}: {done} in {driver.log.folder}.")
        if others := schedule.others(episodes):
            click.echo(
                f"Episodes of this suite with other labels, which are not counted: {others}."
            )
        if self.options.stop_rule:
            self.options.stop_rule.prepare(schedule, driver.log.folder)
        if not left or (not running and self._is_decided()):
            return None
        driver.robot.locate()
        if not running:
            driver.require_idle()
        starts = self._make_starts()
        question = f"The robot will MOVE. Trials to run: {left}. Go ahead? [y/N] "
        if not self.options.confirmed and ask(driver.connection, question) not in ("y", "yes"):
            raise NavmetricsError("Nothing was run, because the answer was not yes.")
        return starts

    def finish(self, starts: Starts, running: Attempt | None) -> None:
        """Run every trial that remains, or until the answer is certain."""
        driver, schedule = self.driver, self.schedule
        if running:
            self._report(driver.follow(running))
        get_to = {"go": starts.go, "wait": starts.wait, "reset": starts.reset}[self.options.between]
        remaining = schedule.remaining(episodes_of_schedule(driver.log.folder, schedule))
        began_s, done = time.monotonic(), len(schedule) - len(remaining)
        for index, trial in enumerate(remaining):
            if (index or running) and self._is_decided():
                return
            left_s = (time.monotonic() - began_s) / max(index, 1) * (len(remaining) - index)
            left = f" (about {math.ceil(left_s / 60)} min to go)" if index else ""
            click.echo(f"[{done + index + 1}/{len(schedule)}] {trial}{left}")
            get_to(trial.route.start)
            labels = schedule.labels_of(trial)
            self._report(driver.drive(trial.route.goal, timeout_s=self.timeout_s, labels=labels))

    def _is_decided(self) -> bool:
        rule = self.options.stop_rule
        decision = rule.decision(self.schedule, self.driver.log.folder) if rule else None
        if decision and not decision.finished:
            click.echo(f"  {printable(decision.verdict)}")
        return bool(decision and decision.finished)

    def _report(self, attempt: Attempt) -> None:
        evaluator = self.driver.evaluator
        episode = evaluator.episodes.get(attempt.goal_id)
        if episode is None or not attempt.labels.items() <= episode.labels.items():
            self.driver.require_idle()
            raise NavmetricsError("The evaluator gave no episode for the trial. Look at its log.")
        require_holds_all(self.driver.log.folder, evaluator)
        click.echo(f"  {text.episode_line(episode)}")
        if episode.end_reason not in FINISHED:
            # Whoever cancelled or replaced the goal does not want the robot to set off again.
            raise NavmetricsError(_CUT_OFF[episode.end_reason])

    def _make_starts(self) -> Starts:
        options, settings, model = self.options, self.driver.settings, None
        if options.between == "reset" and options.gz_model:
            model = GazeboModel(
                options.gz_model, origin=settings.ground_truth_to_map, patience_s=options.patience_s
            )
        return Starts(
            self.driver,
            tolerance_m=options.start_tolerance_m,
            timeout_s=max(self.timeout_s, settings.timeout),
            model=model,
        )
