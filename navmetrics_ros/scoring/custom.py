"""Running a user's own metrics."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from copy import deepcopy

from navmetrics_ros.core.episode import LARGEST, Episode, Paths
from navmetrics_ros.core.flags import Flag

_LOG = logging.getLogger(__name__)

Metric = Callable[[Episode, Paths], "float | None"]


def with_custom(episode: Episode, paths: Paths, metrics: Mapping[str, Metric]) -> Episode:
    """The episode with the value of each metric. Each gets copies, which it may change."""
    values: dict[str, float | None] = dict.fromkeys(metrics)
    flags = set(episode.flags)
    for name, metric in metrics.items():
        try:
            value = metric(deepcopy(episode), deepcopy(paths))
            if value is not None and not abs(value) < LARGEST:
                raise ValueError(f"it gave {value}")
            values[name] = None if value is None else float(value)
        except Exception as error:  # A user's function must not cost the episode.
            _LOG.warning("The metric %s failed on episode %s: %r", name, episode.episode_id, error)
            flags.add(Flag.custom_metric_failed.name)
    return episode.changed(custom=values, flags=tuple(sorted(flags))) if metrics else episode
