"""Whether one side ranks the methods as the other does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.analysis.significance import all_equal

MIN_METHODS = 3
"""Through two points every line is perfect."""
ENOUGH_METHODS = 6


@dataclass(frozen=True)
class Agreement:
    """One measure's agreement across methods. None when it is undefined."""

    methods: int
    srcc: float | None
    mmrv: float | None


def agreement(sim: Sequence[float], real: Sequence[float]) -> Agreement:
    """SRCC from three methods up, and MMRV from two."""
    methods = len(sim)
    return Agreement(
        methods,
        pearson(sim, real) if methods >= MIN_METHODS else None,
        mmrv(sim, real) if methods > 1 else None,
    )


def pearson(sim: Sequence[float], real: Sequence[float]) -> float | None:
    """Pearson's r, which over methods' means is SRCC (Kadian et al., 2020).

    None when all the values on one side are equal.
    """
    x, y = np.array(sim, dtype=float), np.array(real, dtype=float)
    return None if all_equal(x) or all_equal(y) else float(np.corrcoef(x, y)[0, 1])


def mmrv(sim: Sequence[float], real: Sequence[float]) -> float:
    """Mean maximum rank violation (Li et al., 2024): 0 when the order is the same.

    Each method's violation is the largest real difference to a method that the simulation
    orders otherwise: mean over i of max over j of |real_i - real_j| * [(sim_i > sim_j) !=
    (real_i > real_j)]. Give values for which higher is better, since ties are not symmetric.
    """
    # Rounded, so that means which are equal on paper tie.
    x, y = np.round(sim, 9), np.round(real, 9)
    worst = [
        np.max(np.abs(y_i - y) * ((x_i > x) != (y_i > y))) for x_i, y_i in zip(x, y, strict=True)
    ]
    return float(np.mean(worst))
