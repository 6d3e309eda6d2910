"""What the evaluator is told: columns for the busy streams, events for the rest.

`arrival` is when a message was received, in nanoseconds on any clock that never runs backwards.
It orders the streams and nothing is measured on it. Frame names carry no leading slash.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.episode import Pose
from navmetrics_ros.maps.grid import Grid

ACTIVE = (1, 2, 3)
"""The status codes for accepted, executing and canceling."""

Action = Literal["navigate_to_pose", "navigate_through_poses"]


@dataclass(frozen=True, eq=False)
class Poses:
    """A run of poses of `child` in `frame`, in order of arrival, all finite."""

    stream: Literal["odom", "ground_truth", "amcl_pose", "tf", "tf_static"]
    frame: str
    child: str
    """Empty for message types that name no child frame."""
    arrivals: Ints
    stamps_s: Floats
    values: Floats
    """One row a pose: x, y, z, then the quaternion x, y, z, w, of unit length."""
    topic: str = ""
    """Tells a robot's odometry topics apart."""


@dataclass(frozen=True, eq=False)
class Scans:
    """A run of laser scans that share their frame and geometry, in order of arrival."""

    frame: str
    first_angle_rad: float
    angle_step_rad: float
    range_min_m: float
    range_max_m: float
    arrivals: Ints
    stamps_s: Floats
    ranges_m: Floats
    """One row a scan, as the driver sent it: NaN and infinities included."""


@dataclass(frozen=True, eq=False)
class Feedback:
    """A run of action feedback for one goal."""

    goal_id: str
    arrivals: Ints
    recoveries: Ints


@dataclass(frozen=True, eq=False)
class Readings:
    """A run of messages that are a few finite numbers each, in order of arrival."""

    what: Literal["velocity_command", "battery"]
    arrivals: Ints
    values: Floats
    """One row a message: the x, y and angular speed, or the power drawn in watts."""
    topic: str = ""
    """Tells a robot's batteries apart."""


@dataclass(frozen=True)
class GoalState:
    """One entry of a status array. `status` is the code from action_msgs/GoalStatus."""

    goal_id: str
    stamp_s: float
    status: int


@dataclass(frozen=True)
class Status:
    """One status array of a navigation action."""

    arrival: int
    action: Action
    goals: tuple[GoalState, ...]

    @property
    def active(self) -> list[GoalState]:
        """The goals that have not ended."""
        return [goal for goal in self.goals if goal.status in ACTIVE]


@dataclass(frozen=True)
class Goal:
    """A goal as one source tells it."""

    arrival: int
    source: Literal["given", "topic", "action", "rosout", "plan", "goal_update"]
    frame: str
    """Empty when the source names none."""
    poses: tuple[Pose, ...]
    """The poses to pass through, ending with the goal."""
    complete: bool = True
    """False when there are earlier poses that the source does not give."""
    goal_id: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    scored: bool = True
    """False for a drive to the start of a route, which is no episode."""
    height_m: float = 0.0
    """The goal's z. Exactly 0 means that none was given."""
    stamp_s: float = 0.0
    """When the navigator logged it, on the wall clock."""
    sent_from: tuple[float, float] | None = None
    """Where the navigator then took the robot to be."""
    through_poses: bool = False
    any_of: tuple[tuple[float, float, float], ...] = ()
    """Goals of which any will do, each x, y and z as in `height_m`. `poses` holds the first."""


@dataclass(frozen=True)
class Remark:
    """A line of the navigator's log, other than the one that gives the goal."""

    arrival: int
    stamp_s: float
    what: Literal[
        "succeeded", "canceled", "failed", "aborting", "preempting", "unplaceable", "restarted"
    ]


@dataclass(frozen=True)
class Complaint:
    """A line in which one of Nav2's servers says what troubles it."""

    arrival: int
    what: Literal[
        "no_path",
        "obstacle",
        "no_control",
        "no_progress",
        "off_path",
        "no_transform",
        "stale",
        "no_answer",
    ]
    line: str


@dataclass(frozen=True, eq=False)
class Plan:
    """One of the robot's global plans, with at least one point."""

    arrival: int
    frame: str
    points: Floats
    """One row a pose: x, y."""
    end: Pose
    """The last pose."""


@dataclass(frozen=True, eq=False)
class MapUpdate:
    """A published map, or the mask of a keepout filter."""

    arrival: int
    frame: str
    grid: Grid
    is_keepout: bool = False


@dataclass(frozen=True)
class Robot:
    """What Nav2 says of the robot. None leaves a value as it was."""

    arrival: int
    radius_m: float | None = None
    """The inscribed radius of its footprint."""
    max_speed: float | None = None


@dataclass(frozen=True)
class Recovery:
    """Nav2 began one recovery, by its behaviour tree's log or by /rosout."""

    arrival: int
    source: Literal["tree", "rosout"]


@dataclass(frozen=True)
class Signal:
    """A reading of something that is on or off.

    A `held` signal stays on until the same sensor reports it off. Any other lasts an instant, and
    is repeated while its cause lasts.
    """

    arrival: int
    kind: Literal[
        "contact",
        "unreadable_contact",
        "unreadable_scan_contact",
        "unreadable_collision_monitor",
        "scan_contact",
        "teleop",
        "estop",
        "initialpose",
        "avoidance",
        "sensor_fault",
    ]
    sensor: str
    on: bool = True
    held: bool = False


@dataclass(frozen=True)
class Available:
    """A publisher or bag channel exists, so its silence means something."""

    arrival: int
    what: Literal["status", "contact", "scan_contact", "collision_monitor", "reference", "tree"]


@dataclass(frozen=True)
class Command:
    """Something that an operator, the trial runner or the node says about the run."""

    arrival: int
    name: Literal["end_episode", "takeover", "timeout", "labels", "server_lost"]
    goal_id: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class PlannerAnswer:
    """The reference planner's path through `stops`; `points` is None if it found none."""

    arrival: int
    map_id: str
    robot_radius: float
    stops: Floats
    """The start, any poses on the way, and the goal: one x, y row each."""
    points: Floats | None


Event = (
    Status
    | Goal
    | Plan
    | MapUpdate
    | Robot
    | Remark
    | Complaint
    | Recovery
    | Signal
    | Available
    | Command
    | PlannerAnswer
)
Observation = Poses | Scans | Feedback | Readings | Event
