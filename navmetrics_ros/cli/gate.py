"""`navmetrics gate`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import click

from navmetrics_ros.cli.compare import radius_option
from navmetrics_ros.cli.options import CommandT
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import MAIN


def _number(flag: str, name: str, meaning: str) -> Callable[[CommandT], CommandT]:
    return click.option(flag, name, type=float, metavar="X", help=meaning)


def _limit_options(command: CommandT) -> CommandT:
    """--min-sr, --max-ne and so on: the measure's key without its unit."""
    for measure in reversed(MAIN):
        name = measure.key.removesuffix(f"_{measure.unit}").replace("_", "-")
        flag, limit = ("min", "least") if measure.sign > 0 else ("max", "greatest")
        meaning = f"The {limit} mean of {measure.title}{', from 0 to 1' * measure.share}."
        command = _number(f"--{flag}-{name}", measure.key, meaning)(command)
    return command


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@_limit_options
@click.option(
    "--baseline",
    multiple=True,
    metavar="DIR",
    help="Fail if the run is worse than this one by more than the margin and noise. Repeatable.",
)
@_number("--margin", "margin", "A fall in SR or SPL that always passes. [default: 0.01]")
@_number("--ne-margin", "ne_margin", "A rise in NE, in metres, likewise. [default: 0.02]")
@_number("--collision-margin", "collision_margin", "A rise in collisions, too. [default: 0.01]")
@radius_option
@click.option("--junit", metavar="FILE", help="Also write the checks as JUnit XML.")
def command(
    folders: tuple[str, ...],
    baseline: tuple[str, ...],
    margin: float | None,
    ne_margin: float | None,
    collision_margin: float | None,
    success_radius: float | None,
    junit: str | None,
    **limits: float | None,
) -> None:
    """Pass or fail a run, against limits or a baseline.

    Exit codes: 0 passed, 1 a regression, 2 the data cannot decide.

    \b
    navmetrics gate results --min-sr 0.9 --max-collisions 0
    navmetrics gate results --baseline last_release --junit gate.xml
    """
    from navmetrics_ros.analysis.common_rules import about_unlike
    from navmetrics_ros.analysis.gate import GateResult, gate
    from navmetrics_ros.analysis.junit import to_junit
    from navmetrics_ros.analysis.loading import load_folders
    from navmetrics_ros.analysis.regression import Margins
    from navmetrics_ros.analysis.saving import save

    margins = _given({"share": margin, "ne_m": ne_margin, "collisions": collision_margin})
    try:
        run, before = load_folders(folders), load_folders(baseline)
        result = gate(
            run.episodes,
            limits=_given(limits),
            baseline=before.episodes if baseline else None,
            margins=Margins(**margins) if margins else None,
            success_radius=success_radius,
        )
    except NavmetricsError as error:
        # Or CI would show the last run's file, or nothing.
        if junit:
            save(junit, to_junit(GateResult.unusable(str(error))))
        raise
    unlike = about_unlike(run.episodes, run.found_in)
    result = replace(result, notes=(*run.notes, *before.notes, *unlike, *result.notes))
    click.echo(result.text())
    if junit:
        save(junit, to_junit(result))
    click.get_current_context().exit(result.exit_code)


def _given(options: dict[str, float | None]) -> dict[str, float]:
    return {name: value for name, value in options.items() if value is not None}
