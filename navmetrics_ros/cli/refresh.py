"""`navmetrics refresh`."""

from __future__ import annotations

import click


@click.command()
@click.argument("folder", metavar="DIR")
def command(folder: str) -> None:
    """Write episodes.csv and summary.json of a large results folder.

    A folder of ordinary size keeps both current by itself.
    """
    from navmetrics_ros.core.wording import count_of
    from navmetrics_ros.results import layout
    from navmetrics_ros.results.folder import ResultsFolder
    from navmetrics_ros.results.reading import results_folder

    results = ResultsFolder(results_folder(folder), refresh=True)
    click.echo(f"{layout.TABLE} and {layout.SUMMARY} hold {count_of(len(results), 'episode')}.")
