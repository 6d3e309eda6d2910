"""`navmetrics suite`."""

from __future__ import annotations

import math
import os
from pathlib import Path

import click
from click.core import ParameterSource

from navmetrics_ros.cli.compare import where_option
from navmetrics_ros.cli.new_files import write_new
from navmetrics_ros.cli.options import flag_of
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import ASSUMED_RADIUS_M
from navmetrics_ros.core.wording import listed

_METRES = click.FloatRange(0, 10_000)
_FOR_NEW_ROUTES = "robot_radius", "margin", "min_length", "max_length", "start", "chain"


@click.command(context_settings={"show_default": True})
@click.argument("map_file", metavar="[MAP]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--from",
    "sim",
    multiple=True,
    metavar="SIM_DIR",
    help="Choose among these simulated routes, from easy to hard, for `navmetrics predict`.",
)
@where_option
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
    map_file: Path | None,
    sim: tuple[str, ...],
    where: tuple[str, ...],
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
    """Choose reachable routes on a map, and draw them beside the file.

    With --from, choose the simulated routes that are worth driving on the robot.
    """
    if sim:
        _from_simulation(sim, where, map_file, out, count, seed, trials, force=force)
        return
    if map_file is None or where:
        raise NavmetricsError("Give a MAP, or --from SIM_DIR. --where needs --from.")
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
        map_path=_seen_from(out, map_file),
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


def _from_simulation(
    sim: tuple[str, ...],
    where: tuple[str, ...],
    map_file: Path | None,
    out: Path,
    count: int,
    seed: int,
    trials: int,
    *,
    force: bool,
) -> None:
    from navmetrics_ros.analysis.loading import read_folders
    from navmetrics_ros.analysis.runs import counted, folder_names
    from navmetrics_ros.core.episode import Episode
    from navmetrics_ros.trials.sampling import sample_routes
    from navmetrics_ros.trials.suite import Suite, suite_text

    for name in _FOR_NEW_ROUTES:
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            raise NavmetricsError(f"--from keeps the simulated routes. Leave out {flag_of(name)}.")
    episodes = counted(read_folders(sim, where).episodes, listed(sim))
    if len(maps := {each.map_id for each in episodes if each.map_id}) > 1:
        raise NavmetricsError(
            f"The simulation has {len(maps)} maps ({listed(sorted(maps))}), and a suite is for "
            "one. Choose it with --where map_id=ID."
        )
    routes, rates = zip(*sample_routes(episodes, count, seed), strict=True)
    timeout_s = min(each.timeout for each in episodes)
    suite = Suite(
        name=f"from-{folder_names(sim)[0]}-{seed}",
        map_path=map_file and _seen_from(out, map_file),
        frame="map",
        trials=trials,
        timeout_s=None if timeout_s == Episode.timeout else timeout_s,
        routes=tuple(routes),
    )
    heading = f"{count} of the simulated routes, from easy to hard and shuffled, from seed {seed}."
    remarks = [f"simulated SR {rate:.2f}" for rate in rates]
    write_new(out, suite_text(suite, heading=heading, remarks=remarks).encode(), force=force)
    click.echo(f"Wrote {count} routes, with a simulated SR of {sum(rates) / count:.2f}, to {out}.")


def _seen_from(out: Path, map_file: Path) -> Path:
    if not map_file.is_file():
        raise NavmetricsError(f"There is no map {map_file}. For more folders, repeat --from.")
    return Path(os.path.relpath(map_file.resolve(), out.resolve().parent))
