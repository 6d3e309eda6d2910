"""A simulated robot with Nav2 and the evaluator, in a Gazebo world that is made from a map.

`ros2 launch navmetrics_ros gazebo.launch.py --show-args` lists the arguments.
"""

from __future__ import annotations

import math
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnShutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.files import load_map
from navmetrics_ros.maps.geodesic import Geodesic

SHARE = Path(get_package_share_directory("navmetrics_ros"))
CONFIG = SHARE / "config" / "gazebo"
SIMULATED_CLOCK = {"use_sim_time": True}
ROBOT_RADIUS_M = 0.22
LIDAR_POSE = ["--z", "0.25", "--frame-id", "base_link", "--child-frame-id", "base_scan"]
NAV2_SERVERS = {
    "map_server": "nav2_map_server",
    "amcl": "nav2_amcl",
    "controller_server": "nav2_controller",
    "planner_server": "nav2_planner",
    "behavior_server": "nav2_behaviors",
    "bt_navigator": "nav2_bt_navigator",
}


def generate_launch_description() -> LaunchDescription:
    """The arguments of eval.launch.py, such as out:= and labels:=, are taken too."""
    return LaunchDescription(
        [
            DeclareLaunchArgument("map", description="The map's YAML file."),
            DeclareLaunchArgument("x", description="Where the robot starts on the map, in metres."),
            DeclareLaunchArgument("y", description="Where the robot starts on the map, in metres."),
            DeclareLaunchArgument("yaw", default_value="0", description="Its heading, in radians."),
            DeclareLaunchArgument(
                "headless",
                default_value="false",
                choices=["true", "false", "True", "False"],
                description="Run Gazebo without its window, and without needing a display.",
            ),
            DeclareLaunchArgument(
                "nav2_params",
                default_value=str(CONFIG / "nav2.yaml"),
                description="Nav2's parameters.",
            ),
            DeclareLaunchArgument(
                "params_file",
                default_value=str(CONFIG / "navmetrics.yaml"),
                description="The evaluator's settings.",
            ),
            OpaqueFunction(function=start),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(SHARE / "launch" / "eval.launch.py")),
                launch_arguments={"use_sim_time": "true"}.items(),
            ),
        ]
    )


def start(context: LaunchContext) -> list[Any]:
    """Gazebo, the bridge and Nav2."""
    arguments = context.launch_configurations
    if arguments.get("namespace", "").strip("/"):
        raise NavmetricsError("The example robot has no namespace. Leave namespace:= out.")
    if shutil.which("gz") is None:
        raise NavmetricsError("Gazebo's `gz` command is missing. Install ros-jazzy-ros-gz.")
    map_file, nav2_params = (Path(arguments[n]).expanduser() for n in ("map", "nav2_params"))
    if not nav2_params.is_file():
        raise NavmetricsError(f"There is no file {nav2_params}. Check nav2_params:=.")
    pose = start_pose(arguments, map_file)
    folder = tempfile.TemporaryDirectory(prefix="navmetrics_gazebo_")
    world = make_world(map_file, pose, Path(folder.name))
    headless = ["-s", "--headless-rendering"] if arguments["headless"].lower() == "true" else []
    return [
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())),
        ExecuteProcess(
            cmd=["gz", "sim", "-r", *headless, str(world)],
            name="gazebo",
            output="screen",
            on_exit=end_with("Gazebo"),
        ),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            parameters=[{"config_file": str(CONFIG / "bridge.yaml")}],
            output="screen",
            on_exit=end_with("ros_gz_bridge"),
        ),
        Node(
            package="tf2_ros",
            executable="static_transform_publisher",
            arguments=LIDAR_POSE,
        ),
        *nav2(map_file, nav2_params, pose),
    ]


def end_with(name: str) -> Callable[[Any, LaunchContext], Any]:
    """An exit handler for a process that the rest is of no use without."""
    return lambda _, context: None if context.is_shutdown else Shutdown(reason=f"{name} has exited")


def start_pose(arguments: dict[str, str], map_file: Path) -> dict[str, float]:
    """x, y and yaw, which must leave the robot clear of the walls."""
    try:
        pose = {name: float(arguments[name]) for name in ("x", "y", "yaw")}
    except ValueError:
        pose = {"x": math.nan}
    if not all(map(math.isfinite, pose.values())):
        raise NavmetricsError("Give x:=, y:= and yaw:= as numbers, such as 1.5.")
    point = pose["x"], pose["y"]
    if not Geodesic(load_map(map_file), robot_radius=ROBOT_RADIUS_M).is_free(point):
        raise NavmetricsError(
            f"The robot does not fit at {point} on {map_file}. Give x:= and y:= in free space."
        )
    return pose


def make_world(map_file: Path, pose: dict[str, float], folder: Path) -> Path:
    """The map's world with the robot in it."""
    path = folder / "world.sdf"
    command = [sys.executable, "-m", "navmetrics_ros", "world", str(map_file), "--out", str(path)]
    made = subprocess.run(command, capture_output=True, text=True)
    if made.returncode:
        raise NavmetricsError(made.stderr.strip())
    document, robot = ElementTree.parse(path), ElementTree.parse(CONFIG / "robot.sdf").getroot()[0]
    ElementTree.SubElement(robot, "pose").text = "{x} {y} 0 0 0 {yaw}".format(**pose)
    document.getroot()[0].append(robot)
    document.write(path)
    return path


def nav2(map_file: Path, params: Path, pose: dict[str, float]) -> list[Node]:
    """The servers that NavigateToPose needs, localised where the robot starts."""
    own = {
        "map_server": {"yaml_filename": str(map_file.resolve())},
        "amcl": {"set_initial_pose": True, "initial_pose": pose},
    }
    servers = [
        Node(
            package=package,
            executable=name,
            parameters=[str(params), SIMULATED_CLOCK | own.get(name, {})],
            ros_arguments=[] if name == "bt_navigator" else ["--log-level", "warn"],
            output="screen",
        )
        for name, package in NAV2_SERVERS.items()
    ]
    manager = Node(
        package="nav2_lifecycle_manager",
        executable="lifecycle_manager",
        name="lifecycle_manager_navigation",
        parameters=[{"autostart": True, "bond_timeout": 0.0, "node_names": list(NAV2_SERVERS)}],
        output="screen",
    )
    return [*servers, manager]
