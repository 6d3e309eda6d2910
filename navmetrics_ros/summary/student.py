"""Student's quantile. Importing scipy's takes longer than storing an hour's episodes."""

from __future__ import annotations

import math
from functools import lru_cache
from statistics import NormalDist


@lru_cache(maxsize=256)
def student_quantile(freedom: float, tail: float) -> float:
    """The t that is exceeded with this chance, for 1 or more degrees of freedom, whole or not.

    The chance is below a half. This is Newton's method on the logarithms of both.
    """
    z = -NormalDist().inv_cdf(tail)
    t, step = z + (z**3 + z) / (4 * freedom), 1.0
    while abs(step) > 1e-8:
        ratio = _tail_over_density(freedom, t)
        step = (_log_density(freedom, t) + math.log(ratio / tail)) * ratio / t
        t *= math.exp(step)
    return t


def _log_density(freedom: float, t: float) -> float:
    half = freedom / 2
    if half < 100:
        scale = math.log(math.gamma(half + 0.5) / math.gamma(half) / math.sqrt(half))
    else:
        scale = -1 / (8 * half) + 1 / (192 * half**3) - 1 / (640 * half**5)  # Stirling's series.
    return scale - math.log(math.tau) / 2 - (half + 0.5) * math.log1p(t * t / freedom)


def _tail_over_density(freedom: float, t: float) -> float:
    """By Gauss's continued fraction for 2F1(1/2, 1; freedom / 2 + 1; -freedom / t^2)."""
    x, fraction = freedom / (t * t), 1.0
    for n in range(int(360 / (t * t)) + 20, 0, -1):
        above = freedom + 2 * n
        fraction = 1 + x * n * (freedom + n - 1) / ((above - 2) * above * fraction)
    return (freedom + t * t) / (freedom * t * fraction)
