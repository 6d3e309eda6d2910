"""Libraries that only some recordings need, and that a robot set up by rosdep lacks."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError

_APT = {"zstandard": "python3-zstandard", "lz4": "python3-lz4"}
"""rosdep has no key for these, so package.xml cannot ask for them."""


def library(module: str) -> Any:
    """The module, or an error that says how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        name = module.partition(".")[0]
        raise NavmetricsError(f"This recording needs {name}: {_how_to_install(name)}") from error


def _how_to_install(name: str) -> str:
    if sys.prefix != sys.base_prefix:
        return f"pip install {name}"
    # From Ubuntu 24.04 on, pip refuses without the variable. Older ones do not know its flag.
    by_pip = f"PIP_BREAK_SYSTEM_PACKAGES=1 pip install {name} --user"
    return (
        f"sudo apt install {_APT[name]}, or if apt lacks it, {by_pip}" if name in _APT else by_pip
    )
