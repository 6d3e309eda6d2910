"""Finding the functions that the `metrics` setting names."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from navmetrics_ros.errors import NavmetricsError

if TYPE_CHECKING:
    from navmetrics_ros.scoring.custom import Metric


def load_metrics(names: Iterable[str]) -> dict[str, Metric]:
    """Import each `module:function`. Its values are stored under the function's name."""
    metrics = {}
    for name in names:
        module, _, function = name.partition(":")
        try:
            metrics[function] = getattr(import_module(module), function)
        except Exception as error:  # Importing runs the user's code, which may raise anything.
            raise NavmetricsError(
                f"Cannot load the metric {name!r}: {error}. Give it as module:function, with the "
                "module's folder on PYTHONPATH."
            ) from error
    return metrics
