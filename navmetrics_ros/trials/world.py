"""A Gazebo world with a map's walls."""

from __future__ import annotations

import logging
import re

import numpy as np

from navmetrics_ros.core.arrays import Mask
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.grid import OCCUPIED, Grid

MAX_BOXES = 20_000
SLOW_BOXES = 3_000

Box = tuple[int, int, int, int]
"""First column, first row, and the column and row just beyond."""

_LOG = logging.getLogger(__name__)

_WORLD = """<?xml version="1.0"?>
<sdf version="1.9">
  <world name="{name}">
    <physics name="default" type="ignored">
      <max_step_size>0.005</max_step_size>
      <real_time_factor>1</real_time_factor>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <plugin filename="gz-sim-contact-system" name="gz::sim::systems::Contact"/>
    <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
      <render_engine>ogre2</render_engine>
    </plugin>
    <light name="sun" type="directional">
      <cast_shadows>false</cast_shadows>
      <diffuse>0.9 0.9 0.9 1</diffuse>
      <direction>-0.4 0.2 -0.9</direction>
    </light>
    <model name="ground_plane">
      <static>true</static>
      <link name="link">
        <pose>{centre} 0 0 0 0</pose>
        <collision name="collision">{floor}</collision>
        <visual name="visual">{floor}{light_grey}</visual>
      </link>
    </model>
    <model name="walls">
      <static>true</static>
      <link name="link">
{walls}
      </link>
    </model>
  </world>
</sdf>
"""
_FLOOR = "<geometry><plane><normal>0 0 1</normal><size>{size}</size></plane></geometry>"
_BOX = "<pose>{centre} 0 0 0</pose><geometry><box><size>{size}</size></box></geometry>"
_GREY = "<material><ambient>{0} {0} {0} 1</ambient><diffuse>{0} {0} {0} 1</diffuse></material>"


def world_sdf(grid: Grid, *, name: str, wall_height_m: float) -> str:
    """A world in the map's frame whose boxes cover exactly the occupied cells."""
    boxes = merge_cells(grid.cells == OCCUPIED)
    if len(boxes) > SLOW_BOXES:
        _LOG.warning(
            "The walls take %d boxes, which may not run in real time. Clean or crop the map.",
            len(boxes),
        )
    walls = []
    for number, box in enumerate(boxes):
        low, high = grid.to_metres([box[:2], box[2:]])
        shape = _BOX.format(
            centre=_numbers(*(low + high) / 2, wall_height_m / 2),
            size=_numbers(*(high - low), wall_height_m),
        )
        walls.append(f'        <collision name="wall_{number}">{shape}</collision>')
        walls.append(
            f'        <visual name="wall_{number}_look">{shape}{_GREY.format(0.4)}</visual>'
        )
    left, right, bottom, top = grid.extent
    return _WORLD.format(
        name=re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "map",
        centre=_numbers((left + right) / 2, (bottom + top) / 2),
        floor=_FLOOR.format(size=_numbers(right - left + 2, top - bottom + 2)),
        light_grey=_GREY.format(0.85),
        walls="\n".join(walls),
    )


def merge_cells(occupied: Mask) -> list[Box]:
    """Few boxes that together cover the set cells and no others. They may overlap.

    Each cell that is still bare gets the larger of two boxes: the widest through it, grown up and
    down, or the tallest, grown sideways.
    """
    bare, boxes = occupied.copy(), []
    for row in np.flatnonzero(occupied.any(axis=1)).tolist():
        for column in np.flatnonzero(bare[row]).tolist():
            if not bare[row, column]:
                continue
            bottom, left, top, right = _grow(occupied.T, row, column)
            options = (_grow(occupied, column, row), (left, bottom, right, top))
            box = max(options, key=lambda b: np.count_nonzero(bare[b[1] : b[3], b[0] : b[2]]))
            bare[box[1] : box[3], box[0] : box[2]] = False
            boxes.append(box)
            if len(boxes) > MAX_BOXES:
                raise NavmetricsError(
                    f"The map's walls need over {MAX_BOXES:,} boxes, too many to simulate. Remove "
                    "the speckle from the map, crop it, or use a coarser resolution."
                )
    return boxes


def _grow(occupied: Mask, column: int, row: int) -> Box:
    line = occupied[row]
    left, right = column + 1 - _run(line[column::-1]), column + _run(line[column:])
    bottom, top = row, row + 1
    while bottom > 0 and occupied[bottom - 1, left:right].all():
        bottom -= 1
    while top < len(occupied) and occupied[top, left:right].all():
        top += 1
    return left, bottom, right, top


def _run(line: Mask) -> int:
    return int(line.argmin()) or len(line)


def _numbers(*values: float) -> str:
    return " ".join(f"{round(float(value), 6) + 0.0:.12g}" for value in values)
