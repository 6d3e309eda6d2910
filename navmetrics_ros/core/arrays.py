"""Names for the array types used throughout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def merge(pieces: Sequence[tuple[NDArray[Any], ...]]) -> tuple[NDArray[Any], ...]:
    """Join sets of columns into one, in the order of the first column."""
    if len(pieces) == 1:
        return pieces[0]
    columns = [np.concatenate(parts) for parts in zip(*pieces, strict=True)]
    order = columns[0].argsort(kind="stable")
    return tuple(column[order] for column in columns)
