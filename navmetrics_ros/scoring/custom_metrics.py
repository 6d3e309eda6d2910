"""Finding the functions that the `metrics` setting names, and keeping them from doing harm."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from navmetrics_ros.core.errors import NavmetricsError

if TYPE_CHECKING:
    from navmetrics_ros.core.episode import Episode, Paths
    from navmetrics_ros.scoring.custom import Metric

TIME_LIMIT_S = 10.0

_HURRIED_LIMIT_S = 1.0
_POLL_S = 0.05


def load_metrics(names: Iterable[str]) -> dict[str, Metric]:
    """Import each `module:function`. Its values are stored under the function's name."""
    metrics = {}
    for name in dict.fromkeys(names):
        module, _, function = name.partition(":")
        if function in metrics:
            raise NavmetricsError(f"Two metrics are called {function}. Rename one.")
        try:
            metrics[function] = getattr(import_module(module), function)
        except (Exception, SystemExit) as error:  # Importing runs the user's code.
            raise NavmetricsError(
                f"Cannot load the metric {name!r}: {error!r}. Give it as module:function, with the "
                "module's folder on PYTHONPATH."
            ) from error
    return metrics


def guarded(
    metrics: Mapping[str, Metric], *, hurry: Callable[[], bool] = lambda: False
) -> dict[str, Metric]:
    """The metrics, such that one that hangs or exits raises an ordinary error instead.

    While `hurry` says so, as after Ctrl-C, they get less time.
    """
    return {name: _Guarded(metric, hurry) for name, metric in metrics.items()}


class _Guarded:
    def __init__(self, metric: Metric, hurry: Callable[[], bool]) -> None:
        self._metric, self._hurry = metric, hurry
        self._hung: threading.Thread | None = None

    def __call__(self, episode: Episode, paths: Paths) -> float | None:
        if self._hung and self._hung.is_alive():
            raise TimeoutError("it has not returned from an earlier episode")
        values: list[float | None] = []
        errors: list[BaseException] = []

        def run() -> None:
            try:
                values.append(self._metric(episode, paths))
            except BaseException as error:
                errors.append(error)

        thread, started_s = threading.Thread(target=run, daemon=True), time.monotonic()
        thread.start()
        while thread.is_alive():
            limit_s = _HURRIED_LIMIT_S if self._hurry() else TIME_LIMIT_S
            if time.monotonic() - started_s > limit_s:
                self._hung = thread
                _interrupt(thread)
                raise TimeoutError(f"it gave no answer in {limit_s:g} s")
            thread.join(_POLL_S)
        if errors:
            raise errors[0] if isinstance(errors[0], Exception) else RuntimeError(repr(errors[0]))
        return values[0]


def _interrupt(thread: threading.Thread) -> None:
    """End an endless loop, which would take the processor from everything else."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
    )
