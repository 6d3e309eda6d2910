"""`navmetrics eval`."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from navmetrics_ros.cli.interrupts import stopping_at_once
from navmetrics_ros.cli.options import setting_options, settings_from
from navmetrics_ros.cli.summary import MOST_ROWS
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.memory import reuse_blocks

if TYPE_CHECKING:
    from navmetrics_ros.pipeline.ledger import Ledger
    from navmetrics_ros.pipeline.many_bags import Outcome
    from navmetrics_ros.results.rescoring import Revision

_REDRAW_S = 0.1


@click.command()
@click.argument("bags", nargs=-1, required=True, metavar="PATH...", type=click.Path(path_type=Path))
@setting_options()
@click.option(
    "--episodes",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The goals of trajectory files: Habitat's or VLN-CE's episodes, or a CSV of goals.",
)
@click.option(
    "--reference",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Their reference paths: a trajectory file, or VLN-CE's ground truth.",
)
@click.option(
    "--path-labels",
    metavar="PATTERN",
    help="Labels from the end of each bag's path, such as '{planner}/{route}_{trial}'.",
)
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    help="Processes to score with. By default, bags go one at a time, and a large one takes two.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster.")
@click.option(
    "--rescore",
    is_flag=True,
    help="Score bags that the folder holds again. Annotations and the earlier record are kept.",
)
def command(rescore: bool, **options: Any) -> None:
    """Score recordings and trajectory files into a results folder.

    Each PATH is a bag, a trajectory file (TUM, CSV or VLN-CE's predictions), or a folder tree of
    either. Those that the folder holds already are skipped.
    """
    advice = "start again" if rescore else "go on"
    with (
        stopping_at_once(f"Stopped. Run the same command to {advice}.") as cleanups,
        _scratch_folder(cleanups) as scratch,
    ):
        _evaluate(cleanups, scratch, rescore=rescore, **options)


def _evaluate(
    cleanups: list[Callable[[], object]],
    scratch: str,
    *,
    bags: tuple[Path, ...],
    episodes: Path | None,
    reference: Path | None,
    path_labels: str | None,
    jobs: int | None,
    scheduler: str | None,
    rescore: bool,
    **options: Any,
) -> None:
    settings = settings_from(options, bags=bags)
    if not settings.out:
        raise NavmetricsError("Say where the results should go, with --out DIR.")

    from navmetrics_ros.pipeline import many_bags as fleet
    from navmetrics_ros.pipeline.ledger import Ledger
    from navmetrics_ros.pipeline.path_labels import PathPattern
    from navmetrics_ros.pipeline.second_process import SecondProcess, can_fork
    from navmetrics_ros.pipeline.trajectory_files import TrajectoryFiles, find_inputs
    from navmetrics_ros.pipeline.workers import workers
    from navmetrics_ros.scoring.custom_metrics import load_metrics
    from navmetrics_ros.scoring.in_scene import scene_of
    from navmetrics_ros.sources.trajectories.files import is_trajectory_file

    reuse_blocks()
    load_metrics(settings.metrics)
    pattern = PathPattern(path_labels) if path_labels else None
    paths = find_inputs(bags, apart_from=(episodes, reference))
    has_bags = not all(map(is_trajectory_file, paths))
    if has_bags and (episodes or reference):
        raise NavmetricsError(
            "--episodes and --reference are for trajectory files. Score bags apart."
        )
    if has_bags and settings.scene:
        scene_of(settings, settings.radius_or_assumed_m)
    files = (
        TrajectoryFiles(settings, episodes, reference)
        if any(map(is_trajectory_file, paths))
        else None
    )
    second = SecondProcess() if jobs != 1 and can_fork() else None
    cleanups += [second.close] if second else []
    jobs = (jobs or 1) if files else min(jobs or 1, len(paths))
    ledger = Ledger(settings, rescore=rescore)
    outcomes: list[Outcome] = []
    with closing(ledger.folder):
        with (
            workers(jobs=jobs, scheduler=scheduler, scratch=scratch) as pool,
            _progress_bar(len(paths)) as show,
        ):
            cleanups += [pool.abort] if pool else []
            for outcome in fleet.score_fleet(
                paths,
                settings,
                ledger,
                pattern=pattern,
                pool=pool,
                second=second,
                files=files,
                on_progress=lambda fraction: show(len(outcomes) + fraction),
            ):
                outcomes.append(outcome)
                show(len(outcomes))
                if outcome.error and len(paths) > 1:
                    print(f"Not scored: {outcome.error}", file=sys.stderr)
        if files and not any(outcome.error for outcome in outcomes):
            files.report_unmatched()
        _conclude(outcomes, ledger, "bags" if has_bags else "files")


def _conclude(outcomes: list[Outcome], ledger: Ledger, inputs: str) -> None:
    from navmetrics_ros.core.wording import count_of
    from navmetrics_ros.results.reading import load_results
    from navmetrics_ros.summary import text

    revision, folder = ledger.finish(), ledger.folder
    failed = [outcome for outcome in outcomes if outcome.error]
    if len(failed) < len(outcomes):
        console = text.plain_console()
        if len(folder) <= MOST_ROWS:
            text.print_episodes(console, load_results(folder.path))
        if not folder.is_large:
            text.print_summary(console, folder.summary(), title=str(folder.path))
        click.echo(_tally(outcomes, revision, inputs.capitalize()))
    if failed:
        raise NavmetricsError(
            failed[0].error
            if len(outcomes) == 1
            else f"{len(failed)} of {len(outcomes)} {inputs} could not be scored; see above."
        )
    if count := sum(ledger.failures(each.entry) for each in outcomes if each.entry):
        raise NavmetricsError(
            f"An internal error struck {count_of(count, 'episode')}, stored with the flag "
            "scoring_failed. Please report it; --rescore tries again."
        )


def _tally(outcomes: list[Outcome], revision: Revision | None, inputs: str) -> str:
    kinds = [each.kind for each in revision.stored] if revision else []
    again = kinds.count("again") + kinds.count("duplicate")
    added = sum(each.added for each in outcomes) + len(kinds) - again
    scored = sum(not (each.error or each.skipped) for each in outcomes)
    others = {
        f"{inputs} scored already": sum(each.skipped for each in outcomes),
        "Duplicate episodes skipped": sum(each.duplicates for each in outcomes),
        "Episodes scored again": again,
        "Episodes withdrawn": revision and len(revision.withdrawn),
        "The earlier record": revision and revision.earlier,
    }
    rest = "".join(f" {name}: {value}." for name, value in others.items() if value)
    return f"New episodes: {added}. {inputs} scored: {scored}.{rest}"


@contextmanager
def _scratch_folder(cleanups: list[Callable[[], object]]) -> Iterator[str]:
    """One home for all temporary files, such as unpacked bags, so that none is left behind."""
    import shutil
    import tempfile

    before = tempfile.tempdir
    with tempfile.TemporaryDirectory(prefix="navmetrics-", ignore_cleanup_errors=True) as scratch:
        cleanups.append(lambda: shutil.rmtree(scratch))
        tempfile.tempdir = scratch
        try:
            yield scratch
        finally:
            tempfile.tempdir = before


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # It has no thread of its own, since this process may fork.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        task, drawn_s = progress.add_task("Scoring", total=total), 0.0

        def show(done: float) -> None:
            nonlocal drawn_s
            if time.monotonic() > drawn_s + _REDRAW_S:
                progress.update(task, completed=done, refresh=True)
                drawn_s = time.monotonic()

        yield show
