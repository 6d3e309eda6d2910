"""Repairs concave polygons that were cut into fans of triangles, as mesh readers do.

A fan spills over a concave polygon's edge, so it would close the doorway in a wall. Some of its
triangles then face the other way, which is how it is recognised.
"""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints

_PARALLEL = 0.999


def without_folded_fans(points: Floats, faces: Ints) -> Ints:
    """The faces, with each flat fan of three or more that folds over itself cut anew."""
    follows = (faces[1:, 0] == faces[:-1, 0]) & (faces[1:, 1] == faces[:-1, 2])
    long = np.append(follows[1:], False) | np.append(False, follows[:-1])
    pairs = np.flatnonzero(follows & long)
    rows = np.union1d(pairs, pairs + 1)
    a, b, c = points[faces[rows].T]
    normals = np.cross(b - a, c - a)
    sizes = np.linalg.norm(normals, axis=1)
    # A triangle along a straight side has no normal. It takes that of the one before it.
    is_real = sizes > 1e-5 * np.linalg.norm(b - a, axis=1) * np.linalg.norm(c - a, axis=1)
    continues = np.isin(rows - 1, pairs)
    last_real = np.maximum.accumulate(np.where(is_real | ~continues, np.arange(len(rows)), 0))
    units = (normals / np.where(is_real, sizes, np.inf)[:, None])[last_real]
    cosines = (units * np.roll(units, 1, axis=0)).sum(axis=1)
    continues &= (abs(cosines) > _PARALLEL) | ~np.roll(is_real[last_real], 1)
    fans = np.cumsum(~continues)
    folded = np.unique(fans[continues & (cosines < -_PARALLEL)])
    faces = faces.copy() if len(folded) else faces
    for fan in folded:
        members = slice(*np.searchsorted(fans, [fan, fan + 1]))
        ring = np.append(faces[rows[members][0], :2], faces[rows[members], 2])
        faces[rows[members]] = ring[_ears(points[ring], normals[members].sum(axis=0))]
    return faces


def _ears(ring: Floats, normal: Floats) -> Ints:
    """Triangles that cover a flat polygon. One that crosses itself ends in a fan."""
    axis = int(abs(normal).argmax())
    flat = ring[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * ring[:, (axis + 2) % 3]
    left, triangles, misses = list(range(len(ring))), [], 0
    while len(left) > 2 and misses < len(left):
        corners, others = flat[left[:3], None], flat[left[3:]]
        sides = np.roll(corners, -1, axis=0) - corners
        covers = ((sides.conj() * (others - corners)).imag >= -1e-9).all(axis=0)
        turn = (sides[0, 0].conjugate() * sides[1, 0]).imag
        if abs(turn) < 1e-9 or (turn > 0 and not (covers & (others != corners).all(axis=0)).any()):
            triangles.append(left[:3])
            del left[1]
            misses = 0
        else:
            left.append(left.pop(0))
            misses += 1
    triangles += [[left[0], left[at], left[at + 1]] for at in range(1, len(left) - 1)]
    return np.array(triangles)
