"""`navmetrics summary`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from navmetrics_ros.cli.compare import radius_option, where_option
from navmetrics_ros.core.errors import NavmetricsError

if TYPE_CHECKING:
    from navmetrics_ros.core.episode import Episode

MOST_ROWS = 50


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option(
    "--by",
    multiple=True,
    metavar="LABEL",
    help="One summary for each value of this label. Repeatable.",
)
@where_option
@click.option("--all", "everything", is_flag=True, help="Show every episode and every metric.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as in summary.json.")
@radius_option
def command(
    folders: tuple[str, ...],
    by: tuple[str, ...],
    where: tuple[str, ...],
    everything: bool,
    as_json: bool,
    success_radius: float | None,
) -> None:
    """Show the episodes and the means of results folders."""
    from navmetrics_ros.analysis.common_rules import about_unlike
    from navmetrics_ros.analysis.loading import read_folders
    from navmetrics_ros.analysis.runs import folder_names
    from navmetrics_ros.analysis.selection import group_name, grouped, value_of
    from navmetrics_ros.summary import text
    from navmetrics_ros.summary.counting import all_restated, common_radius
    from navmetrics_ros.summary.episodes import Episodes
    from navmetrics_ros.summary.totals import Summary

    loaded = read_folders(folders, where)
    radius, rescored = common_radius(loaded.episodes, success_radius)
    episodes = all_restated(loaded.episodes, radius)
    notes = [*loaded.notes, *rescored, *about_unlike(episodes, loaded.found_in)]
    title = ", ".join(folders)
    if not episodes:
        raise NavmetricsError(f"There are no episodes in {title} yet. Score a run into it first.")

    def name_of(episode: Episode) -> str:
        values = {x: "" if value_of(episode, x) is None else group_name(episode, [x]) for x in by}
        return ", ".join(f"{label}={value}" for label, value in values.items()) or title

    groups: dict[str, list[Episodes]] = {}
    for group in grouped(episodes, by, title).values():
        groups.setdefault(group[:1].map(name_of)[0], []).append(group)
    summaries = {name: Summary(Episodes.joined(parts)).to_dict() for name, parts in groups.items()}
    for summary in summaries.values():
        summary["notes"][:0] = notes
    if as_json:
        click.echo(json.dumps(summaries if by else summaries[title], indent=2))
        return
    console = text.plain_console()
    if everything or len(episodes) <= MOST_ROWS:
        names = dict(zip(map(Path, folders), folder_names(folders), strict=True))
        places = zip(loaded.found_in, loaded.numbers, strict=True)
        numbers = [f"{names[at]} {n}" if len(names) > 1 else str(n) for at, n in places]
        text.print_episodes(console, list(episodes), numbers=numbers)
    for name, summary in summaries.items():
        text.print_summary(console, summary, title=name, everything=everything)
