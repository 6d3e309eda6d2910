"""`navmetrics doctor`."""

from __future__ import annotations

import shutil
import sys
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import click

from navmetrics_ros.cli.options import setting_options, settings_from
from navmetrics_ros.core.errors import NavmetricsError

LONGEST_S = 600.0
_COLOURS = {"ok": "green", "warning": "yellow", "failure": "red"}


@click.command()
@click.argument("bag", required=False)
@click.option(
    "--seconds",
    type=float,
    default=5.0,
    show_default=True,
    help="How long to listen to the running system.",
)
@setting_options()
def command(bag: str | None, seconds: float, **options: Any) -> None:
    """Check that the running system, or BAG, can be scored.

    It only listens. The exit code is 0 if scoring would work, and 2 if not.
    """
    from navmetrics_ros.doctor.checklist import render, run_checks, would_score
    from navmetrics_ros.doctor.live_tf import tf2_objection

    settings = settings_from(options, bags=[bag] if bag else ())
    if not 1 <= seconds <= LONGEST_S:
        raise NavmetricsError(f"--seconds is {seconds:g}. Give 1 to {LONGEST_S:g}.")
    if bag is not None:
        from navmetrics_ros.doctor.bag import examine_bag

        facts = examine_bag(bag, settings)
    elif find_spec("rclpy"):
        from navmetrics_ros.doctor.live import examine_live

        click.echo(f"Listening for {seconds:g} s.", err=True)
        facts = examine_live(settings, seconds=seconds)
    else:
        raise NavmetricsError(
            "Checking a running system needs ROS 2: source its setup.bash. "
            "`navmetrics doctor BAG` needs none."
        )
    checklist = run_checks(replace(facts, tf2_objection=tf2_objection(facts.heard.frames)))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    click.echo(render(checklist, width=width, paint=lambda v: click.style(v, fg=_COLOURS[v])))
    if not would_score(checklist):
        sys.exit(2)
