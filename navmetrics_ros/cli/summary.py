"""`navmetrics summary`."""

from __future__ import annotations

import json

import click

from navmetrics_ros.errors import NavmetricsError

MOST_ROWS = 50


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option("--by", metavar="LABEL", help="One summary for each value of this label.")
@click.option("--all", "everything", is_flag=True, help="Show every episode and every metric.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as in summary.json.")
def command(folders: tuple[str, ...], by: str | None, everything: bool, as_json: bool) -> None:
    """Show the episodes and the means of results folders."""
    from navmetrics_ros.results import text
    from navmetrics_ros.results.reading import load_results
    from navmetrics_ros.results.summary import summarise
    from navmetrics_ros.scoring.episode import Episode

    episodes = [episode for folder in dict.fromkeys(folders) for episode in load_results(folder)]
    title = ", ".join(folders)
    if not episodes:
        raise NavmetricsError(f"There are no episodes in {title} yet. Score a run into it first.")
    groups: dict[str, list[Episode]] = {}
    for episode in episodes:
        groups.setdefault(f"{by}={episode.labels.get(by, '')}" if by else title, []).append(episode)
    if by and list(groups) == [f"{by}="]:
        known = ", ".join(sorted({key for episode in episodes for key in episode.labels})) or "none"
        raise NavmetricsError(f"No episode has the label {by!r}. The labels are: {known}.")
    summaries = {name: summarise(group) for name, group in sorted(groups.items())}
    if as_json:
        click.echo(json.dumps(summaries if by else summaries[title], indent=2))
        return
    console = text.plain_console()
    if everything or len(episodes) <= MOST_ROWS:
        text.print_episodes(console, episodes)
    for name, summary in summaries.items():
        text.print_summary(console, summary, title=name, everything=everything)
