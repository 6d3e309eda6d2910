"""`navmetrics clip`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

import click

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.wording import count_of


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("episode")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="FILE.mcap")
@click.option(
    "--bag",
    type=click.Path(path_type=Path),
    help="The recording, if it has moved, or is a live run's and not in DIR/recordings.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(folder: str, episode: str, out: Path, bag: Path | None, force: bool) -> None:
    """Cut one episode out of its recording, with the latched topics that a viewer needs.

    EPISODE is an episode_id, a number as `navmetrics summary` shows it, or `last`.
    """
    from navmetrics_ros.pipeline.clip import clip
    from navmetrics_ros.results.annotation_table import find_episode
    from navmetrics_ros.results.index import Index
    from navmetrics_ros.results.reading import results_folder

    if out.suffix != ".mcap":
        raise NavmetricsError(f"A clip is an MCAP file, so end --out in .mcap: {out}")
    if out.exists() and not force:
        raise NavmetricsError(f"{out} exists already. Choose another name, or give --force.")
    with closing(Index(results_folder(folder))) as index:
        count = clip(index, index[find_episode(episode, index)], out, bag=bag)
    click.echo(f"Wrote {count_of(count, 'message')} to {out}.")
