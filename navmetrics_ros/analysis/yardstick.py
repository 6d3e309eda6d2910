"""Like with like: restates episodes so that all are scored by the same rules, or refuses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.scoring.metrics import rescore
from navmetrics_ros.wording import count_of, listed

_TRUTH = frozenset({"ground_truth", "measured"})
_EXCLUDE = "or exclude those episodes with `navmetrics annotate`"


@dataclass(frozen=True)
class Yardstick:
    """The rules that a set of episodes is brought to."""

    success_radius: float
    estimated_pose: bool
    """NE is what the robot believed, even where the truth is known."""
    odometry_travel: bool
    """p comes from odometry, even where there is ground truth."""
    geodesic: bool
    """l is the geodesic, even where the planner gave one."""
    notes: tuple[str, ...]
    """What that changes, for the reader."""

    def apply(self, episode: Episode) -> Episode:
        """The episode as these rules score it."""
        changes: dict[str, Any] = {}
        if episode.success_radius != self.success_radius:
            changes["success_radius"] = self.success_radius
        geodesic_m = episode.geodesic_m
        if episode.pose_source in _TRUTH:
            if self.estimated_pose:
                changes.update(ne_m=episode.ne_estimated_m, pose_source="estimated")
            if self.odometry_travel and episode.path_length_odom_m is not None:
                changes["path_length_m"] = episode.path_length_odom_m
            if self.odometry_travel and episode.geodesic_estimated_m is not None:
                geodesic_m = episode.geodesic_estimated_m
        if self.geodesic and episode.shortest_path_m != geodesic_m:
            changes.update(shortest_path_m=geodesic_m, shortest_path_source="geodesic")
        return rescore(episode, **changes) if changes else episode


def find_yardstick(
    episodes: Sequence[Episode], *, success_radius: float | None = None
) -> Yardstick:
    """The rules that suit all these episodes. Differing radii give way to the smallest.

    Raises NavmetricsError for a difference that the stored results cannot undo.
    """
    _require_same(episodes, "preset")
    _require_same(episodes, "robot_radius")
    radius, notes = common_radius(episodes, success_radius)
    notes += _timeout_notes(episodes)

    poses = {episode.pose_source for episode in episodes if episode.pose_source}
    _refuse_dead_reckoning(episodes, poses)
    estimated_pose = bool(poses & _TRUTH and poses - _TRUTH)
    odometry_travel = "ground_truth" in poses and len(poses) > 1
    if estimated_pose:
        notes.append(_estimated_pose_note(episodes))
    if odometry_travel:
        notes.append(_odometry_note(episodes))
    if {"tf", "amcl_pose"} <= poses:
        notes.append("Some poses come from amcl_pose, which lags TF by up to 0.25 m.")

    sources = {e.shortest_path_source for e in episodes if e.shortest_path_m is not None}
    geodesic = len(sources) > 1 or odometry_travel
    if geodesic and sources - {"geodesic"}:
        notes.append("l is the geodesic in every episode, since it was not found alike in all.")
    return Yardstick(radius, estimated_pose, odometry_travel, geodesic, tuple(notes))


def common_radius(episodes: Sequence[Episode], wanted: float | None) -> tuple[float, list[str]]:
    """The radius to score at, and what the reader should know about it."""
    if wanted is not None and not 0 < wanted < math.inf:
        raise NavmetricsError(f"The success radius is {wanted:g}. Give a distance above 0 m.")
    radii = sorted({episode.success_radius for episode in episodes})
    radius = radii[0] if wanted is None else wanted
    if radii == [radius]:
        return radius, []
    note = f"Scored at a success radius of {listed(radii)} m, and rescored here at {radius:g} m"
    notes = [note + (", the smallest. --success-radius sets another." if wanted is None else ".")]
    if any(e.end_reason == "stopped" and e.success_radius != radius for e in episodes):
        notes.append(
            "Some episodes ended when the robot rested within the old radius. "
            "Rescoring does not move those endings."
        )
    return radius, notes


def at_radius(episodes: Sequence[Episode], radius: float) -> list[Episode]:
    """The episodes rescored at this radius, and otherwise as they are."""
    return [
        e if e.success_radius == radius else rescore(e, success_radius=radius) for e in episodes
    ]


def _require_same(episodes: Sequence[Episode], setting: str) -> None:
    values = sorted({getattr(episode, setting) for episode in episodes})
    if len(values) > 1:
        raise NavmetricsError(
            f"The episodes were scored with different {setting} ({listed(values)}), which stored "
            "results cannot undo. Score the recordings again with the same "
            f"--{setting.replace('_', '-')}."
        )


def _timeout_notes(episodes: Sequence[Episode]) -> list[str]:
    timeouts = sorted({episode.timeout for episode in episodes})
    if len(timeouts) == 1:
        return []
    shortest = timeouts[0]
    overran = sum(
        e.timeout > shortest and (e.timed_out or (e.duration_s or 0.0) > shortest) for e in episodes
    )
    if overran:
        raise NavmetricsError(
            f"The episodes were scored with different timeouts ({listed(timeouts)} s), and "
            f"{count_of(overran, 'episode')} ran past the shortest. Score the recordings again "
            f"with --timeout {shortest:g}."
        )
    return [f"Timeouts differ ({listed(timeouts)} s), but no episode ran past the shortest."]


def _refuse_dead_reckoning(episodes: Sequence[Episode], poses: set[str]) -> None:
    if "odom" in poses and len(poses) > 1:
        ids = [episode.episode_id for episode in episodes if episode.pose_source == "odom"]
        raise NavmetricsError(
            f"NE comes from dead reckoning (pose_source odom) in {count_of(len(ids), 'episode')} "
            f"({listed(ids, limit=2)}), and from {listed(sorted(poses - {'odom'}))} in the rest. "
            "Odometry cannot see its own drift, so they are not alike. Record localisation on "
            f"both sides, give a tape-measured NE, {_EXCLUDE}."
        )


def _estimated_pose_note(episodes: Sequence[Episode]) -> str:
    true = [episode for episode in episodes if episode.pose_source in _TRUTH]
    if lacking := [e.episode_id for e in true if e.ne_estimated_m is None and e.ne_m is not None]:
        raise NavmetricsError(
            "Some episodes have only the robot's estimate of its pose, and "
            f"{count_of(len(lacking), 'episode')} ({listed(lacking, limit=2)}) only the true pose, "
            "with no ne_estimated_m. Record localisation beside the ground truth, give every "
            f"other episode a tape-measured NE, {_EXCLUDE}."
        )
    if episodes[0].preset != "none":
        raise NavmetricsError(
            f"The {episodes[0].preset} preset needs the geodesic from the final pose, which is not "
            "stored for the robot's estimate, and only some episodes have the true pose. Score "
            "the recordings again without ground truth."
        )
    return (
        f"Only {len(true):,} of {count_of(len(episodes), 'episode')} have a true final position, "
        "so NE is what the robot itself believed in all. Localisation error does not show in it."
    )


def _odometry_note(episodes: Sequence[Episode]) -> str:
    note = "Not every episode has ground truth, so p is from odometry and l from the believed start"
    kept = sum(
        e.pose_source == "ground_truth"
        and e.path_length_odom_m is None
        and e.path_length_m is not None
        for e in episodes
    )
    return note + (f", except in {count_of(kept, 'episode')} with no odometry." if kept else ".")
