"""Running jobs here, in other processes or on a Dask cluster, with the same results."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, Protocol

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.scene import Scene
from navmetrics_ros.pipeline.processes import ProcessPool
from navmetrics_ros.scoring.scorer import Scored

Batches = Iterator[list[Scored]]

_LOG = logging.getLogger(__name__)
_CONNECT_TIMEOUT_S = 10


class _Promise(Protocol):
    def result(self) -> Any: ...


@dataclass(frozen=True)
class Workers:
    """Somewhere to run jobs, how many to keep handed out, and how to stop them at once."""

    submit: Callable[..., _Promise]
    window: int
    abort: Callable[[], None] = lambda: None
    share: Callable[[Any], Any] = lambda value: value
    """Gives an argument that stands for a large value, which each worker then takes only once."""
    _shared: dict[str, Any] = field(default_factory=dict)

    def start(self, work: Callable[..., Batches], path: Path, *arguments: Any) -> Batches:
        """Hand out `work(path, *arguments)` now. Its answer is waited for when it is read."""
        arguments = tuple(
            self._once(each) if isinstance(each, Scene | Grid) else each for each in arguments
        )
        return _collect(self.submit(_work_elsewhere, work, path, *arguments))

    def _once(self, place: Scene | Grid) -> Any:
        if place.id not in self._shared:
            self._shared[place.id] = self.share(place)
        return self._shared[place.id]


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
            share = partial(client.scatter, broadcast=True, hash=False)
            yield Workers(client.get_executor(pure=False).submit, 4 * max(threads, 2), share=share)
    elif jobs > 1:
        with closing(ProcessPool(jobs, scratch)) as pool:
            yield Workers(pool.submit, 4 * jobs, pool.close, pool.share)
    else:
        yield None


def internal_error(path: Path, error: Exception) -> str:
    """The message for a fault of ours."""
    return f"{path} could not be scored: {error!r}. Please report this."


def _collect(future: _Promise) -> Batches:
    answer: _Answer = future.result()
    for level, message in answer.messages:
        _LOG.log(level, "%s", message)
    if answer.scored:
        yield answer.scored
    if answer.error:
        raise answer.error


def _work_elsewhere(work: Callable[..., Batches], path: Path, *arguments: Any) -> _Answer:
    """Runs on a worker, whose log is sent back with the episodes."""
    logger, log = logging.getLogger("navmetrics_ros"), BufferingHandler(capacity=10_000)
    thread = threading.get_ident()
    log.addFilter(lambda record: record.thread == thread)
    logger.addHandler(log)
    logger.setLevel(logging.INFO)
    scored: list[Scored] = []
    failure = None
    try:
        for batch in work(path, *arguments):
            scored += batch
    except NavmetricsError as error:
        failure = error
    except Exception as error:  # The episodes before it are sent all the same.
        failure = NavmetricsError(internal_error(path, error))
    finally:
        logger.removeHandler(log)
    return _Answer(scored, [(each.levelno, each.getMessage()) for each in log.buffer], failure)
