"""95% intervals for independent episodes."""

from __future__ import annotations

import math

Z_95 = 1.959963984540054


def wilson(successes: float, count: float) -> tuple[float, float]:
    """Wilson's score interval for a proportion, without continuity correction."""
    share, pull = successes / count, Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def student(mean: float, variance: float, count: int) -> tuple[float, float]:
    """Student's t interval for the mean of at least two values with this sample variance."""
    from scipy.special import stdtrit

    half = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance / count)
    return mean - half, mean + half
