"""The measures of how a robot drove. docs/motion.md defines them."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from navmetrics_ros.core.arrays import Floats, median, steps
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.measuring.drive import Drive, turning_points

_STALL_S, _STALL_M, _STALL_RAD = 0.5, 0.01, 0.04
_LEAST_TURN_RAD, _TURN_SIGMAS = 0.05, 8.0
_LEAST_LENGTH_M = 0.1
_JERK_S, _JERK_DEGREE = 2.0, 5
_LEAST_RATE_HZ, _LEAST_JERK_RATE_HZ = 1.9, 4.9
_NOISE_ORDER = 6


def motion_measures(episode: Episode, drive: Drive | None) -> dict[str, float | None]:
    """The episode's fields. They are unknown whenever the distance driven is."""
    length_m, duration_s = episode.path_length_m, episode.duration_s
    if length_m is None:
        return {}
    fields = {"mean_speed_mps": length_m / duration_s if duration_s else None}
    if drive is None or drive.rate_hz < _LEAST_RATE_HZ:
        return fields
    band_rad = max(_LEAST_TURN_RAD, _TURN_SIGMAS * _noise(drive.yaws_rad))
    headings_rad = drive.yaws_rad[turning_points(drive.yaws_rad, band_rad)]
    fields["turning_rad"] = float(np.abs(steps(headings_rad)).sum())
    if length_m >= _LEAST_LENGTH_M:
        fields["turn_reversals_per_m"] = max(0, len(headings_rad) - 2) / length_m
    if Flag.odometry_noisy.name not in episode.flags:
        fields |= {"stalled_s": _stalled_s(drive), "jerk_rms": _jerk_rms(drive)}
    return fields


def _stalled_s(drive: Drive) -> float | None:
    """The time that lies in any half second without driving or turning."""
    width = round(_STALL_S / drive.step_s)
    if len(drive) <= width:
        return None
    moved_m, turned_rad = drive.reach(width)
    is_still = (moved_m < _STALL_M) & (turned_rad < _STALL_RAD)
    return float(np.count_nonzero(np.convolve(is_still, np.ones(width))) * drive.step_s)


def _jerk_rms(drive: Drive) -> float | None:
    """By a Savitzky-Golay filter, less the share of the poses' noise that passes it."""
    half = round(_JERK_S / 2 / drive.step_s)
    if len(drive) <= 2 * half or drive.rate_hz < _LEAST_JERK_RATE_HZ:
        return None
    weights = _third_derivative(half) / drive.step_s**3
    is_whole = drive.breaks[2 * half :] == drive.breaks[: -2 * half]
    if not is_whole.any():
        return None
    jerks = np.convolve(drive.places, weights, "valid")[is_whole]
    noise_m2 = _noise(drive.places.real) ** 2 + _noise(drive.places.imag) ** 2
    return math.sqrt(
        max(0.0, np.vdot(jerks, jerks).real / len(jerks) - noise_m2 * (weights @ weights))
    )


@cache
def _third_derivative(half: int) -> Floats:
    """The filter's weights, for poses that are one second apart."""
    powers = np.vander(np.arange(-half, half + 1) / half, _JERK_DEGREE + 1, increasing=True)
    weights: Floats = 6 * np.linalg.pinv(powers)[3] / half**3
    return weights


def _noise(values: Floats) -> float:
    """The standard deviation of white noise, from differences too high for motion to reach."""
    sizes = np.abs(np.diff(values, _NOISE_ORDER))
    gain = math.sqrt(math.comb(2 * _NOISE_ORDER, _NOISE_ORDER))
    return median(sizes) / (0.6745 * gain) if len(sizes) else 0.0
