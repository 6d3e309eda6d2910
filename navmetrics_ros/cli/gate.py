"""`navmetrics gate`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import click

from navmetrics_ros.cli.compare import measures_option, radius_option, where_option
from navmetrics_ros.cli.options import CommandT
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import TABLE


def _number(
    flag: str, name: str, meaning: str, *, hidden: bool = False
) -> Callable[[CommandT], CommandT]:
    return click.option(flag, name, type=float, metavar="X", help=meaning, hidden=hidden)


def _limit_options(command: CommandT) -> CommandT:
    """--min-sr, --max-ne and so on: the measure's key without its unit."""
    for measure in reversed(TABLE):
        name = measure.key.removesuffix(f"_{measure.unit}").replace("_", "-")
        flag, limit = ("min", "least") if measure.sign > 0 else ("max", "greatest")
        meaning = f"The {limit} mean of {measure.title}{', from 0 to 1' * measure.share}."
        command = _number(f"--{flag}-{name}", measure.key, meaning, hidden=not measure.main)(
            command
        )
    return command


def _keyed(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float]:
    """Each KEY=X. A margin may be X alone."""
    found = {}
    for text in texts:
        key, _, value = text.rpartition("=")
        if not key and option.name != "margin":
            raise click.BadParameter(f"{text!r} is not KEY=X, such as duration_s=40")
        found[key.strip() or "share"] = click.FLOAT(value, option, context) or 0.0
    return found


def _by_key(flag: str, name: str, meaning: str) -> Callable[[CommandT], CommandT]:
    metavar = "[KEY=]X" if name == "margin" else "KEY=X"
    return click.option(flag, name, multiple=True, callback=_keyed, metavar=metavar, help=meaning)


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@_limit_options
@_by_key("--min", "least", "The least mean of any measure, or of a metric of your own. Repeatable.")
@_by_key("--max", "most", "The greatest mean, likewise.")
@click.option(
    "--baseline",
    multiple=True,
    metavar="DIR",
    help="Fail if the run is worse than this one by more than the margin and noise. Repeatable.",
)
@measures_option
@_by_key(
    "--margin",
    "margin",
    "A loss that always passes: in SR and SPL, or in KEY. Repeatable. [default: 0.01]",
)
@_number("--ne-margin", "ne_margin", "A rise in NE, in metres, likewise. [default: 0.02]")
@_number("--collision-margin", "collision_margin", "A rise in collisions, too. [default: 0.01]")
@where_option
@radius_option
@click.option("--junit", metavar="FILE", help="Also write the checks as JUnit XML.")
def command(
    folders: tuple[str, ...],
    baseline: tuple[str, ...],
    least: dict[str, float],
    most: dict[str, float],
    measures: tuple[str, ...],
    where: tuple[str, ...],
    margin: dict[str, float],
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
    from navmetrics_ros.analysis.loading import read_folders
    from navmetrics_ros.analysis.regression import Margins
    from navmetrics_ros.analysis.saving import save

    margins = margin | _given({"ne_m": ne_margin, "collisions": collision_margin})
    keyed = {
        f"{key}:{way}": x
        for way, given in (("higher", least), ("lower", most))
        for key, x in given.items()
    }
    try:
        run, before = read_folders(folders, where), read_folders(baseline, where)
        result = gate(
            run.episodes,
            limits=_given(limits) | keyed,
            baseline=before.episodes if baseline else None,
            margins=Margins(**margins) if margins else None,
            measures=measures,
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
