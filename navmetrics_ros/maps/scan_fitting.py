"""Poses at which a scan lies on the walls: a search on a lattice, then least squares.

A pose is a row of x, y, yaw and depth. Depth is how far behind the faces of their cells the walls'
surfaces lie: nothing in a simulator that casts rays on the map, half a cell or more in a map made
by SLAM. It is fitted with the pose, because either guess would shift a robot in a corner.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from navmetrics_ros.core.arrays import Floats, Points
from navmetrics_ros.maps.walls import Walls

_SEARCH_BEAMS = 100
_TYPICAL_RANGE_M = 3.5
_LEVELS = 15
_DEPTH_CELLS = 0.25
_DEPTH_WEIGHT = 2.0
_DAMPING = np.diag([0.5, 0.5, 0.5, 0.0])
_HELD = 1e6
_MOMENTUM = 0.6
_SETTLED_M = 0.0005


@dataclass(frozen=True, eq=False)
class Beams:
    """Where each beam began and ended, in the robot's frame."""

    lasers: Points
    ends: Points

    def placed(self, poses: Floats) -> tuple[Points, Points]:
        """On the map, with one row for each pose."""
        places, turns = poses[:, :1] + 1j * poses[:, 1:2], np.exp(1j * poses[:, 2:3])
        return places + turns * self.lasers, places + turns * self.ends

    def at_most(self, count: int) -> Beams:
        """An even choice of them."""
        rows = np.linspace(0, len(self.ends) - 1, min(count, len(self.ends))).astype(int)
        return Beams(self.lasers[rows], self.ends[rows])


class Lattice(NamedTuple):
    """How far a search reaches to each side and turns each way, how finely, and what it keeps."""

    reach_m: float
    turn_rad: float
    step_m: float
    peaks: int


def search(walls: Walls, beams: Beams, around: Floats, lattice: Lattice) -> Floats:
    """The best local maxima of the fit on a lattice around a pose."""
    reach_m, turn_rad, step_m, count = lattice
    centre, ends = complex(*around[:2]), beams.at_most(_SEARCH_BEAMS).ends
    reach, sight = round(reach_m / step_m), math.ceil(np.abs(ends).max() / step_m)
    distances = walls.distances_m(centre, reach + sight, step_m) / step_m
    nearness = (_LEVELS * np.exp(-(np.minimum(distances, 9) ** 2) / 4)).astype(np.uint8)
    windows = sliding_window_view(nearness, (2 * reach + 1, 2 * reach + 1))
    steps = math.ceil(turn_rad * _TYPICAL_RANGE_M / step_m)
    yaws = around[2] + np.linspace(-turn_rad, turn_rad, 2 * steps + 1)
    cells = np.round(np.exp(1j * yaws)[:, None] * ends / step_m) + complex(sight, sight)
    fits = np.zeros((len(yaws), *windows.shape[2:]), np.uint16)
    # Bytes add several times as fast, so the beams are taken as many at a time as a byte holds.
    for first in range(0, len(ends), 255 // _LEVELS):
        some = cells.T[first : first + 255 // _LEVELS]
        fits += windows[some.imag.astype(int), some.real.astype(int)].sum(axis=0, dtype=np.uint8)
    # One heading for each place in each sector, so that a room's mirror image is kept as well.
    found = []
    for sector in np.array_split(np.arange(len(yaws)), math.ceil(turn_rad / 0.6)):
        best = fits[sector].max(axis=0)
        rows, columns = np.nonzero(best == ndimage.maximum_filter(best, 3))
        places = centre + (columns - reach + 1j * (rows - reach)) * step_m
        headings = yaws[sector[fits[sector[:, None], rows, columns].argmax(axis=0)]]
        # Of equal fits, as along a corridor, the nearest comes first.
        merits = best[rows, columns] - np.abs(places - centre) / (2 * reach_m)
        peaks = np.column_stack((places.real, places.imag, headings, merits))
        found.append(peaks[~walls.is_solid(places.astype(complex))])
    peaks = np.concatenate(found)
    peaks = peaks[np.argsort(-peaks[:, 3], kind="stable")[:count]]
    peaks[:, 3] = _DEPTH_CELLS * walls.cell_m
    return peaks


def refine(
    walls: Walls,
    beams: Beams,
    poses: Floats,
    scales_m: tuple[float, ...],
    *,
    held: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Each pose moved to the nearest best fit, and the information matrix of each.

    There is at most one Gauss-Newton step for each scale, and ends much further from a wall
    count for nothing. `held` projects, for each pose, onto the directions in which it must stay.
    """
    poses, steps = poses.copy(), np.zeros_like(poses)
    settled_m = None
    for scale_m in scales_m:
        if scale_m == settled_m:
            continue
        lasers, ends = beams.placed(poses)
        ahead_m, beside_m, normals = walls.offsets(lasers, ends)
        errors_m = ahead_m + poses[:, 3:]
        weights = _closeness(errors_m, beside_m, max(scale_m, 0.6 * walls.cell_m))
        arms = ends - poses[:, :1] - 1j * poses[:, 1:2]
        turning = (arms.conj() * normals).imag
        slopes = np.stack((normals.real, normals.imag, turning, np.ones(ends.shape)), axis=1)
        information = (slopes * weights[:, None]) @ slopes.transpose(0, 2, 1)
        pull = slopes @ (weights * errors_m)[..., None]
        information[:, 3, 3] += _DEPTH_WEIGHT
        pull[:, 3, 0] += _DEPTH_WEIGHT * (poses[:, 3] - _DEPTH_CELLS * walls.cell_m)
        information += _DAMPING
        stiffness = information if held is None else information + _HELD * held
        # On rough walls the steps fall short, so those that keep their direction add up.
        fresh = -np.linalg.solve(stiffness, pull)[..., 0]
        onward = (fresh * steps)[:, :2].sum(axis=1, keepdims=True) > 0
        steps = fresh + _MOMENTUM * steps * onward
        poses += steps
        poses[:, 3] = poses[:, 3].clip(0.0, max(walls.cell_m, 0.05))
        settled_m = scale_m if np.abs(steps[:, :3]).max() < _SETTLED_M else None
    return poses, information


def closeness(walls: Walls, beams: Beams, poses: Floats, scale_m: float) -> Floats:
    """For each pose and beam: 1 if it ends on a wall, falling to 0 over a few `scale_m`."""
    ahead_m, beside_m, _ = walls.offsets(*beams.placed(poses))
    return _closeness(ahead_m + poses[:, 3:], beside_m, scale_m)


def _closeness(errors_m: Floats, beside_m: Floats, scale_m: float) -> Floats:
    close: Floats = np.exp(-(errors_m**2 + beside_m**2) / (2 * scale_m**2))
    return close
