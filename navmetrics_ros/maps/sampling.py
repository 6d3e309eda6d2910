"""Triangles on a lattice of cells. Cell centres are at whole x and y; heights are left as given.

Each of `xs`, `ys` and `zs` is 3 x n: a row for each corner.
"""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.maps.buckets import spans

_EDGES = (0, 1), (1, 2), (2, 0)


def centres_under(xs: Floats, ys: Floats) -> tuple[Ints, Ints, Ints]:
    """The triangle, column and row of each cell centre that a triangle covers."""
    triangles, rows = _whole_numbers(ys.min(axis=0), ys.max(axis=0))
    xs, ys = xs.take(triangles, axis=1), ys.take(triangles, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = (rows - ys) / (ys[[1, 2, 0]] - ys)
        cuts = np.where((shares >= 0) & (shares <= 1), xs + shares * (xs[[1, 2, 0]] - xs), np.nan)
    strips, columns = _whole_numbers(np.fmin.reduce(cuts) - 1e-7, np.fmax.reduce(cuts) + 1e-7)
    return triangles[strips], columns, rows[strips]


def cells_touched(xs: Floats, ys: Floats, zs: Floats) -> tuple[Ints, Ints, Floats, Floats]:
    """The column and row of each cell that a triangle enters, and its heights there: low, high."""
    triangles, rows = _whole_numbers(ys.min(axis=0) - 0.5, ys.max(axis=0) + 0.5)
    xs, ys, zs = (each.take(triangles, axis=1) for each in (xs, ys, zs))
    # A triangle's piece in a row is convex. Its corners are the ends of the three clipped edges.
    ends = [_clip(ys[a], ys[b], rows, (xs[a], xs[b]), (zs[a], zs[b])) for a, b in _EDGES]
    px, pz = (np.array([end for edge in ends for end in edge[axis]]) for axis in (0, 1))
    for corner in (*range(6), 0, 1):  # An edge that misses the row repeats the corner before it.
        missing = np.isnan(px[corner])
        px[corner, missing], pz[corner, missing] = px[corner - 1, missing], pz[corner - 1, missing]
    strips, columns = _whole_numbers(px.min(axis=0) - 0.5, px.max(axis=0) + 0.5)
    px, pz = px.take(strips, axis=1), pz.take(strips, axis=1)
    heights = [
        end for a in range(6) for end in _clip(px[a - 1], px[a], columns, (pz[a - 1], pz[a]))[0]
    ]
    lows, highs = np.fmin.reduce(heights), np.fmax.reduce(heights)
    hit = ~np.isnan(lows)
    return columns[hit], rows[strips][hit], lows[hit], highs[hit]


def _whole_numbers(lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
    """Each range's index and the whole numbers in it. A range of NaN has none."""
    firsts = np.ceil(lows)
    counts = np.fmax(np.floor(highs) - firsts + 1, 0)
    return spans(np.fmax(firsts, 0).astype(np.int64), counts.astype(np.int64))


def _clip(
    starts: Floats, ends: Floats, middles: Ints, *values: tuple[Floats, Floats]
) -> list[tuple[Floats, Floats]]:
    """Values at both ends of each segment's part within half a cell of `middles`; NaN if none."""
    steps = ends - starts
    steps[steps == 0] = 1e-30
    centre, half = (middles - starts) / steps, (0.5 + 1e-9) / abs(steps)
    enter, leave = np.maximum(centre - half, 0), np.minimum(centre + half, 1)
    missed = enter > leave
    enter[missed] = leave[missed] = np.nan
    return [(a + (b - a) * enter, a + (b - a) * leave) for a, b in values]
