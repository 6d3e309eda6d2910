"""Like with like: restates episodes so that all are scored by the same rules, or refuses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Mask
from navmetrics_ros.core.episode import TRUE_POSES, Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.core.settings import SAME_RADIUS_M
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.counting import has_ne
from navmetrics_ros.summary.episodes import Episodes, rows_by

_EXCLUDE = "or exclude those episodes with `navmetrics annotate`"


@dataclass(frozen=True)
class CommonRules:
    """The rules that a set of episodes is brought to."""

    estimated_pose: bool
    """NE is what the robot believed, even where the truth is known: one side has none."""
    odometry_travel: bool
    """p comes from odometry, even where there is ground truth: one side has none."""
    geodesic: bool
    """l is the geodesic, even where the planner gave one."""
    notes: tuple[str, ...]
    """What that changes, for the reader."""

    def apply(self, episodes: Episodes) -> Episodes:
        """The episodes as these rules score them."""
        if not (self.estimated_pose or self.odometry_travel or self.geodesic):
            return episodes
        chosen = episodes.mask(self._changes)
        return episodes.rescored(chosen, lambda each: rescore(each, **self._changes(each)))

    def _changes(self, episode: Episode) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        geodesic_m = episode.geodesic_m
        if episode.pose_source in TRUE_POSES:
            if self.estimated_pose:
                changes.update(ne_m=episode.ne_estimated_m, pose_source="estimated")
            if self.odometry_travel and episode.path_length_odom_m is not None:
                changes["path_length_m"] = episode.path_length_odom_m
            if self.odometry_travel and episode.geodesic_estimated_m is not None:
                geodesic_m = episode.geodesic_estimated_m
        if self.geodesic and episode.shortest_path_m != geodesic_m:
            changes.update(shortest_path_m=geodesic_m, shortest_path_source="geodesic")
        return changes


def has_truth(episodes: Episodes) -> bool:
    """Whether any NE is better known than by the robot's belief."""
    return bool(episodes.mask(_has_true_ne).any())


def _has_true_ne(episode: Episode) -> bool:
    return episode.pose_source in TRUE_POSES and episode.ne_m is not None


def _known(episodes: Episodes, field: str) -> Mask:
    return ~np.isnan(episodes.numbers(field))


def find_common_rules(sides: Sequence[Episodes], names: Sequence[str]) -> CommonRules:
    """The rules that suit these sides. A truth gives way only if a whole side has none.

    Raises NavmetricsError for a difference that the stored results cannot undo.
    """
    episodes = Episodes.joined(sides)
    _require_same_rules(episodes)
    notes = _timeout_notes(episodes)

    # A side in which NE is never known has no belief to be compared.
    placed = {
        name: side for name, side in zip(names, sides, strict=True) if side.mask(has_ne).any()
    }
    believing = [name for name, side in placed.items() if not has_truth(side)]
    estimated_pose = 0 < len(believing) < len(placed)
    tracked = {"ground_truth" in side.tally("pose_source") for side in placed.values()}
    odometry_travel = len(tracked) > 1
    _refuse_dead_reckoning(episodes, estimated_pose=estimated_pose)
    if estimated_pose:
        notes.append(_estimated_pose_note(episodes, believing[0]))
    if odometry_travel:
        notes.append(_odometry_note(episodes))
    if {"tf", "amcl_pose"} <= set(episodes.tally("pose_source")):
        notes.append("Some poses come from amcl_pose, which lags TF by up to 0.25 m.")

    sources = set(episodes.values("shortest_path_source")[_known(episodes, "shortest_path_m")])
    geodesic = len(sources) > 1 or odometry_travel
    if geodesic and sources - {"geodesic"}:
        notes.append("l is the geodesic in every episode, since it was not found alike in all.")
    return CommonRules(estimated_pose, odometry_travel, geodesic, tuple(notes))


