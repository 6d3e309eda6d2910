"""The metrics that follow from an episode's measurements. Pure functions; None is unknown."""

from __future__ import annotations

import math
from typing import Any

from navmetrics_ros.core.causes import cause_of
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import DURATION, NE, Flag, L, P
from navmetrics_ros.core.settings import PRESET_RADII_M

_DERIVED_FLAGS = {Flag.assisted.name, Flag.path_below_shortest.name, Flag.nothing_to_do.name}
_VOIDS = {flag.name: flag.voids for flag in Flag}
_GOES_WITH = {
    NE: (NE, "ne_geodesic_m", "final", "closest_approach_m", "localisation_error_m"),
    P: (P, "path_length_odom_m", "dtw_m"),
    L: (L, "shortest_path_source", "geodesic_m", "geodesic_estimated_m", "planner_path_m", "dtw_m"),
    DURATION: (DURATION,),
}
"""The fields that are unknown when a measurement is."""


def radii_needed_m(episode: Episode) -> tuple[float, float]:
    """The radius above which the episode surely succeeds, and the one above which it may.

    Both are NE, whatever ended the episode. With NE unknown, an episode that `succeeded`,
    `stopped` or was cut off may have succeeded; any other ending is a failure. Under the habitat
    and vlnce presets the distance is geodesic and the robot must have stopped by itself.
    """
    ne_m, has_stopped = episode.ne_m, episode.end_reason in ("succeeded", "stopped")
    if Flag.route_unfinished.name in episode.flags:
        return math.inf, math.inf
    if ne_m is None:
        return (
            math.inf,
            -math.inf if has_stopped or Flag.cut_off.name in episode.flags else math.inf,
        )
    if episode.preset not in PRESET_RADII_M:
        return ne_m, ne_m
    if not has_stopped:
        return math.inf, math.inf
    # No geodesic is shorter than the straight line, so only a near ending needs one.
    if episode.ne_geodesic_m is None:
        return math.inf, ne_m
    needed_m = max(ne_m, episode.ne_geodesic_m)
    return needed_m, needed_m


def success(episode: Episode) -> bool | None:
    """Whether the episode's radius is above the one that it needed."""
    surely_m, perhaps_m = radii_needed_m(episode)
    if surely_m < episode.success_radius:
        return True
    return None if perhaps_m < episode.success_radius else False


def efficiency(episode: Episode) -> float | None:
    """l / max(p, l). It is 1 when l and p are both below the radius, which covers 0/0."""
    shortest_m, driven_m = episode.shortest_path_m, episode.path_length_m
    if shortest_m is None or driven_m is None:
        return None
    longer_m = max(shortest_m, driven_m)
    return 1.0 if longer_m < episode.success_radius else shortest_m / longer_m


def spl_weight(episode: Episode) -> float | None:
    """`efficiency`; under the wanderland preset, the same ratio of the numbers of points."""
    if episode.preset != "wanderland":
        return efficiency(episode)
    if not episode.steps or not episode.reference_steps:
        return None
    return episode.reference_steps / max(episode.reference_steps, episode.steps)


def time_efficiency(episode: Episode) -> float | None:
    """T / max(duration, T), with T = l / max_speed. It is 1 if the robot had nowhere to go."""
    shortest_m, driven_m = episode.shortest_path_m, episode.path_length_m
    if shortest_m is None or episode.duration_s is None or episode.max_speed is None:
        return None
    if driven_m is not None and max(shortest_m, driven_m) < episode.success_radius:
        return 1.0
    best_s = shortest_m / episode.max_speed
    return best_s / episode.duration_s if episode.duration_s > best_s else 1.0


def soft_spl(episode: Episode) -> float | None:
    """max(0, 1 - d_end / d_start) * l / max(p, l), with geodesic d (Datta et al., 2020).

    When the robot starts within the radius, progress is its success.
    """
    start_m, end_m, ratio = episode.geodesic_m, episode.ne_geodesic_m, efficiency(episode)
    if start_m is None or end_m is None or ratio is None:
        return None
    if start_m < episode.success_radius:
        return ratio if end_m < episode.success_radius else 0.0
    return max(0.0, 1.0 - end_m / start_m) * ratio


