"""Libraries that only some recordings need, and that a robot set up by rosdep lacks."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from navmetrics_ros.errors import NavmetricsError


def library(module: str) -> Any:
    """The module, or an error that says how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        name = module.partition(".")[0]
        raise NavmetricsError(f"This recording needs {name}: pip install {name}") from error
