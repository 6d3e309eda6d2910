"""Every setting, once. ROS parameters, command-line flags and the docs table come from here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from navmetrics_ros.core.episode import Episode

Kind = Literal["text", "number", "count", "switch", "list", "numbers", "labels"]

PRESET_RADII_M = {"habitat": 0.2, "vlnce": 3.0}
"""The presets that judge by the geodesic, each with its benchmark's radius."""
ASSUMED_RADIUS_M = Episode.robot_radius
"""Nav2's stock robot, for want of any word on the real one."""
SAME_RADIUS_M = 0.02
"""Robot radii this close are the same rule."""


@dataclass(frozen=True)
class Spec:
    """How a setting is described and checked."""

    kind: Kind
    help: str
    choices: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    """The names of the numbers in a `numbers` setting."""
    may_be_zero: bool = False
    defines_metrics: bool = False
    """Episodes that differ in this setting cannot share a results folder."""


def _setting(default: Any, kind: Kind, help: str, **details: Any) -> Any:
    metadata = {"spec": Spec(kind, help, **details)}
    if kind == "labels":
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """Checked settings. Build them from user input with `settings_input.make_settings`."""

    out: str = _setting(
        "", "text", "Results folder. The node's default is navmetrics_results, plus the namespace."
    )
    labels: Mapping[str, str] = _setting(
        None, "labels", "KEY=VALUE pairs stored with each episode, such as planner=navfn."
    )
    namespace: str = _setting(
        "", "text", "The robot's namespace. Default: the node's own, or the only one in the bag."
    )
    map: str = _setting("", "text", "Map YAML file, used when no map is published or recorded.")
    scene: str = _setting(
        "", "text", "A 3-D scene (.navmesh, a mesh or USD) that gives l in place of any map."
    )
    up: str = _setting(
        "auto",
        "text",
        "The upward axis of the scene and of trajectory files: what their format declares, else z "
        "(auto).",
        choices=("auto", "z", "y", "x", "-z", "-y", "-x"),
    )

    success_radius: float = _setting(
        Episode.success_radius,
        "number",
        "An episode succeeds when it ends nearer to its goal than this, in metres.",
        defines_metrics=True,
    )
    preset: str = _setting(
        "none",
        "text",
        "A benchmark's rules. The robot must stop by itself within a geodesic distance of 0.2 m "
        "(habitat) or 3 m (vlnce), or of success_radius if that is given; or SPL counts points "
        "(wanderland).",
        choices=("none", *PRESET_RADII_M, "wanderland"),
        defines_metrics=True,
    )
    robot_radius: float | None = _setting(
        None,
        "number",
        "Radius of the disc for which the shortest path is found, in metres. Default: the "
        "inscribed radius of Nav2's footprint, else 0.22; 0.1 for a trajectory file in a scene.",
        may_be_zero=True,
        defines_metrics=True,
    )
    robot_height: float | None = _setting(
        None,
        "number",
        "On a mesh, the headroom that the robot needs, in metres. Default: 1.5.",
        defines_metrics=True,
    )
    max_climb: float | None = _setting(
        None,
        "number",
        "On a mesh, the highest step that it can take, in metres. Default: 0.2.",
        may_be_zero=True,
        defines_metrics=True,
    )
    max_slope_deg: float | None = _setting(
        None,
        "number",
        "On a mesh, the steepest slope that it can take. Default: 45.",
        defines_metrics=True,
    )
    max_steps: int | None = _setting(
        None,
        "count",
        "A trajectory in a file or an array has timed out if it has this many points or more.",
        defines_metrics=True,
    )
    timeout: float = _setting(
        Episode.timeout,
        "number",
        "An episode is scored as it stands after this many seconds.",
        defines_metrics=True,
    )
    rest_timeout: float = _setting(
        30.0,
        "number",
        "With no navigator, this many seconds at rest end an episode anywhere.",
        defines_metrics=True,
    )
    max_speed: float | None = _setting(
        None,
        "number",
        "The robot's top speed in m/s, which gives SCT its best time. Default: read from Nav2, "
        "else SCT is unknown.",
        defines_metrics=True,
    )
    shortest_path: str = _setting(
        "auto",
        "text",
        "Where l comes from: the reference planner (nav2), the exact geodesic, or the planner "
        "whenever it is running or was recorded (auto).",
        choices=("auto", "nav2", "geodesic"),
    )
    planner_timeout: float = _setting(
        5.0, "number", "Seconds to wait for the reference planner before the geodesic serves."
    )
    metrics: tuple[str, ...] = _setting((), "list", "Metrics of your own, each as module:function.")

    episodes_from: str = _setting(
        "auto",
        "text",
        "What delimits episodes: the navigator's action status or log, goals alone, or the "
        "navigator if one speaks (auto).",
        choices=("auto", "status", "goals"),
    )
    goal: tuple[float, ...] = _setting(
        (), "numbers", "Score everything as one episode towards this point.", parts=("X", "Y")
    )
    goal_topic: str = _setting("goal_pose", "text", "Goals, as PoseStamped or PointStamped.")
    odom_topic: str = _setting(
        "odom",
        "text",
        "Odometry. By default the robot's odometry topics and TF are checked against each other. "
        "Any other name is the only topic read; tf reads none.",
    )
    map_topic: str = _setting("map", "text", "The static map.")
    plan_topic: str = _setting("plan", "text", "The robot's own global plans.")
    amcl_topic: str = _setting("amcl_pose", "text", "Localised pose, used when TF has none.")
    map_frame: str = _setting("", "text", "The map frame. Default: the map's own, else map.")
    odom_frame: str = _setting("odom", "text", "The odometry frame, if no topic names it.")
    base_frame: str = _setting(
        "", "text", "The robot's frame. Default: base_link or base_footprint, else odometry's."
    )

    ground_truth_topic: str = _setting(
        "", "text", "True poses, as Odometry, PoseStamped or PoseWithCovarianceStamped."
    )
    ground_truth_frame: str = _setting("", "text", "A TF frame that follows the true pose.")
    ground_truth_to_map: tuple[float, ...] = _setting(
        (),
        "numbers",
        "Where the ground truth's origin lies on the map, if TF does not say (metres, radians).",
        parts=("X", "Y", "YAW"),
    )

    collision_topics: tuple[str, ...] = _setting(
        (), "list", "Contact sensors. Default: every topic whose type or name is plainly one."
    )
    floor_names: tuple[str, ...] = _setting(
        ("ground", "floor"),
        "list",
        "Simulated bodies with one of these words in their name are the floor.",
    )
    scan_collision_range: float = _setting(
        0.0,
        "number",
        "With no contact sensor, estimate a collision when the laser reads less than this, "
        "in metres. 0 is off.",
        may_be_zero=True,
    )
    scan_topic: str = _setting(
        "scan", "text", "The laser. If the robot has no topic of the default name, it is found."
    )
    scan_check: str = _setting(
        "on",
        "text",
        "Match the laser to the map, to tell where the robot truly started and stopped.",
        choices=("on", "off"),
    )
    teleop_topics: tuple[str, ...] = _setting(
        ("cmd_vel_teleop", "cmd_vel_joy", "cmd_vel_key", "joy_vel", "key_vel", "tab_vel"),
        "list",
        "Twist or TwistStamped topics on which a person drives the robot. By default, also any "
        "that is named like a joystick, teleop or remote control.",
    )
    estop_topic: str = _setting("", "text", "A Bool topic for the emergency stop.")
    estop_engaged: bool = _setting(True, "switch", "The value that means the stop is engaged.")

    @property
    def radius_or_assumed_m(self) -> float:
        """The robot's radius where Nav2 cannot be asked for it."""
        return ASSUMED_RADIUS_M if self.robot_radius is None else self.robot_radius


SPECS: dict[str, Spec] = {each.name: each.metadata["spec"] for each in fields(Settings)}
DEFAULTS = Settings()
