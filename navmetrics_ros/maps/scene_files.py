"""Loads a scene from a navmesh or a mesh file."""

from __future__ import annotations

import hashlib
import os
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path

import numpy as np

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.limits import MAX_SCENE_BYTES
from navmetrics_ros.maps.mesh_files import READERS, read_mesh
from navmetrics_ros.maps.scene import TO_PLAN, Scene
from navmetrics_ros.maps.walkable import Robot, sample

SUFFIXES = (".navmesh", *READERS)


def load_scene(
    path: str | os.PathLike[str],
    *,
    up: str | None = None,
    robot_radius: float = 0.1,
    robot_height: float = 1.5,
    max_step: float = 0.2,
    max_slope_deg: float = 45.0,
) -> Scene:
    """Read and prepare a scene in metres. A process keeps the last two, until their files change.

    A mesh is walkable where an upright cylinder fits, within the step and slope limits; the
    defaults are Habitat's. A .navmesh is used as it is, for the robot that it was built for.
    `up` is an axis such as "z" or "-y". It defaults to what the format declares, else to z.
    """
    file = Path(path).expanduser()
    robot = Robot(*map(float, (robot_radius, robot_height, max_step, max_slope_deg)))
    if up is not None and up not in TO_PLAN:
        raise NavmetricsError(f"up is {up!r}. Give one of {', '.join(TO_PLAN)}.")
    try:
        status = file.stat()
        if file.suffix.lower() not in SUFFIXES or not file.is_file():
            raise NavmetricsError(f"Give a file that ends in one of {', '.join(SUFFIXES)}.")
        if status.st_size > MAX_SCENE_BYTES:
            raise NavmetricsError(
                f"It has {status.st_size:,} bytes; the limit is {MAX_SCENE_BYTES:,}. "
                "Crop it, simplify it, or save it without textures."
            )
        return _prepare(file.absolute(), (status.st_mtime_ns, status.st_size), up, robot)
    except OSError as error:
        raise NavmetricsError(f"Cannot use the scene {file}. {error.strerror}.") from error
    except NavmetricsError as error:
        raise NavmetricsError(f"Cannot use the scene {file}. {error}") from error


@lru_cache(maxsize=2)
def _prepare(file: Path, _version: tuple[int, int], up: str | None, robot: Robot) -> Scene:
    # These two bring in scipy.
    from navmetrics_ros.maps.layers import surface_of
    from navmetrics_ros.maps.navmesh import read_navmesh

    if file.suffix.lower() == ".navmesh":
        if up not in (None, "y"):
            raise NavmetricsError(f"A navmesh always has y up, not {up}. Leave out --up.")
        data = file.read_bytes()
        digest = hashlib.sha256(data)
        return Scene(read_navmesh(data), up="y", digest=digest.hexdigest()[:16], name=file.name)
    vertices, faces, declared_up = read_mesh(file)
    up = up or declared_up
    digest = hashlib.sha256(repr((up, astuple(robot))).encode())
    for part in vertices, faces:
        digest.update(np.ascontiguousarray(part).data)
    surface = surface_of(sample(vertices @ TO_PLAN[up], faces, robot), robot)
    return Scene(
        surface,
        up=up,
        digest=digest.hexdigest()[:16],
        name=file.name,
        robot_radius=robot.robot_radius,
    )
