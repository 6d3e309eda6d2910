"""`navmetrics decide`."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, replace

import click

from navmetrics_ros.cli.compare import radius_option, where_option
from navmetrics_ros.cli.options import CommandT
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.wording import listed

measure_option: Callable[[CommandT], CommandT] = click.option(
    "--measure",
    default="sr",
    show_default=True,
    metavar="KEY",
    help="What decides. For a metric of your own, NAME:higher or NAME:lower.",
)


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="A B")
@click.option(
    "--budget",
    type=int,
    required=True,
    metavar="N",
    help="The most pairs of trials that you would drive. Fix it before the first.",
)
@measure_option
@click.option(
    "--by", metavar="LABEL", help="Tell the two methods apart by this label, not by folder."
)
@where_option
@radius_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    folders: tuple[str, ...],
    budget: int,
    measure: str,
    by: str | None,
    where: tuple[str, ...],
    success_radius: float | None,
    as_json: bool,
) -> None:
    """Say which of two methods is better, as soon as that is certain.

    Ask after every pair of trials if you like: a false winner has at most a 5% chance over the
    whole budget. Exit codes: 0 there is a winner or the budget is spent, 2 drive on.

    \b
    navmetrics decide navfn smac --budget 100
    navmetrics decide robot --by planner --budget 100 --measure spl
    """
    from navmetrics_ros.analysis.decision import decide
    from navmetrics_ros.analysis.loading import read_folders
    from navmetrics_ros.analysis.runs import choose_sides
    from navmetrics_ros.analysis.selection import grouped

    if by:
        loaded = [read_folders(folders, where)]
        methods = grouped(loaded[0].episodes, [by], listed(folders))
    elif sides := choose_sides(folders):
        loaded = [read_folders(each, where) for each in (sides.a, sides.b)]
        methods = {name: each.episodes for name, each in zip(sides.names, loaded, strict=True)}
    else:
        raise NavmetricsError("Give two results folders, or any number with --by LABEL.")
    if len(methods) != 2:
        raise NavmetricsError(
            f"There must be two values of {by}, and there are {len(methods)}: {listed(methods)}. "
            f"Choose two with --where {by}=A --where {by}=B."
        )
    (name_a, a), (name_b, b) = methods.items()
    found = decide(
        a, b, measure=measure, budget=budget, names=(name_a, name_b), success_radius=success_radius
    )
    found = replace(found, notes=(*(note for each in loaded for note in each.notes), *found.notes))
    click.echo(json.dumps(asdict(found), indent=2) if as_json else found.text())
    click.get_current_context().exit(0 if found.finished else 2)
