"""Scoring many recordings into one folder, in order, on any number of workers."""

from __future__ import annotations

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path

from navmetrics_ros.bags.evaluate import score_recording
from navmetrics_ros.bags.ledger import Entry, Ledger
from navmetrics_ros.bags.path_labels import PathPattern
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.scoring.scorer import Scored
from navmetrics_ros.settings import Settings

_LOG = logging.getLogger(__name__)
_CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Outcome:
    """What became of one recording."""

    path: Path
    added: int = 0
    skipped: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Workers:
    """Somewhere to run jobs, and how many to keep handed out."""

    executor: Executor
    window: int


@dataclass(frozen=True)
class _Answer:
    scored: list[Scored]
    messages: list[tuple[int, str]]
    error: Exception | None


@contextmanager
def workers(*, jobs: int, scheduler: str | None) -> Iterator[Workers | None]:
    """A Dask cluster, a pool of processes, or for one job nothing."""
    if scheduler:
        try:
            from distributed import Client
        except ImportError as error:
            raise NavmetricsError(
                "--scheduler needs Dask. Install it: pip install '.[dask]'"
            ) from error
        try:
            client = Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NavmetricsError(
                f"No Dask scheduler answers at {scheduler}: {error}. Check the address."
            ) from error
        with client:
            threads = sum(client.nthreads().values())
            yield Workers(client.get_executor(pure=False), 4 * max(threads, 2))
    elif jobs > 1:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        pool = ProcessPoolExecutor(jobs, mp_context=get_context("spawn"))
        try:
            yield Workers(pool, 4 * jobs)
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        yield None


def score_fleet(
    paths: Iterable[Path],
    settings: Settings,
    ledger: Ledger,
    *,
    pattern: PathPattern | None = None,
    pool: Workers | None = None,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Iterator[Outcome]:
    """Score each recording that the folder lacks. A bad one is reported and the rest go on."""
    pending: deque[Callable[[], Outcome]] = deque()
    for path in paths:
        try:
            own = (
                replace(settings, labels={**settings.labels, **pattern.labels(path)})
                if pattern
                else settings
            )
            entry = ledger.entry(path, own)
            if ledger.is_done(entry):
                pending.append(partial(Outcome, path, skipped=True))
            else:
                batches = (
                    _collect(
                        pool.executor.submit(_score_elsewhere, path.absolute(), _absolute(own))
                    )
                    if pool
                    else score_recording(path, own, on_progress=on_progress)
                )
                pending.append(partial(_store, path, entry, own, ledger, batches))
        except (NavmetricsError, OSError) as error:
            pending.append(partial(Outcome, path, error=str(error)))
        while len(pending) > (pool.window if pool else 0):
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


def _store(
    path: Path, entry: Entry, settings: Settings, ledger: Ledger, batches: Iterator[list[Scored]]
) -> Outcome:
    try:
        # A copy of this recording may have been stored since it was handed out.
        if ledger.is_done(entry):
            return Outcome(path, skipped=True)
        return Outcome(path, added=ledger.store(entry, settings, batches))
    except NavmetricsError as error:
        return Outcome(path, error=str(error))
    except Exception as error:  # One bag must not cost the others.
        _LOG.debug("Scoring %s failed.", path, exc_info=True)
        return Outcome(path, error=f"{path} could not be scored: {error!r}. Please report this.")


def _absolute(settings: Settings) -> Settings:
    return replace(settings, map=str(Path(settings.map).absolute())) if settings.map else settings


def _collect(future: Future[_Answer]) -> Iterator[list[Scored]]:
    answer = future.result()
    for level, message in answer.messages:
        _LOG.log(level, "%s", message)
    if answer.scored:
        yield answer.scored
    if answer.error:
        raise answer.error


def _score_elsewhere(path: Path, settings: Settings) -> _Answer:
    """Runs on a worker, whose log is sent back with the episodes."""
    logger, log = logging.getLogger("navmetrics_ros"), BufferingHandler(capacity=10_000)
    thread = threading.get_ident()
    log.addFilter(lambda record: record.thread == thread)
    logger.addHandler(log)
    logger.setLevel(logging.INFO)
    scored: list[Scored] = []
    failure = None
    try:
        for batch in score_recording(path, settings):
            scored += batch
    except NavmetricsError as error:
        failure = error
    finally:
        logger.removeHandler(log)
    return _Answer(scored, [(each.levelno, each.getMessage()) for each in log.buffer], failure)
