"""`navmetrics compare`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from navmetrics_ros.cli.options import CommandT
from navmetrics_ros.core.errors import NavmetricsError

_FORMATS = {".txt": "table", ".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
_SIDE_FLAGS = ("--sim", "--real")


class TwoSidedCommand(click.Command):
    """Reads `--sim a b`, which a shell glob gives, as `--sim a --sim b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        flag = ""
        for word in args:
            if word.startswith("-"):
                flag = word.partition("=")[0]
                if spread and spread[-1] in _SIDE_FLAGS:
                    raise click.UsageError(f"{spread[-1]} needs a results folder.", ctx)
            elif flag in _SIDE_FLAGS and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)


radius_option: Callable[[CommandT], CommandT] = click.option(
    "--success-radius",
    type=float,
    metavar="METRES",
    help="Rescore every episode at this radius. [default: the smallest among them]",
)
where_option: Callable[[CommandT], CommandT] = click.option(
    "--where",
    multiple=True,
    metavar="KEY=VALUE",
    help="Use only the episodes with this label or field. KEY!=VALUE leaves them out. Repeatable.",
)
measures_option: Callable[[CommandT], CommandT] = click.option(
    "--measures",
    multiple=True,
    metavar="KEY,...",
    help="Such as sr,spl,duration_s. For a metric of your own, NAME:higher or NAME:lower says "
    "which way is better. [default: the main ones]",
)


def output_options(command: CommandT) -> CommandT:
    """--format and --out, to pass on to `put_out`."""
    command = click.option(
        "--out", metavar="FILE", help="Write to this file instead of the terminal."
    )(command)
    return click.option(
        "--format",
        "style",
        type=click.Choice([*_FORMATS.values(), "latex-compact"], case_sensitive=False),
        help="[default: by the suffix of --out, else table]",
    )(command)


def put_out(found: Any, style: str | None, out: str | None) -> None:
    """Print a result, or write it to the file."""
    from navmetrics_ros.analysis.formats import render
    from navmetrics_ros.analysis.saving import save

    text = render(found, style or _FORMATS.get(Path(out or "").suffix.lower(), "table"))
    if out:
        save(out, text)
        click.echo(f"Wrote {out}", err=True)
    else:
        click.echo(text, nl=False)


def side_options(command: CommandT) -> CommandT:
    """The options that say what to compare with what."""
    options = (
        click.option("--sim", multiple=True, metavar="DIR...", help="Results from simulation."),
        click.option("--real", multiple=True, metavar="DIR...", help="Results from the robot."),
        click.option(
            "--by",
            multiple=True,
            metavar="LABEL",
            help="One group for each value of this label, such as planner. Repeatable.",
        ),
        click.option(
            "--names",
            nargs=2,
            metavar="A B",
            help="What to call the sides. [default: sim and real, or the folders' names]",
        ),
        measures_option,
        where_option,
        radius_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command(cls=TwoSidedCommand)
@click.argument("folders", nargs=-1, metavar="[DIR...]")
@side_options
@output_options
def command(
    folders: tuple[str, ...],
    sim: tuple[str, ...],
    real: tuple[str, ...],
    by: tuple[str, ...],
    names: tuple[str, str] | None,
    measures: tuple[str, ...],
    where: tuple[str, ...],
    success_radius: float | None,
    style: str | None,
    out: str | None,
) -> None:
    """Compare methods with each other, or simulation with a robot.

    Two folders, or --sim and --real, give each side's means and the gap between them. More
    folders, or --by, give one table of the groups and name the winner. Episodes are paired by
    route.

    \b
    navmetrics compare runs/* --by planner --measures sr,spl,duration_s
    navmetrics compare --sim sim/* --real robot/* --by planner --out table.tex
    navmetrics compare before after
    """
    from navmetrics_ros.analysis import runs
    from navmetrics_ros.analysis.comparison import compare
    from navmetrics_ros.analysis.loading import Loaded, read_folders
    from navmetrics_ros.analysis.ranking import rank
    from navmetrics_ros.analysis.selection import grouped
    from navmetrics_ros.analysis.simulators import compare_simulators

    options: dict[str, Any] = {"by": by, "measures": measures, "success_radius": success_radius}
    sides = runs.choose_sides(folders, sim=sim, real=real, names=names)
    found: Any
    if sides:
        a, b = loaded = [read_folders(sides.a, where), read_folders(sides.b, where)]
        kind = runs.kind_of_study(a.episodes, b.episodes, by, are_plain=bool(folders))
        if kind == "ranking":
            found = rank(grouped(Loaded.joined(loaded).episodes, by, "these folders"), **options)
        else:
            study = compare_simulators if kind == "simulators" else compare
            found = study(a.episodes, b.episodes, names=sides.names, **options)
    elif names or not folders or (len(folders) == 1 and not by):
        raise NavmetricsError(
            "There must be two sides to compare, or several groups. Give two results folders, "
            "--sim DIR... --real DIR..., or any folders with --by LABEL. --names needs two sides."
        )
    elif by:
        loaded = [read_folders(folders, where)]
        found = rank(grouped(loaded[0].episodes, by, "these folders"), **options)
    else:
        loaded = [read_folders([folder], where) for folder in folders]
        episodes = (each.episodes for each in loaded)
        found = rank(dict(zip(runs.folder_names(folders), episodes, strict=True)), **options)
    notes = (*(note for each in loaded for note in each.notes), *found.notes)
    put_out(replace(found, notes=notes), style, out)
