"""How a mesh of triangles is stored.

Triangle t owns the half-edges 3t, 3t + 1 and 3t + 2, anticlockwise. A half-edge is stored with
the vertex that it starts from. Its twin is the same edge in the neighbouring triangle.
"""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Ints, Mask

WALL = -1
"""In place of a twin: nothing lies beyond the half-edge."""
SEAM = -2
"""In place of a twin: the half-edge borders free space in another tile."""

PLAIN, PINCH, FIRST_CORNER = range(3)
"""Kinds of vertex. A path can bend only round a corner. At a pinch, two walls touch."""

NEXT, PREVIOUS = (1, 1, -2), (2, -1, -1)
"""Steps to the next and the previous half-edge of a triangle, by half-edge modulo 3."""


def following(edges: Ints) -> Ints:
    """The next half-edge of the same triangle."""
    after: Ints = edges + np.array(NEXT)[edges % 3]
    return after


def twins_of(first: Ints, second: Ints) -> Ints:
    """Pair the half-edges, given the vertices at their starts and at their ends."""
    edges = np.minimum(first, second) << 32 | np.maximum(first, second)
    order = np.argsort(edges)
    paired = np.flatnonzero(edges[order[1:]] == edges[order[:-1]])
    twins = np.full(len(edges), WALL, dtype=np.int64)
    twins[order[paired]], twins[order[paired + 1]] = order[paired + 1], order[paired]
    return twins


def dead_ends_of(twins: Ints) -> Mask:
    """Whether the only way back from beyond each half-edge is through it."""
    dead_ends = np.zeros(len(twins), dtype=bool)
    ways_out = (twins != WALL).reshape(-1, 3)
    candidates = np.arange(len(ways_out))
    while len(candidates):
        leaves = candidates[ways_out[candidates].sum(axis=1) == 1]
        entrances = twins[3 * leaves + ways_out[leaves].argmax(axis=1)]
        entrances = entrances[entrances >= 0]
        entrances = entrances[~dead_ends[entrances]]
        dead_ends[entrances] = True
        ways_out[entrances // 3, entrances % 3] = False
        candidates = entrances // 3
    return dead_ends
