"""`navmetrics record`."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from navmetrics_ros.cli.options import setting_options, settings_from
from navmetrics_ros.core.errors import NavmetricsError


@click.command()
@click.option(
    "--out",
    "folder",
    metavar="BAGDIR",
    help="The new bag. [default: navmetrics_DATE_TIME]",
)
@setting_options(without=("out",))
def command(folder: str | None, **options: Any) -> None:
    """Record what scoring needs, until Ctrl-C.

    Give it the settings that you will score with, since they name the topics.
    """
    settings = settings_from(options)
    bag = Path(folder or time.strftime("navmetrics_%Y-%m-%d_%H-%M-%S")).expanduser().absolute()
    if os.path.lexists(bag):
        raise NavmetricsError(f"{bag} exists, and is never overwritten. Give another --out.")
    if not (shutil.which("ros2") and find_spec("ros2bag")):
        raise NavmetricsError(
            "Recording needs `ros2 bag`. Source ROS 2's setup.bash; if it is still missing, "
            "sudo apt install ros-$ROS_DISTRO-rosbag2."
        )
    try:
        bag.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=bag.parent).close()
    except OSError as error:
        raise NavmetricsError(
            f"Cannot write to {bag.parent}: {error.strerror}. Give another --out."
        ) from error

    from navmetrics_ros.record.recorder import record

    record(bag, settings)
