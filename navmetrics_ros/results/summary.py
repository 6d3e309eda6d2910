"""Means over episodes, kept as running sums so that each new episode costs the same."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from navmetrics_ros.results.intervals import student, wilson
from navmetrics_ros.scoring.episode import FORMAT_VERSION, Episode
from navmetrics_ros.scoring.flags import Flag

NEAR_MISS_M = 0.3

_RATES = {"sr": "success", "ir": "intervention", "oracle_sr": "oracle_success"}
_SCORES = ("spl", "soft_spl", "sct", "ndtw", "sdtw")
_AMOUNTS = (
    "ne_m",
    "collisions",
    "path_length_m",
    "duration_s",
    "heading_error_rad",
    "min_clearance_m",
    "recoveries",
    "takeovers",
)
_FIELDS = {**_RATES, **{name: name for name in (*_SCORES, *_AMOUNTS)}}
_NONE_SEEN_95 = -math.log(0.025)
"""A Poisson count of 0 is compatible with an expectation of up to this."""


class _Mean:
    """Welford's running mean and variance."""

    def __init__(self) -> None:
        self.count, self.total, self.mean, self.squares = 0, 0.0, 0.0, 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        before, self.mean = self.mean, self.total / self.count
        self.squares += (value - before) * (value - self.mean)

    def interval(self, name: str) -> list[float] | None:
        constant = self.squares < 1e-18
        if self.count and (
            name in _RATES or name == "sr_unassisted" or (name in _SCORES and constant)
        ):
            return list(wilson(self.total, self.count))
        if self.count and name == "collisions" and not self.total:
            return [0.0, _NONE_SEEN_95 / self.count]
        if self.count < 2:
            return None
        low, high = student(self.mean, max(self.squares, 0.0) / (self.count - 1), self.count)
        floor = 0.0 if name in _FIELDS else -math.inf
        return [max(low, floor), min(high, 1.0) if name in _SCORES else high]

    def figures(self, name: str) -> dict[str, Any]:
        mean = self.mean if self.count else None
        return {name: mean, f"{name}_n": self.count, f"{name}_ci95": self.interval(name)}


