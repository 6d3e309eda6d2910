"""Message classes by name, imported only when a topic calls for them."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any

from navmetrics_ros.messages.raw import Channel


@cache
def message_class(type_name: str) -> Any:
    """The class of a topic's type. Raises ImportError if its package is not installed."""
    package, kind, name = type_name.split("/")
    outer, _, inner = name.partition("_") if kind == "action" else (name, "", "")
    try:
        found = getattr(import_module(f"{package}.{kind}"), outer)
        if inner == "FeedbackMessage":
            return found.Impl.FeedbackMessage
        return found.Impl.SendGoalService.Event if inner == "SendGoal_Event" else found
    except AttributeError as error:
        raise ImportError(f"{package} has no {name}") from error


def is_installed(type_name: str) -> bool:
    """Whether this machine has the message type."""
    try:
        return bool(message_class(type_name))
    except ImportError:
        return False


def deserialize(channel: Channel, data: bytes) -> Any:
    """One message, decoded by rclpy."""
    from rclpy.serialization import deserialize_message

    return deserialize_message(data, message_class(channel.type_name))
