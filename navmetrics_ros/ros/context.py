"""Joining ROS, as every process of ours does."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions


def join_ros(arguments: Sequence[str] = ()) -> None:
    """Start the default context. It outlives Ctrl-C, so that the caller can finish its work.

    A Fast DDS Discovery Server tells a plain client only of the topics that it already uses, and
    we look for topics by type and by name. So this process and its children are super clients,
    whatever the shell says. Without a server the variable has no effect.
    """
    os.environ["ROS_SUPER_CLIENT"] = "true"
    rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)


def hidden_node(name: str) -> Node:
    """A node that `ros2 node list` leaves out, with no log or parameter services."""
    return Node(f"_{name}_{os.getpid()}", enable_rosout=False, start_parameter_services=False)


@contextmanager
def quiet_node(name: str) -> Iterator[Node]:
    """Join ROS with a hidden node, and leave signals to the caller."""
    join_ros()
    node = hidden_node(name)
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()