class Summary:
    """Add episodes, then ask for the content of summary.json."""

    def __init__(self) -> None:
        self._means = {name: _Mean() for name in (*_FIELDS, "sr_unassisted")}
        self._custom: dict[str, _Mean] = defaultdict(_Mean)
        self._counts: Counter[str] = Counter()
        self._end_reasons: Counter[str] = Counter()
        self._flags: Counter[str] = Counter()
        self._radii: set[float] = set()
        self._excluded: list[dict[str, str]] = []
        self._sensed_collisions, self._sensed_m = 0, 0.0

    def add(self, episode: Episode) -> None:
        """Count one episode."""
        if episode.excluded:
            self._excluded.append({"episode_id": episode.episode_id, "reason": episode.excluded})
            return
        for name, field in _FIELDS.items():
            if (value := getattr(episode, field)) is not None:
                self._means[name].add(value)
        for name, value in episode.custom.items():
            if value is not None:
                self._custom[name].add(value)
        if episode.success is not None:
            self._means["sr_unassisted"].add(episode.success and not episode.takeovers)
        if episode.collisions is not None and episode.path_length_m is not None:
            self._sensed_collisions += episode.collisions
            self._sensed_m += episode.path_length_m
        self._end_reasons[episode.end_reason] += 1
        for flag in episode.flags:
            self._flags[flag] += 1
        self._radii.add(episode.success_radius)
        self._counts["episodes"] += 1
        self._counts["failed_timeouts"] += episode.timed_out and not episode.success
        self._counts["scored_successes"] += bool(episode.success) and episode.spl is not None
        if episode.ne_m is not None:
            self._counts["near_misses"] += episode.success_radius <= episode.ne_m <= NEAR_MISS_M

    def to_dict(self) -> dict[str, Any]:
        """Each mean with its `_n` and `_ci95`, the counts, and notes for the reader."""
        summary: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "episodes": self._counts["episodes"],
            "success_radius": next(iter(self._radii)) if len(self._radii) == 1 else None,
        }
        for name, mean in self._means.items():
            summary |= mean.figures(name)
        summary |= {"sr_bounds": self._bounds("sr"), "spl_bounds": self._bounds("spl")}
        if summary["spl_bounds"] and not self._counts["scored_successes"]:
            # The mean would be of the failures alone.
            summary |= {"spl": None, "spl_ci95": None}
        per_km = 1000 * self._sensed_collisions / self._sensed_m if self._sensed_m > 0.01 else None
        summary |= {
            "collisions_per_km": per_km,
            "custom": {
                key: value
                for name, mean in sorted(self._custom.items())
                for key, value in mean.figures(name).items()
            },
            "failed_timeouts": self._counts["failed_timeouts"],
            "near_misses": self._counts["near_misses"],
            "end_reasons": dict(sorted(self._end_reasons.items())),
            "flags": dict(sorted(self._flags.items())),
            "excluded": list(self._excluded),
        }
        return summary | {"notes": self._notes(summary)}

    def _bounds(self, name: str) -> list[float] | None:
        """The mean if every unknown value were 0, and if every one were 1."""
        mean, episodes = self._means[name], self._counts["episodes"]
        if mean.count == episodes:
            return None
        return [mean.total / episodes, (mean.total + episodes - mean.count) / episodes]

    def _notes(self, summary: dict[str, Any]) -> list[str]:
        total, notes = summary["episodes"], []
        if summary["near_misses"]:
            notes.append(
                f"{summary['near_misses']} of {total} episodes ended between the success radius "
                f"and {NEAR_MISS_M} m. Stock Nav2 stops at up to 0.25 m: lower its "
                "xy_goal_tolerance, or raise success_radius."
            )
        for name, lack in (
            ("sr", "Nav2 reported success but NE is unknown"),
            ("spl", "l, p or NE is unknown"),
        ):
            if bounds := summary[f"{name}_bounds"]:
                notes.append(
                    f"In {total - summary[f'{name}_n']} of {total} episodes {lack}. Over all of "
                    f"them, {name.upper()} lies between {bounds[0]:.3f} and {bounds[1]:.3f}."
                )
        if assisted := self._flags[Flag.assisted.name]:
            notes.append(
                f"{assisted} of the successes had help. Counting those as failures, SR is "
                f"{summary['sr_unassisted']:.3f}."
            )
        if len(self._radii) > 1:
            notes.append("These episodes have different success radii. `compare` rescores them.")
        notes += [
            f"{self._flags[flag.name]} of {total} episodes, {flag.name}: {flag.value}{remedy}"
            for flag, remedy in _NOTEWORTHY.items()
            if self._flags[flag.name]
        ]
        return notes


_NOTEWORTHY = {
    Flag.goal_inferred: " Record /rosout, or send goals with `navmetrics run`.",
    Flag.no_goal: " Record /rosout and plan, or send goals with `navmetrics run`.",
    Flag.goal_frame_unknown: " Check that tf and tf_static are published and recorded.",
    Flag.no_map: " Give the map file with the map setting (--map).",
    Flag.no_map_frame: " Check that tf and tf_static are published and recorded.",
    Flag.no_odometry: " Check odom_topic.",
    Flag.no_ground_truth: " The robot's own estimate is used.",
    Flag.ground_truth_frame_unknown: " The robot's own estimate is used.",
    Flag.recording_damaged: " Consider excluding them.",
    Flag.start_missed: " Start the node or the recorder before the first goal.",
    Flag.not_measured: "",
    Flag.contact_unreadable: "",
    Flag.collisions_estimated: "",
    Flag.path_below_shortest: "",
    Flag.planner_unavailable: "",
}


def summarise(episodes: Iterable[Episode]) -> dict[str, Any]:
    """The summary of some episodes, as in summary.json. Excluded ones are listed, not counted."""
    summary = Summary()
    for episode in episodes:
        summary.add(episode)
    return summary.to_dict()
