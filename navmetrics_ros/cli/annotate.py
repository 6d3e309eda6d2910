"""`navmetrics annotate`."""

from __future__ import annotations

from pathlib import Path

import click

from navmetrics_ros.core.errors import NavmetricsError


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("episode", required=False)
@click.option("--ne", metavar="METRES", help="NE as measured by tape.")
@click.option("--collisions", type=click.IntRange(min=0), help="Collisions as seen by eye.")
@click.option("--note", help="A remark to keep with the episode.")
@click.option("--exclude", metavar="REASON", help="Leave the episode out of every figure.")
@click.option("--include", is_flag=True, help="Lift an exclusion.")
@click.option(
    "--csv",
    "table",
    type=click.Path(path_type=Path),
    help="Many at once: columns episode, and any of ne_m, collisions, note and exclude.",
)
def command(
    folder: str,
    episode: str | None,
    ne: str | None,
    collisions: int | None,
    note: str | None,
    exclude: str | None,
    include: bool,
    table: Path | None,
) -> None:
    """Add what a person measured or saw; the original record is kept.

    EPISODE is an episode_id, a number as `navmetrics summary` shows it, or `last`.
    """
    from navmetrics_ros.results import annotation_table
    from navmetrics_ros.results.annotations import Annotation
    from navmetrics_ros.results.cells import parse_distance_m
    from navmetrics_ros.results.folder import ResultsFolder
    from navmetrics_ros.results.index import locked
    from navmetrics_ros.results.reading import results_folder
    from navmetrics_ros.summary import text

    says_something = include or any(each is not None for each in (ne, collisions, note, exclude))
    if not (episode and says_something and not table) and not (
        table and not episode and not says_something
    ):
        raise NavmetricsError(
            "Give EPISODE with --ne, --collisions, --note, --exclude or --include; or --csv."
        )
    if exclude is not None and (include or not exclude.strip()):
        raise NavmetricsError("Give --exclude with a reason, or --include, and not both.")
    path = results_folder(folder)
    with locked(path) as index:
        for fault in index.faults().values():
            raise NavmetricsError(fault)
        if table:
            annotations = annotation_table.read_annotations(table, index)
        else:
            annotations = [
                Annotation(
                    annotation_table.find_episode(episode or "", index),
                    ne_m=None if ne is None else parse_distance_m(ne),
                    collisions=collisions,
                    note=note,
                    excluded="" if include else exclude,
                )
            ]
    if not annotations:
        raise NavmetricsError(
            f"{table} annotates nothing. Fill in ne_m, collisions, note or exclude."
        )
    results = ResultsFolder(path)
    results.annotate(annotations)
    with locked(path) as index:
        names = (each.episode_id for each in annotations)
        changed = {index.number_of(name): index.states(name)[-1] for name in names}
    for number, each in sorted(changed.items()):
        remark = f" Note: {each.note}" if each.note else ""
        click.echo(f"Episode {number}: {text.episode_line(each)}{remark}")
    if not results.is_large:
        text.print_summary(text.plain_console(), results.summary(), title=folder)