def about_unlike(episodes: Episodes, found_in: NDArray[Any]) -> list[str]:
    """A warning when folders whose episodes are taken as they were scored were not scored alike."""
    kept = np.flatnonzero(~episodes.mask("excluded"))
    folders = {name: episodes.take(kept[rows]) for name, rows in rows_by(found_in[kept]).items()}
    if len(folders) < 2:
        return []
    try:
        rules = find_common_rules(list(folders.values()), list(map(str, folders)))
    except NavmetricsError as error:
        return [f"These figures are not like with like. {error}"]
    if not (rules.estimated_pose or rules.geodesic):
        return []
    poses = rules.estimated_pose or rules.odometry_travel
    return [
        "These figures are not like with like: the folders differ in the source of "
        f"{'their poses' if poses else 'l'}. `navmetrics compare` brings them to the same rules."
    ]


def _require_same_rules(episodes: Episodes) -> None:
    presets = sorted(episodes.tally("preset"))
    radii = sorted(episodes.tally("robot_radius"))
    for setting, values, differ in (
        ("preset", presets, len(presets) > 1),
        ("robot_radius", radii, round(radii[-1] - radii[0], 9) > SAME_RADIUS_M),
    ):
        if differ:
            raise NavmetricsError(
                f"The episodes were scored with different {setting} ({listed(values)}), which "
                "stored results cannot undo. Score the recordings again with the same "
                f"--{setting.replace('_', '-')}."
            )


def _timeout_notes(episodes: Episodes) -> list[str]:
    timeouts = sorted(episodes.tally("timeout"))
    if len(timeouts) == 1:
        return []
    shortest = timeouts[0]
    too_long = episodes.mask("timed_out") | (
        np.nan_to_num(episodes.numbers("duration_s")) > shortest
    )
    overran = int((too_long & (episodes.numbers("timeout") > shortest)).sum())
    if overran:
        raise NavmetricsError(
            f"The episodes were scored with different timeouts ({listed(timeouts)} s), and "
            f"{count_of(overran, 'episode')} ran past the shortest. Score the recordings again "
            f"with --timeout {shortest:g}."
        )
    return [f"Timeouts differ ({listed(timeouts)} s), but no episode ran past the shortest."]


def _refuse_dead_reckoning(episodes: Episodes, *, estimated_pose: bool) -> None:
    """A tape measurement may stand beside dead reckoning, unless a localised belief replaces it."""
    sources = episodes.values("pose_source")
    ids = episodes.where(sources == "odom").map(attrgetter("episode_id"))
    others = set(sources) - {None, "odom", "measured"}
    if estimated_pose and episodes.where(sources == "measured").mask(_is_localised).any():
        others.add("measured")
    if ids and others:
        raise NavmetricsError(
            f"NE comes from dead reckoning (pose_source odom) in {count_of(len(ids), 'episode')} "
            f"({listed(ids, limit=2)}), and from {listed(sorted(map(str, others)))} in the rest. "
            "Odometry cannot see its own drift, so they are not alike. Record localisation on "
            f"both sides, give a tape-measured NE, {_EXCLUDE}."
        )


def _is_localised(episode: Episode) -> bool:
    return Flag.no_map_frame.name not in episode.flags


def _estimated_pose_note(episodes: Episodes, believing: str) -> str:
    if not (episodes.mask(_has_true_ne) & _known(episodes, "ne_estimated_m")).any():
        raise NavmetricsError(
            f"NE in {believing} is only the robot's belief, and the true NEs beside it have no "
            "belief (ne_estimated_m) to compare with it. Record localisation beside the ground "
            f"truth, or give {believing} a true NE, by laser or with `navmetrics annotate --ne`."
        )
    if episodes[0].preset != "none":
        raise NavmetricsError(
            f"The {episodes[0].preset} preset needs the geodesic from the final pose, which is not "
            "stored for the robot's estimate, and only some episodes have the true pose. Score "
            "the recordings again without ground truth."
        )
    return (
        f"No NE in {believing} is true, so the gap is between the robots' own beliefs, and "
        "localisation error does not show in it."
    )


def _odometry_note(episodes: Episodes) -> str:
    note = "One side has no ground truth, so p is from odometry and l from the believed start"
    lacking = _known(episodes, "path_length_m") & ~_known(episodes, "path_length_odom_m")
    kept = int((lacking & (episodes.values("pose_source") == "ground_truth")).sum())
    return note + (f", except in {count_of(kept, 'episode')} with no odometry." if kept else ".")
