"""`navmetrics suite`."""

from __future__ import annotations

import math
import os
from pathlib import Path

import click

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import ASSUMED_RADIUS_M

_METRES = click.FloatRange(0, 10_000)


@click.command(context_settings={"show_default": True})
@click.argument("map_file", metavar="MAP", type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), help="The YAML file to write."
)
@click.option("--count", type=click.IntRange(1, 10_000), default=10, help="How many routes.")
@click.option("--seed", type=int, default=0, help="The same seed gives the same file.")
@click.option("--trials", type=click.IntRange(min=1), default=1, help="How often to drive each.")
@click.option("--robot-radius", type=_METRES, default=ASSUMED_RADIUS_M, help="In metres.")
@click.option("--margin", type=_METRES, default=0.25, help="More room at each start and goal.")
@click.option("--min-length", type=_METRES, default=1.0, help="Of the shortest path, in metres.")
@click.option("--max-length", type=_METRES, help="Of the shortest path, in metres.")
@click.option("--start", type=float, nargs=2, metavar="X Y", help="Where the robot stands now.")
@click.option("--chain/--no-chain", default=True, help="Start each route where the last ended.")
@click.option("--force", is_flag=True, help="Replace files that differ.")
def command(
    map_file: Path,
    out: Path,
    count: int,
    seed: int,
    trials: int,
    robot_radius: float,
    margin: float,
    min_length: float,
    max_length: float | None,
    start: tuple[float, float] | None,
    chain: bool,
    force: bool,
) -> None:
    """Choose reachable routes on a map, and draw them beside the file."""
    from navmetrics_ros.cli.new_files import write_new
    from navmetrics_ros.maps.files import load_map
    from navmetrics_ros.trials.preview import preview_png
    from navmetrics_ros.trials.routes import Rules, choose_routes
    from navmetrics_ros.trials.suite import Suite, suite_text

    longest_m = math.inf if max_length is None else max_length
    if not min_length < longest_m or math.isnan(robot_radius + margin):
        raise NavmetricsError("Give numbers, with --min-length below --max-length.")
    picture = out.with_name(f"{out.stem}.preview.png")
    grid = load_map(map_file)
    rules = Rules(count, seed, robot_radius, margin, min_length, longest_m, chain, start or None)
    choices = choose_routes(grid, rules)
    suite = Suite(
        name=f"{map_file.stem}-{seed}",
        map_path=Path(os.path.relpath(map_file.resolve(), out.resolve().parent)),
        frame="map",
        trials=trials,
        timeout_s=None,
        routes=tuple(choice.route for choice in choices),
    )
    heading = f"{count} routes for a robot of radius {robot_radius:g} m, from seed {seed}."
    remarks = [f"{each.path.length_m:.1f} m, detour {each.detour:.2f}" for each in choices]
    write_new(out, suite_text(suite, heading=heading, remarks=remarks).encode(), force=force)
    write_new(picture, preview_png(grid, choices, title=suite.name), force=True)
    total_m = sum(choice.path.length_m for choice in choices)
    click.echo(
        f"Wrote {count} routes, {total_m:.0f} m in all, to {out}, and drew them in {picture}."
    )
