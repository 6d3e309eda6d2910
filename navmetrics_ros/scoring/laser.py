"""One laser scan, as points for the matcher."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from navmetrics_ros.arrays import Floats
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring import rigid
from navmetrics_ros.scoring.observations import Scans

if TYPE_CHECKING:
    from navmetrics_ros.maps.scan_matching import Match

_STEEPEST = 0.2
"""A beam that climbs or falls faster than this meets the floor or ceiling, which no map has."""


def match_newest(grid: Grid, scans: Scans, laser: Floats) -> Match:
    """Whether the last of these scans pins the laser on the map, and where.

    `laser` is the believed pose of the scans' frame on the map, as one row from `Tree.lookup`.
    """
    from navmetrics_ros.maps.scan_matching import match_scan

    x, y, yaw = float(laser[0, 0]), float(laser[0, 1]), float(rigid.yaws(laser)[0])
    mount = rigid.compose(rigid.invert(rigid.from_planar(x, y, yaw)), laser)
    return match_scan(grid, (x, y, yaw), beam_ends(scans, -1, mount))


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
