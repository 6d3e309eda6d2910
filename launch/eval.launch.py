"""Score a running robot, a simulation or a recording.

`ros2 launch navmetrics_ros eval.launch.py --show-args` lists the arguments.
"""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from navmetrics_ros.cli.options import as_flags
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import SPECS, Settings
from navmetrics_ros.core.settings_input import make_settings, read_settings_file
from navmetrics_ros.node.planner import costmap_radius_m
from navmetrics_ros.ros.names import DEFAULT_FOLDER, PLANNER_NAMESPACE

SWITCH = ["true", "false", "True", "False"]
PLANNER_PACKAGES = ("nav2_planner", "nav2_theta_star_planner", "nav2_lifecycle_manager")
RECORDER_START_S = 15.0
"""A recorder that fails sooner than this would only fail again."""


def generate_launch_description() -> LaunchDescription:
    """Every setting is an argument too. One that is left empty comes from `params_file`."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "params_file",
                default_value="",
                description="A YAML file of settings; see config/navmetrics.yaml.",
            ),
            DeclareLaunchArgument(
                "use_sim_time",
                default_value="false",
                choices=SWITCH,
                description="For RViz. Scoring follows the odometry's stamps on any clock.",
            ),
            DeclareLaunchArgument(
                "bag",
                default_value="",
                description="Replay this recording into the node, then shut down.",
            ),
            DeclareLaunchArgument(
                "rate",
                default_value="",
                description="The replay's speed. Default: as fast as it scores, or 1 with RViz.",
            ),
            DeclareLaunchArgument(
                "record",
                default_value="false",
                choices=SWITCH,
                description="Record what scoring needs, in recordings/ under the results folder.",
            ),
            DeclareLaunchArgument(
                "rviz",
                default_value="false",
                choices=SWITCH,
                description="Show the episodes in RViz.",
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=spec.help)
                for name, spec in SPECS.items()
            ),
            OpaqueFunction(function=start),
        ]
    )


def start(context: LaunchContext) -> list[Any]:
    """The processes that the arguments call for."""
    arguments = context.launch_configurations
    given = {name: arguments[name] for name in SPECS if arguments[name]}
    if given.get("namespace") == "/":
        del given["namespace"]
    pushed = arguments.get("ros_namespace", "").rstrip("/")
    file, bag = arguments["params_file"], arguments["bag"]
    stored = read_settings_file(file, namespace=given.get("namespace", pushed)) if file else {}
    settings = make_settings({"shortest_path": "nav2", "namespace": pushed}, stored, given)
    given["shortest_path"] = settings.shortest_path
    record, rviz = (arguments[name].lower() == "true" for name in ("record", "rviz"))
    if record and bag:
        raise NavmetricsError("record:=true is for a live run. Leave it out when giving bag:=.")

    replay = ["--bag", bag, "--rate", arguments["rate"] or ("1" if rviz else "0")] if bag else []
    actions = [evaluator(settings, given, file, replay)]
    if settings.shortest_path != "geodesic":
        actions += reference_planner(settings)
    if record:
        actions.append(recorder(settings))
    if rviz:
        actions.append(viewer(settings, arguments["use_sim_time"].lower() == "true", bool(bag)))
    return actions


def evaluator(settings: Settings, given: dict[str, str], file: str, replay: list[str]) -> Node:
    """The node. When it exits, so does everything else."""

    def on_exit(event: Any, context: LaunchContext) -> Any:
        if event.returncode > 0:
            raise NavmetricsError("eval_node stopped with an error; see above.")
        return None if context.is_shutdown else Shutdown(reason="scoring has finished")

    return Node(
        package="navmetrics_ros",
        executable="eval_node",
        namespace=settings.namespace or None,
        arguments=replay,
        ros_arguments=["--params-file", file] if file else None,
        parameters=[{name: ParameterValue(text, value_type=str) for name, text in given.items()}],
        output="screen",
        on_exit=on_exit,
        # A large map may still be being searched for the last episode.
        sigterm_timeout="30",
    )


def reference_planner(settings: Settings) -> list[Any]:
    """A planner_server that shares no topic with the robot."""
    try:
        for package in PLANNER_PACKAGES:
            get_package_share_directory(package)
    except PackageNotFoundError:
        return [LogInfo(msg=f"{package} is not installed, so the shortest path is the geodesic.")]
    namespace = f"{settings.namespace}/{PLANNER_NAMESPACE}"
    config = yaml.safe_load(shared("reference_planner.yaml").read_text())
    planner, costmap = config["planner_server"], config["global_costmap"]
    if os.environ.get("ROS_DISTRO") == "humble":
        planner["Shortest"]["plugin"] = planner["Shortest"]["plugin"].replace("::", "/")
    outer_m = costmap_radius_m(settings.radius_or_assumed_m)
    costmap["robot_radius"] = costmap["inflation_layer"]["inflation_radius"] = outer_m
    costmap["static_layer"]["map_topic"] = f"{namespace}/map"
    common = {
        "namespace": namespace,
        "remappings": [
            (f"/{name}", f"{namespace}/{name}") for name in ("tf", "tf_static", "diagnostics")
        ],
        "ros_arguments": ["--disable-rosout-logs", "--log-level", "error"],
        "output": "screen",
    }
    # With no node name, the parameters reach the costmap's node too.
    lifecycle = {"autostart": True, "bond_timeout": 0.0, "node_names": ["planner_server"]}
    clock = {"use_sim_time": False}
    return [
        Node(
            package="nav2_planner",
            executable="planner_server",
            parameters=[planner, costmap, clock],
            **common,
        ),
        Node(
            package="nav2_lifecycle_manager",
            executable="lifecycle_manager",
            parameters=[lifecycle, clock],
            **common,
        ),
    ]


def recorder(settings: Settings) -> ExecuteProcess:
    """`navmetrics record`, with the same settings. No trial goes unrecorded in silence."""
    started_s = time.monotonic()

    def on_exit(event: Any, context: LaunchContext) -> Any:
        if context.is_shutdown:
            return None
        log = get_logger("record")
        if event.returncode == 0:
            log.warning(f"The recorder was stopped. Nothing after {bag} is recorded.")
            return None
        if time.monotonic() - started_s < RECORDER_START_S:
            raise NavmetricsError(
                "The recorder has died; see above. Mend that, or launch without record:=true."
            )
        log.error(f"The recorder has died, so {bag} ends here. Starting another bag.")
        return recorder(settings)

    folder = Path(settings.out or DEFAULT_FOLDER + settings.namespace).expanduser()
    bag = folder / "recordings" / time.strftime("%Y-%m-%d_%H-%M-%S")
    command = [sys.executable, "-m", "navmetrics_ros", "record", *as_flags(settings)]
    return ExecuteProcess(
        cmd=[*command, "--out", str(bag)],
        name="record",
        output="screen",
        on_exit=on_exit,
        sigterm_timeout="30",
    )


def viewer(settings: Settings, use_sim_time: bool, from_bag: bool) -> Node:
    """RViz. A replay publishes no map, so there it shows the reference planner's."""
    own_map = from_bag or bool(settings.map)
    topics = {
        "/tf": "tf",
        "/tf_static": "tf_static",
        "map": f"{PLANNER_NAMESPACE}/map" if own_map else settings.map_topic,
        "plan": settings.plan_topic,
    }
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=settings.namespace or None,
        arguments=["-d", str(shared("navmetrics.rviz"))],
        parameters=[{"use_sim_time": use_sim_time and not from_bag}],
        remappings=[(name, target) for name, target in topics.items() if target],
    )


def shared(name: str) -> Path:
    """An installed configuration file."""
    return Path(get_package_share_directory("navmetrics_ros"), "config", name)
