"""Names for the array types used throughout, and small operations on them.

An episode's arrays are short, so numpy's general functions would cost more than their work.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Points = NDArray[np.complex128]
"""Positions as x + iy."""

_Number = TypeVar("_Number", np.float64, np.int64, np.complex128)


def merge(pieces: Sequence[tuple[NDArray[Any], ...]]) -> tuple[NDArray[Any], ...]:
    """Join sets of columns into one, in the order of the first column."""
    if len(pieces) == 1:
        return pieces[0]
    columns = [np.concatenate(parts) for parts in zip(*pieces, strict=True)]
    order = columns[0].argsort(kind="stable")
    return tuple(column[order] for column in columns)


def steps(values: NDArray[_Number]) -> NDArray[_Number]:
    """From each row to the next."""
    found: NDArray[_Number] = values[1:] - values[:-1]
    return found


def rows_where(mask: Mask) -> Ints:
    """The rows that are True."""
    return mask.nonzero()[0]


def median(values: Floats) -> float:
    """Of at least one value, none of which is NaN."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def as_complex(xy: Floats) -> Points:
    """The first two columns as x + iy."""
    points = np.empty(len(xy), np.complex128)
    points.real, points.imag = xy[:, 0], xy[:, 1]
    return points
