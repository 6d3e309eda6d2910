"""The energy that an episode drew from the battery."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Floats

_LONGEST_GAP_S = 5.0


def energy_wh(times_s: Floats, watts: Floats, duration_s: float) -> float | None:
    """The integral of the power from 0 to `duration_s`; unknown if readings are missing.

    Drivers disagree on the current's sign, and those without a sensor give 0.
    """
    inside_s = times_s[(times_s > 0) & (times_s < duration_s)]
    knots_s = np.concatenate(([0.0], inside_s, [duration_s]))
    if not len(inside_s) or np.diff(knots_s).max() > _LONGEST_GAP_S:
        return None
    is_near = times_s >= -_LONGEST_GAP_S
    power_w = np.interp(knots_s, times_s[is_near], watts[is_near])
    return abs(float((power_w[1:] + power_w[:-1]) @ np.diff(knots_s))) / 2 / 3600 or None