def ndtw(dtw_m: float | None, threshold_m: float) -> float | None:
    """exp(-DTW / (|R| * threshold)) (Ilharco et al., 2019). `dtw_m` is DTW / |R|."""
    return None if dtw_m is None else math.exp(-dtw_m / threshold_m)


def weighted_by_success(succeeded: bool | None, weight: float | None) -> float | None:
    """success * weight, as in SPL, SCT and SDTW. A failure scores 0 even with no weight."""
    if succeeded is None:
        return None
    return weight if succeeded else 0.0


def heading_error_rad(episode: Episode) -> float | None:
    """The angle between the final and the requested heading, from 0 to pi."""
    if not episode.goal or not episode.final:
        return None
    wanted, reached = episode.goal[2], episode.final[2]
    if wanted is None or reached is None:
        return None
    return abs(math.remainder(reached - wanted, math.tau))


def collisions_per_km(episode: Episode) -> float | None:
    """collisions / p, unknown for a robot that drove under a centimetre."""
    if episode.collisions is None or (episode.path_length_m or 0.0) < 0.01:
        return None
    return 1000.0 * episode.collisions / (episode.path_length_m or 0.0)


def rescore(episode: Episode, **changes: object) -> Episode:
    """Change any measurements or the radius, and derive every score from them again.

    Whatever the episode's flags void becomes unknown first.
    """
    if changes:
        episode = episode.changed(**changes)
    episode = _without_voided(episode)
    succeeded = success(episode)
    likeness = ndtw(episode.dtw_m, episode.success_radius)
    episode = episode.changed(
        success=succeeded,
        intervention=_intervention(succeeded, episode.timed_out),
        spl=weighted_by_success(succeeded, spl_weight(episode)),
        sct=weighted_by_success(succeeded, time_efficiency(episode)),
        sdtw=weighted_by_success(succeeded, likeness),
        ndtw=likeness,
        soft_spl=soft_spl(episode),
        oracle_success=_oracle_success(episode, succeeded),
        heading_error_rad=heading_error_rad(episode),
        collisions_per_km=collisions_per_km(episode),
        flags=_flags(episode, succeeded),
    )
    cause = cause_of(episode)
    return episode if cause == episode.cause else episode.changed(cause=cause)


def _without_voided(episode: Episode) -> Episode:
    voided = {name for flag in episode.flags for name in _VOIDS.get(flag, ())}
    if episode.pose_source == "measured":
        voided.discard(NE)
    unknown: dict[str, Any] = {name: None for each in voided for name in _GOES_WITH[each]}
    return episode.changed(**unknown) if unknown else episode


def _intervention(succeeded: bool | None, timed_out: bool) -> bool | None:
    return None if succeeded is None else not succeeded and not timed_out


def _oracle_success(episode: Episode, succeeded: bool | None) -> bool | None:
    if succeeded:
        return True
    closest_m = episode.closest_approach_m
    return None if closest_m is None else closest_m < episode.success_radius


def _flags(episode: Episode, succeeded: bool | None) -> tuple[str, ...]:
    flags = set(episode.flags) - _DERIVED_FLAGS
    if succeeded and episode.takeovers:
        flags.add(Flag.assisted.name)
    shortest_m, driven_m = episode.shortest_path_m, episode.path_length_m
    known = succeeded and shortest_m is not None and driven_m is not None
    if known and (driven_m or 0.0) + episode.success_radius < 0.9 * (shortest_m or 0.0):
        flags.add(Flag.path_below_shortest.name)
    if succeeded and _had_nothing_to_do(episode):
        flags.add(Flag.nothing_to_do.name)
    return tuple(sorted(flags))


def _had_nothing_to_do(episode: Episode) -> bool:
    if not episode.start or not episode.goal or episode.path_length_m is None:
        return False
    away_m = math.dist(episode.start[:2], episode.goal[:2])
    return max(away_m, episode.path_length_m, episode.shortest_path_m or 0) < episode.success_radius
