"""Moving a model in Gazebo. It goes through `gz`, as older bridges carry no set_pose service."""

from __future__ import annotations

import re
import subprocess

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.scoring.tracking import rigid

_NAME = re.compile(r"[\w.-]+")
_POSITION = re.compile(r"\[ *\S+[ |]+\S+[ |]+(-?[\d.]+) *\]")


class GazeboModel:
    """A model in the one world that is running."""

    def __init__(self, name: str, *, origin: tuple[float, ...], patience_s: float) -> None:
        """`origin` is the world's x, y and yaw on the map, or empty if the two coincide."""
        if not _NAME.fullmatch(name):
            raise NavmetricsError(f"{name!r} is no model name. `gz model --list` shows them.")
        self._name, self._patience_s = name, patience_s
        self._from_map = rigid.invert(rigid.from_planar(*(origin or (0.0, 0.0, 0.0))))
        services = re.findall(r"^/world/[^/\s]+/set_pose$", self._gz("service", "-l"), re.MULTILINE)
        if len(services) != 1:
            raise NavmetricsError(
                f"--between reset needs one running Gazebo world, and found {len(services)}. "
                "Check GZ_PARTITION. For a simulator that follows initialpose, give --gz-model ''."
            )
        self._service = services[0]
        # set_pose reports success for any name, so the model is looked up first.
        position = _POSITION.search(self._gz("model", "-m", name, "-p").partition("Pose")[2])
        if position is None:
            raise NavmetricsError(
                f"Gazebo has no model called {name}. Give the robot's as --gz-model; "
                "`gz model --list` shows them."
            )
        self._height_m = float(position[1])

    def move_to(self, pose: Pose) -> None:
        """Put the model upright at a pose on the map, at the height where it first stood."""
        placed = rigid.compose(self._from_map, rigid.from_planar(*pose[:2], pose[2] or 0.0))
        x, y, _, _, _, z, w = placed[0].tolist()
        request = (
            f'name: "{self._name}" position {{x: {x} y: {y} z: {self._height_m}}} '
            f"orientation {{z: {z} w: {w}}}"
        )
        answer = self._gz(
            *("service", "-s", self._service, "--req", request),
            *("--reqtype", "gz.msgs.Pose", "--reptype", "gz.msgs.Boolean"),
            *("--timeout", str(int(self._patience_s * 500))),
        )
        if "data: true" not in answer:
            raise NavmetricsError(f"Gazebo did not answer {self._service}. Is it still running?")

    def _gz(self, *arguments: str) -> str:
        try:
            return subprocess.run(
                ["gz", *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=self._patience_s,
                # Ctrl-C is the runner's to handle.
                start_new_session=True,
            ).stdout
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NavmetricsError(
                f"--between reset needs Gazebo's `gz` command, which failed: {error}. For a "
                "simulator that follows initialpose, give --gz-model ''."
            ) from error
