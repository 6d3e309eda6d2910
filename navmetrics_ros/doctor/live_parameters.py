"""Reading the goal tolerance from Nav2's controller, without ever waiting long."""

from __future__ import annotations

from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from navmetrics_ros.doctor.tolerance import CHECKERS, CONTROLLER, TOLERANCE, goal_tolerances
from navmetrics_ros.messages.topics import resolve

_PATIENCE_S = 2.0


class ControllerParameters:
    """Make it early: a reply is lost if the server has not yet discovered the client."""

    def __init__(self, node: Node, namespace: str) -> None:
        self._node = node
        service = resolve(f"{CONTROLLER}/get_parameters", namespace)
        self._client = node.create_client(GetParameters, service)

    def goal_tolerances(self) -> dict[str, float]:
        """Empty if the controller is absent, unconfigured or silent."""
        values = self._get([CHECKERS])
        if CHECKERS in values:
            checkers = values[CHECKERS].string_array_value
            values |= self._get([f"{checker}.{TOLERANCE}" for checker in checkers])
        return goal_tolerances(values)

    def _get(self, names: list[str]) -> dict[str, Any]:
        if not self._client.service_is_ready():
            return {}
        future = self._client.call_async(GetParameters.Request(names=names))
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        executor.spin_until_future_complete(future, timeout_sec=_PATIENCE_S)
        executor.remove_node(self._node)
        executor.shutdown()
        # If one name is undeclared, the reply holds no values at all.
        return dict(zip(names, future.result().values, strict=False)) if future.done() else {}
