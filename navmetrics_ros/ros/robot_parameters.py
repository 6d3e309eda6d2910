"""The robot's top speed and radius, from Nav2's parameters. Nothing here waits."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from std_msgs.msg import String

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.footprints import inscribed_radii, whole_centimetres
from navmetrics_ros.messages.own import ROBOT_TOPIC, robot_to_json
from navmetrics_ros.messages.topics import resolve
from navmetrics_ros.ros.qos import latched
from navmetrics_ros.scoring.observations import Robot
from navmetrics_ros.scoring.tracking.series import SECOND

_LOG = logging.getLogger(__name__)
_CONTROLLER, _SMOOTHER = "controller_server", "velocity_smoother"
_COSTMAP = "global_costmap/global_costmap"
_WANTED = {
    # MPPI; DWB and TEB; Regulated Pure Pursuit, by its two names; Graceful.
    _CONTROLLER: ("vx_max", "max_vel_x", "desired_linear_vel", "max_linear_vel", "v_linear_max"),
    _SMOOTHER: ("max_velocity",),
    _COSTMAP: ("footprint", "robot_radius", "footprint_padding"),
}
_FIELDS = {
    ParameterType.PARAMETER_DOUBLE: "double_value",
    ParameterType.PARAMETER_STRING: "string_value",
    ParameterType.PARAMETER_DOUBLE_ARRAY: "double_array_value",
}
_RETRY = 3 * SECOND
_REFRESH = 30 * SECOND


def top_speed(controller: Mapping[str, Any], smoother: Mapping[str, Any]) -> float | None:
    """The fastest controller's forward speed, capped by the velocity smoother's."""
    limits = [max((v for v in controller.values() if isinstance(v, float)), default=0.0)]
    with suppress(LookupError, TypeError, ValueError):
        limits.append(float(smoother["max_velocity"][0]))
    return min((each for each in limits if 0 < each < np.inf), default=None)


def footprint_radius(costmap: Mapping[str, Any]) -> float | None:
    """What the footprint would give if it were published: Nav2's polygon, padded as it pads."""
    with suppress(LookupError, TypeError, ValueError):
        corners = np.array(json.loads(costmap.get("footprint") or "[]"), float)
        if len(corners) < 3:
            angles = np.arange(16) * np.pi / 8
            corners = costmap["robot_radius"] * np.column_stack([np.cos(angles), np.sin(angles)])
        corners += np.sign(corners) * costmap.get("footprint_padding", 0.0)
        radius_m = float(inscribed_radii(corners))
        return whole_centimetres(radius_m) if np.isfinite(radius_m) else None
    return None


class _Server:
    """One node's parameters. They are listed first: one unknown name would empty the reply."""

    def __init__(self, node: Node, name: str, wanted: tuple[str, ...]) -> None:
        self.values: dict[str, Any] = {}
        self._list = node.create_client(ListParameters, f"{name}/list_parameters")
        self._get = node.create_client(GetParameters, f"{name}/get_parameters")
        self._wanted = wanted
        self._names: list[str] = []
        self._future: Any = None
        self._ask_at = 0
        self._is_silent = False

    def poll(self, now: int) -> bool:
        """Take the next step, and say whether a reply is worth waiting for."""
        if self._future is not None and self._future.done():
            reply, self._future, self._is_silent = self._future.result(), None, False
            if self._names:
                self.values = {
                    name: getattr(value, _FIELDS[value.type])
                    for name, value in zip(self._names, reply.values, strict=False)
                    if value.type in _FIELDS
                }
                self._ask_at = now + _REFRESH
            elif names := [n for n in reply.result.names if n.split(".")[-1] in self._wanted]:
                self._names, self._ask_at = names, now + _RETRY
                self._future = self._get.call_async(GetParameters.Request(names=names))
        elif now >= self._ask_at:
            if self._future is not None:
                (self._get if self._names else self._list).remove_pending_request(self._future)
                self._is_silent = True
            self._names, self._future = [], None
            if self._list.service_is_ready() and self._get.service_is_ready():
                self._future = self._list.call_async(ListParameters.Request())
                self._ask_at = now + _RETRY
        return self._future is not None and not self._is_silent


class RobotParameters:
    """What it learns reaches the evaluator by topic, so that a recording carries it too."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        topic = resolve(ROBOT_TOPIC, settings.namespace)
        self._publisher = node.create_publisher(String, topic, latched(1))
        self._servers: dict[str, _Server] = {}
        self._told = Robot(0)
        self._values: dict[str, dict[str, Any]] = {}
        self._changed = self._look_at = 0

    def look_again(self, now: int) -> None:
        """The graph has changed. Missing servers are looked for now, and then ever more seldom."""
        self._changed = self._look_at = now

    def poll(self, namespace: str, now: int, *, has_footprint: bool) -> None:
        """Call it now and then while Nav2 runs. The node must be spinning on another thread."""
        names = [_CONTROLLER, _SMOOTHER] if self._settings.max_speed is None else []
        if self._settings.robot_radius is None and not has_footprint:
            names.append(_COSTMAP)
        if now >= self._look_at and (missing := set(names) - set(self._servers)):
            self._look_at = now + min(now - self._changed, _REFRESH)
            self._connect(missing, namespace)
        servers = {name: self._servers[name] for name in names if name in self._servers}
        awaited = [server.poll(now) for server in servers.values()]
        values = {name: servers[name].values if name in servers else {} for name in _WANTED}
        if any(awaited) or values == self._values:
            return
        self._values = values
        speed = top_speed(values[_CONTROLLER], values[_SMOOTHER])
        robot = Robot(0, footprint_radius(values[_COSTMAP]), speed)
        if robot != self._told:
            if speed and speed != self._told.max_speed:
                _LOG.info("The top speed is %g m/s, by Nav2's parameters.", speed)
            self._told = robot
            self._publisher.publish(String(data=robot_to_json(robot)))

    def _connect(self, names: Iterable[str], namespace: str) -> None:
        """Only to those that exist: Fast DDS offers each message to every client that we have."""
        services = dict(self._node.get_service_names_and_types())
        for name in names:
            full_name = resolve(name, namespace)
            if self._node.resolve_service_name(f"{full_name}/list_parameters") in services:
                self._servers[name] = _Server(self._node, full_name, _WANTED[name])
