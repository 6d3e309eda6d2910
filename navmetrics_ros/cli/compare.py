"""`navmetrics compare`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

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
        radius_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command(cls=TwoSidedCommand)
@click.argument("folders", nargs=-1, metavar="[A B]")
@side_options
@click.option(
    "--format",
    "style",
    type=click.Choice(list(_FORMATS.values()), case_sensitive=False),
    help="[default: by the suffix of --out, else table]",
)
@click.option("--out", metavar="FILE", help="Write to this file instead of the terminal.")
def command(
    folders: tuple[str, ...],
    sim: tuple[str, ...],
    real: tuple[str, ...],
    by: tuple[str, ...],
    names: tuple[str, str] | None,
    success_radius: float | None,
    style: str | None,
    out: str | None,
) -> None:
    """Compare simulation with a robot, or run A with run B.

    Gives NE, SR, SPL, IR and collisions on each side, and the gap between the sides, each with a
    95% interval. Episodes are paired by route.

    \b
    navmetrics compare --sim sim/* --real robot/* --by planner --out table.tex
    navmetrics compare before after
    """
    from navmetrics_ros.analysis.comparison import compare
    from navmetrics_ros.analysis.formats import render
    from navmetrics_ros.analysis.loading import load_folders
    from navmetrics_ros.analysis.runs import choose_sides
    from navmetrics_ros.analysis.saving import save

    sides = choose_sides(folders, sim=sim, real=real, names=names)
    if sides is None:
        raise NavmetricsError(
            "There must be two sides to compare. Give two results folders, as in `navmetrics "
            "compare A B`, or --sim DIR... --real DIR..."
        )
    a, b = load_folders(sides.a), load_folders(sides.b)
    found = compare(a.episodes, b.episodes, by=by, names=sides.names, success_radius=success_radius)
    found = replace(found, notes=(*a.notes, *b.notes, *found.notes))
    text = render(found, style or _FORMATS.get(Path(out or "").suffix.lower(), "table"))
    if out:
        save(out, text)
        click.echo(f"Wrote {out}", err=True)
    else:
        click.echo(text, nl=False)
