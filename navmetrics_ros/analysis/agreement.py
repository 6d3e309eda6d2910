"""Whether one side ranks the methods as the other does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.analysis.significance import all_equal
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.summary.intervals import Z_95, Interval

MIN_METHODS = 3
"""Through two points every line is perfect."""
ENOUGH_METHODS = 6


@dataclass(frozen=True)
class Agreement:
    """One measure's agreement across methods. None when it is undefined."""

    methods: int
    srcc: float | None
    mmrv: float | None
    srcc_interval: Interval | None
    spearman: float | None
    kendall: float | None
    best: tuple[Sequence[str], Sequence[str]]
    """The methods with the best mean on each side."""

    @property
    def same_best(self) -> bool | None:
        """Whether whichever method is best in simulation is best on the robot too."""
        return set(self.best[0]) <= set(self.best[1]) if all(self.best) else None


def agreement(
    sim: Sequence[float], real: Sequence[float], best: tuple[Sequence[str], Sequence[str]]
) -> Agreement:
    """The correlations from three methods up, and MMRV from two."""
    methods = len(sim)
    srcc = pearson(sim, real) if methods >= MIN_METHODS else None
    violation = mmrv(sim, real) if methods > 1 else None
    if srcc is None:
        return Agreement(methods, None, violation, None, None, None, best)
    from scipy.stats import kendalltau, spearmanr

    ranks = (float(each(*_rounded(sim, real))[0]) for each in (spearmanr, kendalltau))
    return Agreement(
        methods, srcc, violation, _fisher(srcc, methods), next(ranks), next(ranks), best
    )


def _fisher(r: float, methods: int) -> Interval | None:
    """Fisher's 95% interval, with the methods as the sample. Three say nothing."""
    if methods == MIN_METHODS:
        return -1.0, 1.0
    if abs(r) > 1 - 1e-9:
        return None
    centre, half = math.atanh(r), Z_95 / math.sqrt(methods - 3)
    return math.tanh(centre - half), math.tanh(centre + half)


def _rounded(sim: Sequence[float], real: Sequence[float]) -> tuple[Floats, Floats]:
    """So that means which are equal on paper tie."""
    return np.round(sim, 9), np.round(real, 9)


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
    x, y = _rounded(sim, real)
    worst = [
        np.max(np.abs(y_i - y) * ((x_i > x) != (y_i > y))) for x_i, y_i in zip(x, y, strict=True)
    ]
    return float(np.mean(worst))
