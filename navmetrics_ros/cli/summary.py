"""`navmetrics summary`."""

from __future__ import annotations

import json

import click

from navmetrics_ros.cli.compare import radius_option
from navmetrics_ros.core.errors import NavmetricsError

MOST_ROWS = 50


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option("--by", metavar="LABEL", help="One summary for each value of this label.")
@click.option("--all", "everything", is_flag=True, help="Show every episode and every metric.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as in summary.json.")
@radius_option
def command(
    folders: tuple[str, ...],
    by: str | None,
    everything: bool,
    as_json: bool,
    success_radius: float | None,
) -> None:
    """Show the episodes and the means of results folders."""
    from navmetrics_ros.analysis.common_rules import about_unlike
    from navmetrics_ros.analysis.loading import load_folders
    from navmetrics_ros.core.episode import Episode
    from navmetrics_ros.summary import text
    from navmetrics_ros.summary.counting import common_radius, restated
    from navmetrics_ros.summary.totals import Summary

    loaded = load_folders(folders)
    radius, rescored = common_radius(loaded.episodes, success_radius)
    episodes = [restated(episode, radius) for episode in loaded.episodes]
    notes = [*loaded.notes, *rescored, *about_unlike(episodes, loaded.found_in)]
    title = ", ".join(folders)
    if not episodes:
        raise NavmetricsError(f"There are no episodes in {title} yet. Score a run into it first.")
    groups: dict[str, list[Episode]] = {}
    for episode in episodes:
        groups.setdefault(f"{by}={episode.labels.get(by, '')}" if by else title, []).append(episode)
    if by and list(groups) == [f"{by}="]:
        known = ", ".join(sorted({key for episode in episodes for key in episode.labels})) or "none"
        raise NavmetricsError(f"No episode has the label {by!r}. The labels are: {known}.")
    summaries = {name: Summary(group).to_dict() for name, group in sorted(groups.items())}
    for summary in summaries.values():
        summary["notes"][:0] = notes
    if as_json:
        click.echo(json.dumps(summaries if by else summaries[title], indent=2))
        return
    console = text.plain_console()
    if everything or len(episodes) <= MOST_ROWS:
        text.print_episodes(console, episodes)
    for name, summary in summaries.items():
        text.print_summary(console, summary, title=name, everything=everything)
