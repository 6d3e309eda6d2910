"""The walls around one place on a map, as a laser meets them."""

from __future__ import annotations

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from navmetrics_ros.core.arrays import Floats, Ints, Mask, Points
from navmetrics_ros.maps.grid import Grid

_LEAST_OCCUPANCY = 65
"""As map_saver reads the probabilities that some SLAM nodes publish."""
_APART_M = 1000.0
"""A third coordinate, which keeps the faces for each quadrant of beams apart in one tree."""
_LINE_M = 0.35
_FAR_M = 0.5
_GRAZE_M, _GRAZE_RAD = 0.08, 0.02


class Walls:
    """The faces of the occupied cells within `reach_m` of a place.

    A beam meets only the faces that are turned towards it, so the two sides of a thin wall are
    never confused. Positions are complex numbers, x + iy, in metres on the map.
    """

    def __init__(self, grid: Grid, centre: complex, reach_m: float) -> None:
        self.cell_m = grid.cell_m
        middle, reach = grid.to_cells((centre.real, centre.imag)), reach_m / self.cell_m
        low, high = (
            np.clip(middle + side, 0, grid.cells.shape[::-1]).astype(int)
            for side in (-reach, reach)
        )
        solid = np.pad(grid.cells[low[1] : high[1], low[0] : high[0]] >= _LEAST_OCCUPANCY, 1)
        self._solid, self._corner = solid, complex(*grid.to_metres(low - 1))
        rows, columns = np.divmod(np.flatnonzero(solid), solid.shape[1])
        centres = self._corner + (columns + 0.5 + 1j * (rows + 0.5)) * self.cell_m
        faces, outwards, quadrants = [], [], []
        for right, up, seen_by in (
            (-1, 0, (0, 2)),
            (1, 0, (1, 3)),
            (0, -1, (0, 1)),
            (0, 1, (2, 3)),
        ):
            found = centres[~solid[rows + up, columns + right]]
            for quadrant in seen_by:
                faces.append(found + complex(right, up) * self.cell_m / 2)
                outwards.append(np.full(len(found), complex(right, up)))
                quadrants.append(np.full(len(found), quadrant))
        self._faces, self._outwards = np.concatenate(faces), np.concatenate(outwards)
        self._keys = _keys(self._faces, np.concatenate(quadrants))
        self._tree = cKDTree(self._keys, balanced_tree=False, compact_nodes=False)
        self._on_line = self._faces.copy()
        self._normals = np.zeros(len(self._faces), complex)

    def __len__(self) -> int:
        return len(self._faces)

    def offsets(self, lasers: Points, ends: Points) -> tuple[Floats, Floats, Points]:
        """How far each beam's end is in front of the nearest face and beside it, and its normal."""
        beams = ends - lasers
        keys = _keys(ends, (beams.real < 0) + 2 * (beams.imag < 0))
        _, nearest = self._tree.query(keys, distance_upper_bound=_FAR_M)
        found = nearest < len(self)
        nearest[~found] = 0
        self._fit_lines(np.unique(nearest[self._normals[nearest] == 0]))
        normals = self._normals[nearest]
        local = (ends - self._on_line[nearest]) * normals.conj()
        beside_m = np.maximum(np.abs(local.imag) - self.cell_m, 0.0)
        return np.where(found, local.real, _FAR_M), np.where(found, beside_m, _FAR_M), normals

    def crossed(self, lasers: Points, ends: Points, *, short_m: float) -> Mask:
        """Which beams pass through a wall over `short_m` before their end. Grazing is allowed."""
        ranges_m = np.abs(ends - lasers)
        along, step_m = (ends - lasers) / ranges_m, 0.7 * self.cell_m
        counts = np.maximum((ranges_m - short_m) / step_m, 1).astype(int)
        firsts = np.cumsum(counts) - counts
        steps = np.arange(counts.sum()) - np.repeat(firsts, counts)
        points = np.repeat(lasers, counts) + np.repeat(along * step_m, counts) * steps
        margins_m = max(_GRAZE_M, self.cell_m) + _GRAZE_RAD * step_m * steps
        aside = np.repeat(1j * along, counts) * margins_m
        crossed: Mask = np.all(
            [
                np.logical_or.reduceat(self.is_solid(points + side * aside), firsts)
                for side in (-1, 0, 1)
            ],
            axis=0,
        )
        return crossed

    def is_solid(self, points: Points) -> Mask:
        """Which points lie in an occupied cell."""
        cells = (points - self._corner) / self.cell_m
        rows, columns = self._solid.shape
        solid: Mask = self._solid[
            cells.imag.astype(int).clip(0, rows - 1), cells.real.astype(int).clip(0, columns - 1)
        ]
        return solid

    def distances_m(self, centre: complex, half: int, step_m: float) -> Floats:
        """To the nearest face, on a square lattice with `half` steps on each side of `centre`."""
        cells = np.round((self._faces - centre) / step_m)
        cells = cells[np.maximum(np.abs(cells.real), np.abs(cells.imag)) <= half]
        clear = np.ones((2 * half + 1, 2 * half + 1), bool)
        clear[cells.imag.astype(int) + half, cells.real.astype(int) + half] = False
        if clear.all():
            return np.full(clear.shape, np.inf)
        distances_m: Floats = ndimage.distance_transform_edt(clear) * step_m
        return distances_m

    def _fit_lines(self, faces: Ints) -> None:
        """Fit a line through each face's neighbours, so that rough or slanted walls are smooth."""
        count = max(5, round(_LINE_M / self.cell_m))
        reach_m = max(_LINE_M / 2, 2.5 * self.cell_m)
        _, near = self._tree.query(self._keys[faces], count, distance_upper_bound=reach_m)
        points = self._faces[np.where(near < len(self), near, faces[:, None])]
        middles = points.mean(axis=1)
        spread = ((points - middles[:, None]) ** 2).sum(axis=1)
        normals = 1j * np.exp(0.5j * np.angle(spread))
        quadrants = np.round(self._keys[faces, 2] / _APART_M)
        towards = np.where(quadrants % 2, 1, -1) + np.where(quadrants > 1, 1j, -1j)
        outwards = self._outwards[faces]
        normals *= np.where((normals * (towards + outwards).conj()).real < 0, -1, 1)
        self._on_line[faces] += normals * ((middles - self._faces[faces]) * normals.conj()).real
        self._normals[faces] = np.where(np.abs(spread) > 1e-9, normals, outwards)


def _keys(points: Points, quadrants: Ints) -> Floats:
    return np.stack((points.real, points.imag, quadrants * _APART_M), axis=-1)
