"""One laser scan, as points for the matcher."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.observations import Scans
from navmetrics_ros.scoring.tracking import rigid

if TYPE_CHECKING:
    from navmetrics_ros.maps.scan_matching import Match

_STEEPEST = 0.2
"""A beam that climbs or falls faster than this meets the floor or ceiling, which no map has."""


@dataclass(frozen=True)
class View:
    """What the laser saw, in the frame of a robot that believes itself at `belief`."""

    grid: Grid = field(compare=False)
    ends: Floats = field(compare=False)
    belief: tuple[float, float, float]
    laser: tuple[float, float]
    content: tuple[str, bytes] = field(repr=False)
    """The map and the ends, by which equal views are known."""

    @classmethod
    def of(cls, grid: Grid, belief: Floats, mount: Floats, ends: Floats) -> View:
        """From the poses of the robot on the map and of the laser on the robot."""
        laser = float(mount[0, 0]), float(mount[0, 1])
        return cls(grid, ends, _planar(belief), laser, (grid.id, ends.tobytes()))

    def match(self) -> Match:
        """Some tens of milliseconds, once: a running episode's start is asked for many times."""
        return _match(self)


@lru_cache(maxsize=4)
def _match(view: View) -> Match:
    from navmetrics_ros.maps.scan_matching import match_scan

    return match_scan(view.grid, view.belief, view.ends, view.laser)


def _planar(pose: Floats) -> tuple[float, float, float]:
    return float(pose[0, 0]), float(pose[0, 1]), float(rigid.yaws(pose)[0])


def match_newest(grid: Grid, scans: Scans, laser: Floats) -> Match:
    """Whether the last of these scans pins the laser on the map, and where.

    `laser` is the believed pose of the scans' frame on the map, as one row from `Tree.lookup`.
    """
    mount = rigid.compose(rigid.invert(rigid.from_planar(*_planar(laser))), laser)
    return View.of(grid, laser, mount, beam_ends(scans, -1, mount)).match()


def beam_ends(scans: Scans, row: int, mount: Floats) -> Floats:
    """x, y of each return, in the frame in which the laser's pose is `mount`.

    Drivers say "nothing" with NaN, an infinity, zero or the end of their range.
    """
    ranges_m = scans.ranges_m[row].astype(float)
    beams = np.flatnonzero((ranges_m > max(scans.range_min_m, 0)) & (ranges_m < scans.range_max_m))
    angles, ranges_m = scans.first_angle_rad + scans.angle_step_rad * beams, ranges_m[beams]
    ends = np.tile(rigid.IDENTITY, (len(beams), 1))
    ends[:, 0], ends[:, 1] = ranges_m * np.cos(angles), ranges_m * np.sin(angles)
    ends = rigid.compose(mount, ends)
    level: Floats = ends[np.abs(ends[:, 2] - mount[0, 2]) <= _STEEPEST * ranges_m, :2]
    return level
