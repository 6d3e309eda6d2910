"""Settings as ROS parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import SPECS, Settings
from navmetrics_ros.core.settings_input import (
    as_layer,
    check_values,
    make_settings,
    read_settings_file,
)
from navmetrics_ros.ros.names import DEFAULT_FOLDER

EXCLUDE_REASON = "exclude_reason"


def split_parameter_files(argv: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments without `--params-file FILE`, and those files.

    The node reads them as `navmetrics eval --config` does, where ROS would pass over a misspelt
    setting or node name in silence.
    """
    rest, files, words = [], [], iter(argv)
    for word in words:
        if word == "--params-file":
            files.append(next(words, ""))
        else:
            rest.append(word)
    return rest, files


def read_settings(node: Node, files: Sequence[str], bag: str | None = None) -> Settings:
    """The settings from the files and, above them, the node's parameter overrides."""
    overrides = {name: node.get_parameter(name).value for name in node.get_parameters_by_prefix("")}
    namespace = str(overrides.get("namespace") or node.get_namespace().rstrip("/"))
    finder = None
    if bag:
        from navmetrics_ros.sources.bags.robots import robot_finder

        finder = robot_finder([bag], overrides)
    layers = [
        read_settings_file(file, namespace=namespace, node_name=node.get_name(), find_robots=finder)
        for file in files
    ]
    settings = make_settings(*layers, overrides)
    namespace = settings.namespace or node.get_namespace().rstrip("/")
    # Absolute, because the trial runner asks for it from another working directory.
    out = Path(settings.out or DEFAULT_FOLDER + namespace).expanduser().absolute()
    return replace(settings, namespace=namespace, out=str(out))


def declare(node: Node, settings: Settings, on_labels: Callable[[Mapping[str, str]], None]) -> None:
    """Describe every setting. Only `labels` can change; a label that is dropped is sent as ""."""
    values = as_layer(settings)
    values["labels"] = [f"{key}={value}" for key, value in settings.labels.items()]
    for name, spec in SPECS.items():
        _declare(node, name, values[name], spec.help, read_only=name != "labels")
    reason = "The reason that ~/exclude_last_episode records."
    given = node.get_parameter(EXCLUDE_REASON).value if node.has_parameter(EXCLUDE_REASON) else ""
    _declare(node, EXCLUDE_REASON, given, reason, read_only=False)
    keys = set(settings.labels)

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == "use_sim_time" and parameter.value:
                why = "The node keeps time by odometry and has no use for /clock."
                return SetParametersResult(successful=False, reason=why)
            if parameter.name == "labels":
                try:
                    labels = check_values({"labels": parameter.value}).get("labels", {})
                except NavmetricsError as error:
                    return SetParametersResult(successful=False, reason=str(error))
                on_labels({**dict.fromkeys(keys, ""), **labels})
                keys.update(labels)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)


def _declare(node: Node, name: str, value: Any, description: str, *, read_only: bool) -> None:
    if node.has_parameter(name):
        node.undeclare_parameter(name)
    descriptor = ParameterDescriptor(
        description=description, read_only=read_only, dynamic_typing=True
    )
    node.declare_parameter(name, value, descriptor, ignore_override=True)
