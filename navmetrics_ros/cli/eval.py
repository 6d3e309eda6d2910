"""`navmetrics eval`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from navmetrics_ros.cli.options import setting_options, settings_from
from navmetrics_ros.cli.summary import MOST_ROWS
from navmetrics_ros.errors import NavmetricsError

if TYPE_CHECKING:
    from navmetrics_ros.bags.fleet import Outcome
    from navmetrics_ros.results.folder import ResultsFolder


@click.command()
@click.argument("bags", nargs=-1, required=True, metavar="BAG...", type=click.Path(path_type=Path))
@setting_options()
@click.option(
    "--path-labels",
    metavar="PATTERN",
    help="Labels from the end of each bag's path, such as '{planner}/{route}_{trial}'.",
)
@click.option("--jobs", "-j", type=click.IntRange(min=1), default=1, help="Bags to score at once.")
@click.option("--scheduler", metavar="ADDRESS", help="Score the bags on this Dask cluster.")
def command(
    bags: tuple[Path, ...],
    path_labels: str | None,
    jobs: int,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Score recordings into a results folder.

    Each BAG is a bag or a folder tree of bags. Bags that the folder holds already are skipped.
    """
    settings = settings_from(options, bags=bags)
    if not settings.out:
        raise NavmetricsError("Say where the results should go, with --out DIR.")

    from navmetrics_ros.bags import fleet
    from navmetrics_ros.bags.finding import find_recordings
    from navmetrics_ros.bags.ledger import Ledger
    from navmetrics_ros.bags.path_labels import PathPattern
    from navmetrics_ros.custom_metrics import load_metrics

    load_metrics(settings.metrics)
    pattern = PathPattern(path_labels) if path_labels else None
    paths, ledger = find_recordings(bags), Ledger(settings)
    outcomes: list[Outcome] = []
    with (
        fleet.workers(jobs=min(jobs, len(paths)), scheduler=scheduler) as pool,
        _progress_bar(len(paths)) as show,
    ):
        for outcome in fleet.score_fleet(
            paths,
            settings,
            ledger,
            pattern=pattern,
            pool=pool,
            on_progress=lambda fraction: show(len(outcomes) + fraction),
        ):
            outcomes.append(outcome)
            show(len(outcomes))
            if outcome.error and len(paths) > 1:
                print(f"Not scored: {outcome.error}", file=sys.stderr)
    _conclude(outcomes, ledger.folder)


def _conclude(outcomes: list[Outcome], folder: ResultsFolder) -> None:
    from navmetrics_ros.results import text
    from navmetrics_ros.results.reading import load_results

    failed = [outcome for outcome in outcomes if outcome.error]
    if len(failed) < len(outcomes):
        console = text.plain_console()
        if len(folder) <= MOST_ROWS:
            text.print_episodes(console, load_results(folder.path))
        text.print_summary(console, folder.summary(), title=str(folder.path))
        added, skipped = (
            sum(each.added for each in outcomes),
            sum(each.skipped for each in outcomes),
        )
        scored = len(outcomes) - len(failed) - skipped
        already = f" Bags scored already: {skipped}." if skipped else ""
        click.echo(f"New episodes: {added}. Bags scored: {scored}.{already}")
    if failed:
        raise NavmetricsError(
            failed[0].error
            if len(outcomes) == 1
            else f"{len(failed)} of {len(outcomes)} bags could not be scored; see above."
        )


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Scoring", total=total)
        yield lambda done: progress.update(task, completed=done)
