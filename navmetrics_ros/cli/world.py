"""`navmetrics world`."""

from __future__ import annotations

from pathlib import Path

import click


@click.command()
@click.argument("map_file", metavar="MAP", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="Default: MAP's name with .sdf, here.")
@click.option(
    "--wall-height",
    type=click.FloatRange(0.01, 100),
    default=1.0,
    show_default=True,
    help="In metres.",
)
@click.option("--force", is_flag=True, help="Replace a file that differs.")
def command(map_file: Path, out: Path | None, wall_height: float, force: bool) -> None:
    """Make a Gazebo world with a map's walls, in the map's frame."""
    from navmetrics_ros.cli.new_files import write_new
    from navmetrics_ros.maps.files import load_map
    from navmetrics_ros.trials.world import world_sdf

    out = out or Path(f"{map_file.stem}.sdf")
    text = world_sdf(load_map(map_file), name=map_file.stem, wall_height_m=wall_height)
    write_new(out, text.encode(), force=force)
    click.echo(f"Wrote {out}, with {text.count('<box>') // 2} boxes for walls.")
