"""Scoring many recordings into one folder, in order, on any number of workers."""

from __future__ import annotations

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, Protocol

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.pipeline.evaluate import score_recording
from navmetrics_ros.pipeline.ledger import Entry, Ledger
from navmetrics_ros.pipeline.path_labels import PathPattern
from navmetrics_ros.pipeline.processes import ProcessPool, WorkerDiedError
from navmetrics_ros.scoring.scorer import Scored

_LOG = logging.getLogger(__name__)
_CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Outcome:
    """What became of one recording."""

    path: Path
    added: int = 0
    duplicates: int = 0
    skipped: bool = False
    error: str | None = None
    entry: Entry | None = None


class _Promise(Protocol):
    def result(self) -> Any: ...


@dataclass(frozen=True)
class Workers:
    """Somewhere to run jobs, how many to keep handed out, and how to stop them at once."""

    submit: Callable[..., _Promise]
    window: int
    abort: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class _Answer:
    scored: list[Scored]
    messages: list[tuple[int, str]]
    error: Exception | None


@contextmanager
def workers(*, jobs: int, scheduler: str | None, scratch: str) -> Iterator[Workers | None]:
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
            yield Workers(client.get_executor(pure=False).submit, 4 * max(threads, 2))
    elif jobs > 1:
        with closing(ProcessPool(jobs, scratch)) as pool:
            yield Workers(pool.submit, 4 * jobs, pool.close)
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
            entry, own = ledger.entry(path, own)
            if ledger.done_as(entry):
                pending.append(
                    partial(_store, path, entry, own, ledger, score_recording(path, own))
                )
            else:
                batches = (
                    _collect(pool.submit(_score_elsewhere, path.absolute(), _absolute(own)))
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
        if known := ledger.done_as(entry):
            if Path(known).resolve() != path.resolve():
                _LOG.info("%s is skipped: it is the same recording as %s.", path, known)
            return Outcome(path, skipped=True, entry=entry)
        kinds = Counter(each.kind for each in ledger.store(entry, settings, batches))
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
        return Outcome(path, error=_internal_error(path, error))


def _internal_error(path: Path, error: Exception) -> str:
    return f"{path} could not be scored: {error!r}. Please report this."


def _absolute(settings: Settings) -> Settings:
    return replace(settings, map=str(Path(settings.map).absolute())) if settings.map else settings


def _collect(future: _Promise) -> Iterator[list[Scored]]:
    answer: _Answer = future.result()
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
    except Exception as error:  # The episodes before it are sent all the same.
        failure = NavmetricsError(_internal_error(path, error))
    finally:
        logger.removeHandler(log)
    return _Answer(scored, [(each.levelno, each.getMessage()) for each in log.buffer], failure)
