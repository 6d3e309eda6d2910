"""`navmetrics predict`."""

from __future__ import annotations

import math
from dataclasses import replace

import click

from navmetrics_ros.cli.compare import (
    TwoSidedCommand,
    measures_option,
    output_options,
    put_out,
    radius_option,
    where_option,
)
from navmetrics_ros.core.errors import NavmetricsError


@click.command(cls=TwoSidedCommand)
@click.option(
    "--sim", multiple=True, required=True, metavar="DIR...", help="Many routes, simulated."
)
@click.option(
    "--real", multiple=True, required=True, metavar="DIR...", help="Some of them, on the robot."
)
@measures_option
@click.option(
    "--within",
    type=float,
    metavar="X",
    help="Say how many more trials bring the interval to this much on either side, for SR or else "
    "the first measure. [default: 0.1, or a tenth of an amount]",
)
@where_option
@radius_option
@output_options
def command(
    sim: tuple[str, ...],
    real: tuple[str, ...],
    measures: tuple[str, ...],
    within: float | None,
    where: tuple[str, ...],
    success_radius: float | None,
    style: str | None,
    out: str | None,
) -> None:
    """Estimate the robot's means from a few real trials, with the help of simulation.

    It holds however wrong the simulator is, if the real routes were drawn at random from the
    simulated ones, or by `navmetrics suite --from`.

    \b
    navmetrics predict --sim sim --real robot
    """
    from navmetrics_ros.analysis.common_rules import about_unlike
    from navmetrics_ros.analysis.formats.prediction import prediction_document
    from navmetrics_ros.analysis.loading import read_folders
    from navmetrics_ros.analysis.prediction import predict

    if within is not None and not 1e-6 <= within < math.inf:
        raise NavmetricsError(f"--within is {within:g}. Give a number above 0, such as 0.05.")
    a, b = read_folders(sim, where), read_folders(real, where)
    found = predict(a.episodes, b.episodes, measures=measures, success_radius=success_radius)
    notes = (*a.notes, *b.notes, *about_unlike(b.episodes, b.found_in), *found.notes)
    put_out(prediction_document(replace(found, notes=notes), within), style, out)
