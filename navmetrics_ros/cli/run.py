"""`navmetrics run`."""

from __future__ import annotations

import math
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from navmetrics_ros.cli.compare import where_option
from navmetrics_ros.cli.decide import measure_option
from navmetrics_ros.core.errors import NavmetricsError


def _positive(context: click.Context, option: click.Parameter, value: float) -> float:
    if not 0 < value < math.inf:
        raise click.BadParameter("give a number above 0")
    return value


@click.command(context_settings={"show_default": True})
@click.argument("path", metavar="SUITE", type=click.Path(path_type=Path))
@click.option(
    "--trials", type=click.IntRange(1, 10_000), help="Repeats of each route. Default: the suite's."
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="KEY=VALUE",
    help="Stored with each episode. Other labels make another set of trials. Repeatable.",
)
@click.option(
    "--between",
    type=click.Choice(["go", "wait", "reset"]),
    default="go",
    help="Before each route: drive to its start if need be, wait for the operator, or put the "
    "simulated robot there.",
)
@click.option("--yes", "-y", is_flag=True, help="Move the robot without asking first.")
@click.option("--namespace", help="The robot's namespace.")
@click.option(
    "--out", metavar="DIR", help="The evaluator's results folder. Default: ask the evaluator."
)
@click.option(
    "--start-tolerance",
    metavar="METRES",
    default=0.3,
    callback=_positive,
    help="A robot this near to a route's start is there.",
)
@click.option(
    "--gz-model",
    metavar="NAME",
    default="robot",
    help="The Gazebo model that a reset moves. With '', a reset only publishes initialpose.",
)
@click.option(
    "--patience",
    metavar="SECONDS",
    default=30.0,
    callback=_positive,
    help="How long Nav2, the evaluator or Gazebo may take to appear or to answer.",
)
@click.option(
    "--until-decided",
    metavar="DIR",
    help="Stop once it is certain whether this run or the method in DIR is better, as `navmetrics "
    "decide` says. DIR may be the evaluator's folder: the trials with other labels then serve.",
)
@click.option(
    "--budget", type=int, metavar="N", help="The most pairs. Default: all that the suite makes."
)
@measure_option
@where_option
def command(
    path: Path,
    trials: int | None,
    labels: tuple[str, ...],
    between: str,
    yes: bool,
    namespace: str | None,
    out: str | None,
    start_tolerance: float,
    gz_model: str,
    patience: float,
    until_decided: str | None,
    budget: int | None,
    measure: str,
    where: tuple[str, ...],
) -> None:
    """Drive the robot along a suite's routes, through Nav2. This MOVES the robot.

    The evaluator must be running. Ctrl-C cancels the goal, and the same command resumes.
    """
    from navmetrics_ros.core.settings_input import make_settings
    from navmetrics_ros.maps.files import load_map
    from navmetrics_ros.trials.schedule import check_labels
    from navmetrics_ros.trials.stopping import StopRule
    from navmetrics_ros.trials.suite import load_suite

    given = make_settings({"labels": labels, "namespace": namespace and namespace.rstrip("/")})
    check_labels(given.labels)
    suite = load_suite(path)
    grid = load_map(suite.map_path) if suite.map_path else None
    stop_rule = None
    if until_decided:
        stop_rule = StopRule(until_decided, where=where, measure=measure, budget=budget)
    elif budget is not None or where or measure != "sr":
        raise NavmetricsError("--budget, --measure and --where need --until-decided DIR.")
    if not yes and not sys.stdin.isatty():
        raise NavmetricsError(
            "This command moves the robot, and there is no terminal to ask at. Give --yes."
        )
    for package in ("rclpy", "nav2_msgs"):
        if find_spec(package) is None:
            raise NavmetricsError(
                f"`navmetrics run` needs {package}. Install ROS 2 and Nav2, and source setup.bash."
            )
    from navmetrics_ros.trials.driving.runner import RunOptions, run_suite

    options = RunOptions(
        trials=trials or suite.trials,
        labels=given.labels,
        out=out,
        namespace=given.namespace,
        between=between,
        start_tolerance_m=start_tolerance,
        gz_model=gz_model,
        patience_s=patience,
        confirmed=yes,
        stop_rule=stop_rule,
    )
    sys.exit(run_suite(suite, grid, options))
