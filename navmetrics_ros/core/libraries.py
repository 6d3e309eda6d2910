"""Libraries that only some inputs need, and that a robot set up by rosdep lacks."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError

_APT = {name: f"python3-{name}" for name in ("zstandard", "lz4", "pandas")}
"""Those that Ubuntu ships."""


def library(module: str, *, package: str = "", needed_by: str = "This recording") -> Any:
    """The module, or an error that says how to get it. Name its `package` if pip calls it else."""
    try:
        return import_module(module)
    except (ImportError, TypeError) as error:  # Too new a release may raise the latter.
        name = module.partition(".")[0]
        how = _how_to_install(package or name)
        raise NavmetricsError(f"{needed_by} needs {name}: {how}") from error


def _how_to_install(name: str) -> str:
    if sys.prefix != sys.base_prefix:
        return f"pip install {name}"
    # From Ubuntu 24.04 on, pip refuses without the variable. Older ones do not know its flag.
    by_pip = f"PIP_BREAK_SYSTEM_PACKAGES=1 pip install {name} --user"
    return (
        f"sudo apt install {_APT[name]}, or if apt lacks it, {by_pip}" if name in _APT else by_pip
    )
