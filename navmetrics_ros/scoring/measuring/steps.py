"""Measuring an agent's trajectory. Every step is travel: none is a jump, and none is noise."""

from __future__ import annotations

import logging
import math
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import WALL_TIME_S, EndReason, Episode, episode_id
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.scene import TO_PLAN
from navmetrics_ros.scoring.measuring import approach
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.runs import Run, digest
from navmetrics_ros.scoring.tracking import polylines

_LOG = logging.getLogger(__name__)


def in_plan(points: Floats, up: str) -> Floats:
    """x and y as seen from above and, if three columns were given, the height."""
    to_plan = TO_PLAN[up]
    if points.shape[1] == 2:
        to_plan = np.delete(to_plan, "xyz".index(up[-1]), axis=0)[:, :2]
    return np.asarray(points @ to_plan + 0.0)


def shared_columns(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Two sets of points in plan, with heights only if both have them."""
    count = min(one.shape[1], other.shape[1])
    return one[:, :count], other[:, :count]


def measure_run(
    run: Run, settings: Settings, *, up: str, grid: Grid | None, radius_m: float
) -> Trip:
    """The trip of a run, up to the timeout."""
    given = run.reference[-1:] if run.goals is None and run.reference is not None else run.goals
    if given is None:
        raise NavmetricsError("There is no goal. Give one, or a reference that ends at it.")
    count, timing = _timing(run, settings)
    points, goals = in_plan(run.positions[:count], up), in_plan(given, up)
    track, targets = shared_columns(points, goals)
    errors_m = np.linalg.norm(targets - track[-1], axis=1)
    nearest = int(errors_m.argmin())
    ne_m, places = float(errors_m[nearest]), dict[str, Any]()
    for name, point in (("start", points[0]), ("final", points[-1]), ("goal", goals[nearest])):
        x, y, height_m = (*point.tolist(), None)[:3]
        places |= {name: (x, y, None), f"{name}_height_m": height_m}
    flags = [Flag.no_contact_sensor, *[Flag.several_goals] * (len(goals) > 1)]
    episode = Episode(
        episode_id(digest(run.name, sorted(run.labels.items()), run.positions)),
        labels={**run.labels, **settings.labels},
        ne_m=ne_m,
        ne_estimated_m=ne_m,
        closest_approach_m=float(approach.straight_m(track, targets).min()),
        path_length_m=polylines.length_m(points if grid is None else points[:, :2]),
        goal_source="reference" if run.goals is None else "given",
        pose_source="ground_truth",
        steps=count,
        reference_steps=None if run.reference is None else len(run.reference),
        robot_radius=radius_m,
        max_speed=settings.max_speed,
        flags=tuple(flag.name for flag in flags),
        **places | timing,
    )
    elapsed = np.arange(count) if run.times_s is None else run.times_s[:count] - run.times_s[0]
    return Trip(
        episode,
        frame="",
        start_arrival=0,
        end_arrival=0,
        grid=grid,
        unchecked_stops=np.array([points[0, :2], goals[nearest, :2]]),
        believed_start=None,
        driven=np.column_stack((elapsed, points[:, :2])),
        breaks=(),
        first_plan=np.empty((0, 2)),
        radius_is_assumed=settings.robot_radius is None,
        goals=goals if goals.shape[1] == 3 else np.insert(goals, 2, math.nan, axis=1),
        heights_m=points[:, 2] if points.shape[1] == 3 else None,
    )


def _timing(run: Run, settings: Settings) -> tuple[int, dict[str, Any]]:
    """How many positions count, and how the run ended."""
    count, limit = len(run.positions), settings.max_steps or math.inf
    fields: dict[str, Any] = {}
    if run.times_s is not None:
        start_s, lasted_s = float(run.times_s[0]), float(run.times_s[-1] - run.times_s[0])
        # A simulator's clock starts again for each episode, so it dates none.
        fields["start_time"] = start_s if start_s > WALL_TIME_S else None
        fields["duration_s"] = min(lasted_s, settings.timeout)
        if lasted_s > settings.timeout:
            count = int(run.times_s.searchsorted(start_s + settings.timeout, side="right"))
            _LOG.warning(
                "%s lasts %g s, and is scored as it stood at the timeout, %g s.",
                f"Episode {run.name}" if run.name else "A trajectory",
                lasted_s,
                settings.timeout,
            )
    is_cut = count < len(run.positions)
    timed_out = is_cut or count >= limit
    ending: EndReason = (
        "timeout" if timed_out else "interrupted" if run.stopped is False else "stopped"
    )
    # The first position precedes every action, and the last action allowed may be the stop.
    if run.stopped and not is_cut and count <= limit + 1:
        ending = "stopped"
    return count, fields | {"timed_out": timed_out, "end_reason": ending}
