"""Scoring many recordings into one folder, in order, on any number of workers."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.scene import Scene
from navmetrics_ros.pipeline.evaluate import score_recording
from navmetrics_ros.pipeline.ledger import Entry, Ledger
from navmetrics_ros.pipeline.path_labels import PathPattern
from navmetrics_ros.pipeline.processes import WorkerDiedError
from navmetrics_ros.pipeline.second_process import SecondProcess
from navmetrics_ros.pipeline.trajectory_files import TrajectoryFiles
from navmetrics_ros.pipeline.workers import Batches, Workers, internal_error
from navmetrics_ros.scoring.in_scene import prepared_as, scene_of
from navmetrics_ros.sources.bags.finding import bag_path, files_of
from navmetrics_ros.sources.trajectories.files import is_trajectory_file

_LOG = logging.getLogger(__name__)
_WORTH_A_PROCESS_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Outcome:
    """What became of one recording."""

    path: Path
    added: int = 0
    duplicates: int = 0
    skipped: bool = False
    error: str | None = None
    entry: Entry | None = None


def score_fleet(
    paths: Iterable[Path],
    settings: Settings,
    ledger: Ledger,
    *,
    pattern: PathPattern | None = None,
    pool: Workers | None = None,
    second: SecondProcess | None = None,
    files: TrajectoryFiles | None = None,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Iterator[Outcome]:
    """Score each recording that the folder lacks. A bad one is reported and the rest go on.

    Without a `pool`, a large one is read and measured in the `second` process.
    """
    pending: deque[Callable[[], Outcome]] = deque()
    for path in paths:
        try:
            own = (
                replace(settings, labels={**settings.labels, **pattern.labels(path)})
                if pattern
                else settings
            )
            if files and is_trajectory_file(path):
                entry, own, start = files.open(path, own, ledger)
            else:
                entry, own = ledger.entry(path, own)
                start = partial(_start_bag, path, own, on_progress, second)
            batches = start(None if ledger.done_as(entry) else pool)
            pending.append(partial(_store, path, entry, own, ledger, batches))
        except (NavmetricsError, OSError) as error:
            pending.append(partial(Outcome, path, error=str(error)))
        while len(pending) > (pool.window if pool else 0):
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


def _start_bag(
    path: Path,
    settings: Settings,
    on_progress: Callable[[float], None],
    second: SecondProcess | None,
    pool: Workers | None,
) -> Batches:
    if pool is None:
        run = second.run if second and _size_bytes(path) > _WORTH_A_PROCESS_BYTES else iter
        return score_recording(path, settings, on_progress=on_progress, run=run)
    scene = scene_of(settings, settings.radius_or_assumed_m) if settings.scene else None
    return pool.start(_score_bag, path.absolute(), _absolute(settings), scene)


def _size_bytes(path: Path) -> int:
    return sum(file.stat().st_size for file in files_of(bag_path(path)).files)


def _score_bag(path: Path, settings: Settings, scene: Scene | None) -> Batches:
    with prepared_as(scene, settings.radius_or_assumed_m):
        yield from score_recording(path, settings)


def _store(
    path: Path, entry: Entry, settings: Settings, ledger: Ledger, batches: Batches
) -> Outcome:
    try:
        # A copy of this recording may have been stored since it was handed out.
        if known := ledger.done_as(entry):
            if Path(known).resolve() != path.resolve():
                _LOG.info("%s is skipped: it is the same recording as %s.", path, known)
            return Outcome(path, skipped=True, entry=entry)
        kinds = ledger.store(entry, settings, batches)
        added, duplicates = kinds["new"] + kinds["restored"], kinds["duplicate"]
        return Outcome(path, added=added, duplicates=duplicates, entry=entry)
    except WorkerDiedError as error:
        return Outcome(
            path,
            error=f"{path} could not be scored: {error}. If memory ran out, use fewer --jobs. "
            "Run the command again to score what is missing.",
        )
    except NavmetricsError as error:
        return Outcome(path, error=str(error))
    except Exception as error:  # One bag must not cost the others.
        _LOG.debug("Scoring %s failed.", path, exc_info=True)
        return Outcome(path, error=internal_error(path, error))


def _absolute(settings: Settings) -> Settings:
    paths = (settings.map, settings.scene)
    grid, scene = (each and str(Path(each).expanduser().absolute()) for each in paths)
    return replace(settings, map=grid, scene=scene)
