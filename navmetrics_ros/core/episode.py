"""The record of one episode. docs/results.md lists the fields and docs/metrics.md defines them."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from navmetrics_ros.core.arrays import Floats

FORMAT_VERSION = 1
WALL_TIME_S = 1e9
"""Stamps above this are dates. Simulators count from zero."""
LARGEST = 1e100
"""Every number in a record is below this in size, so that sums of squares stay finite."""
TRUE_POSES = frozenset({"ground_truth", "measured", "scan"})
"""The values of `pose_source` that do not rest on the robot's belief."""

Pose = tuple[float, float, float | None]
"""x, y and, if known, yaw."""
EndReason = Literal[
    "succeeded", "aborted", "canceled", "preempted", "timeout", "stopped", "interrupted"
]


def episode_id(identity: str) -> str:
    """A stable id. The letters keep a spreadsheet from reading it as a number."""
    return "ep" + hashlib.sha256(identity.encode()).hexdigest()[:14]


@dataclass(frozen=True)
class Episode:
    """One attempt at one goal. None means "could not be measured", and `flags` says why."""

    episode_id: str
    goal_id: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    start_time: float | None = None
    duration_s: float | None = None
    start: Pose | None = None
    goal: Pose | None = None
    final: Pose | None = None
    start_height_m: float | None = None
    goal_height_m: float | None = None
    final_height_m: float | None = None
    end_reason: EndReason = "interrupted"
    nav2_status: str | None = None

    ne_m: float | None = None
    success: bool | None = None
    path_length_m: float | None = None
    shortest_path_m: float | None = None
    spl: float | None = None
    timed_out: bool = False
    intervention: bool | None = None
    collisions: int | None = None

    goal_source: str | None = None
    pose_source: str | None = None
    shortest_path_source: str | None = None
    geodesic_m: float | None = None
    planner_path_m: float | None = None
    ne_geodesic_m: float | None = None
    ne_estimated_m: float | None = None
    final_estimated: Pose | None = None
    """Where the robot believed that it ended, when `final` is better known."""
    localisation_error_m: float | None = None
    path_length_odom_m: float | None = None
    geodesic_estimated_m: float | None = None

    soft_spl: float | None = None
    oracle_success: bool | None = None
    closest_approach_m: float | None = None
    sct: float | None = None
    dtw_m: float | None = None
    ndtw: float | None = None
    sdtw: float | None = None
    heading_error_rad: float | None = None
    min_clearance_m: float | None = None
    collisions_per_km: float | None = None
    custom: Mapping[str, float | None] = field(default_factory=dict)

    mean_speed_mps: float | None = None
    stalled_s: float | None = None
    turning_rad: float | None = None
    turn_reversals_per_m: float | None = None
    jerk_rms: float | None = None
    energy_wh: float | None = None

    cause: str | None = None
    events: tuple[Mapping[str, Any], ...] = ()
    """Each has `time`, `x`, `y`, `kind` and `evidence`; x and y are None if the pose is unknown."""

    plans: int = 0
    first_plan_m: float | None = None
    plan_deviation_m: float | None = None

    collision_events: tuple[Mapping[str, Any], ...] = ()
    """Each has `time`, `x`, `y` and `sensor`; x and y are None when the pose is unknown."""
    recoveries: int | None = None
    takeovers: int = 0
    avoidance_events: int | None = None
    sensor_faults: int | None = None
    jumps: int = 0
    steps: int | None = None
    reference_steps: int | None = None
    """The numbers of points in a trajectory that was given as such, and in its reference."""

    success_radius: float = 0.2
    robot_radius: float = 0.22
    timeout: float = 600.0
    max_speed: float | None = None
    preset: str = "none"
    map_id: str | None = None
    source: str | None = None
    """The recording's name, or None for a live run."""
    recording: str | None = None
    """Its path."""
    recording_offset_s: float | None = None
    """Where the episode starts in it, as `ros2 bag play --start-offset` takes it."""

    flags: tuple[str, ...] = ()
    note: str | None = None
    excluded: str | None = None
    """A person's reason for leaving this episode out of every summary."""
    format_version: int = FORMAT_VERSION

    def changed(self, **fields: Any) -> Episode:
        """As `dataclasses.replace`, which takes ten times as long on so many fields."""
        copy = as_episode(vars(self) | fields)
        if len(vars(copy)) > len(vars(self)):
            raise TypeError(f"An episode has no {min(fields.keys() - vars(self).keys())!r}.")
        return copy

    def to_dict(self) -> dict[str, Any]:
        """The fields as they stand in episodes.jsonl."""
        return {"format_version": self.format_version, **vars(self)}


def as_episode(values: dict[str, Any]) -> Episode:
    """As pickle does it: a frozen dataclass's own __init__ takes longer than parsing a line."""
    episode = object.__new__(Episode)
    object.__setattr__(episode, "__dict__", values)
    return episode


@dataclass(frozen=True, eq=False)
class Paths:
    """An episode's geometry in the map frame. An unknown path has no rows."""

    driven: Floats
    """One row a sample: seconds since the start, x, y."""
    reference: Floats
    """The shortest path: one x, y row a corner."""
    first_plan: Floats
    """The robot's first plan: one x, y row a point."""
    breaks: tuple[int, ...] = ()
    """Rows of `driven` that were reached by a jump, not by driving."""
    heights_m: Floats | None = None
    """This and the heading have one value for each row of `driven`."""
    headings_rad: Floats | None = None
    commands: Floats | None = None
    """One row a velocity command: seconds since the start, x, y and angular speed."""
