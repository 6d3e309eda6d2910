"""Which free cells are connected, so that a query without a route needs no search."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.arrays import Mask
from navmetrics_ros.maps.limits import MAX_FREE_RUNS, SearchLimitError

_Indices = NDArray[np.int32]
_BLOCK = 2**20


class Regions:
    """Labels the areas of free cells joined side to side.

    It keeps one label for each run of free cells along a row, not one for each cell.
    """

    def __init__(self, framed: Mask) -> None:
        """`framed` is the mask of free cells inside a frame of blocked ones, one cell wide."""
        self._stride = framed.shape[1]
        flat = framed.ravel()
        self._starts = _run_starts(flat)
        overlaps = _run_starts(flat[: -self._stride] & flat[self._stride :])
        self._labels = _join(
            len(self._starts), self._run_at(overlaps), self._run_at(overlaps + self._stride)
        )

    def label(
        self, columns: NDArray[np.integer] | int, rows: NDArray[np.integer] | int
    ) -> _Indices:
        """The labels of free cells, given by their place in the map without its frame."""
        places = np.asarray((rows + 1) * self._stride + columns + 1, dtype=np.int32)
        return self._labels[self._run_at(places)]

    def _run_at(self, places: _Indices) -> _Indices:
        return (self._starts.searchsorted(places, side="right") - 1).astype(np.int32)


def _run_starts(flat: Mask) -> _Indices:
    starts, count = [], 0
    for first in range(0, len(flat), _BLOCK):
        block = flat[first : first + _BLOCK + 1]
        starts.append((np.flatnonzero(block[1:] > block[:-1]) + first + 1).astype(np.int32))
        count += len(starts[-1])
        if count > MAX_FREE_RUNS:
            raise SearchLimitError(f"{MAX_FREE_RUNS:,} separate stretches of free cells")
    return np.concatenate(starts)


def _join(count: int, first: _Indices, second: _Indices) -> _Indices:
    """Union-find on all pairs at once: each item ends with the least item that it is linked to."""
    labels = np.arange(count, dtype=np.int32)
    while len(first):
        labels[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(above := labels[labels], labels):
            labels = above
        first, second = labels[first], labels[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return labels
