"""Keeping an episode although scoring it fails."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.custom import Metric
from navmetrics_ros.scoring.measuring.scan_check import checked
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import PlannerAnswer
from navmetrics_ros.scoring.scorer import Scored, rules_of, score

_LOG = logging.getLogger(__name__)


def score_or_keep(
    trip: Trip,
    settings: Settings,
    *,
    answer: Callable[[], PlannerAnswer | None],
    metrics: Mapping[str, Metric],
) -> Scored:
    """As `score`, but whatever happens the result can be stored."""
    try:
        scored = score(trip, settings, answer=answer(), metrics=metrics)
        json.dumps(scored.episode.to_dict(), allow_nan=False)
        paths = scored.paths
        if not all(
            np.isfinite(each).all() for each in (paths.driven, paths.reference, paths.first_plan)
        ):
            raise ValueError("a path is not finite")
    except Exception as error:  # No fault of ours may cost an episode.
        _LOG.error(
            "Episode %s could not be scored: %r. What was measured is kept. Please report this.",
            trip.episode.episode_id,
            error,
        )
        with suppress(Exception):
            trip = replace(checked(trip), scans=None)
        return unscored(trip, settings)
    return scored


def unscored(trip: Trip, settings: Settings) -> Scored:
    """The trip's measurements and what follows from them alone, flagged `scoring_failed`."""
    fields = {name: value for name, value in vars(trip.episode).items() if _is_storable(value)}
    rules = rules_of(settings)
    unchecked = [Flag.scan_undecided.name] if trip.scans else []
    rules["flags"] = tuple(sorted({*trip.episode.flags, *unchecked, Flag.scoring_failed.name}))
    try:
        episode = rescore(Episode(**fields | rules))
    except Exception:  # The fault lies in the scores themselves, so none is given.
        episode = Episode(**fields | rules)
    driven, plan = (
        each if np.isfinite(each).all() else each[:0] for each in (trip.driven, trip.first_plan)
    )
    paths = Paths(driven, np.empty((0, 2)), plan, trip.breaks if len(driven) else ())
    if len(driven) and trip.heights_m is not None and np.isfinite(trip.heights_m).all():
        paths = replace(paths, heights_m=trip.heights_m)
    return Scored(episode.changed(map_id=trip.grid.id if trip.grid else None), paths, trip.grid)


def _is_storable(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True
