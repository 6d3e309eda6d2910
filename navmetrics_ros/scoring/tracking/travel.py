"""Distance driven, from positions that may jump and jitter."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Points, as_complex, rows_where, steps
from navmetrics_ros.scoring.tracking.jumps import find_jumps

_COARSE_S = 0.1
"""Wobble quicker than this is taken for noise, since no wheeled robot manoeuvres so fast."""
_CLEAN_EXCESS = 0.002
_FEWEST_SAMPLES = 16
_BLOCK = 64
_MOST_FILTERED = 5.0
_SPEED_NOISE = 0.015
_SPEED_NOISE_SHARE = 0.2
_DEAD_BAND_SIGMAS = 8.0


@dataclass(frozen=True, eq=False)
class Travel:
    """How far a track goes."""

    length_m: float
    jumps: Ints
    """Samples that were reached by a jump."""
    noise_m: float
    """The scatter that was smoothed away; 0 for a clean track."""


def measure_travel(times_s: Floats, xy: Floats, *, breaks: Iterable[int] = ()) -> Travel:
    """Sum the steps, without the jumps. The step to each row in `breaks` is taken as it is.

    A track that loses no length when read coarsely is clean and is summed as it is. Any other is
    smoothed in proportion to its noise, and movement within that noise adds nothing.
    """
    points = as_complex(xy)
    jumps = find_jumps(times_s, points)
    bridged = set(breaks).difference(jumps.tolist())
    borders = sorted({0, *jumps.tolist(), *bridged, len(points)})
    pieces = [_stretch(times_s[a:b], points[a:b]) for a, b in itertools.pairwise(borders)]
    bridges_m = float(sum(abs(points[row] - points[row - 1]) for row in sorted(bridged)))
    return Travel(
        sum(piece[0] for piece in pieces) + bridges_m, jumps, max(piece[1] for piece in pieces)
    )


def _stretch(times_s: Floats, points: Points) -> tuple[float, float]:
    """Length and noise of a track with no jump in it."""
    steps_m = np.abs(steps(points))
    raw_m = float(steps_m.sum())
    # A repeated position is no new measurement, and would hide the noise of the others.
    fresh = rows_where(steps_m > 0) + 1
    if len(fresh) < _FEWEST_SAMPLES:
        return raw_m, 0.0
    points = np.concatenate((points[:1], points[fresh]))
    gaps_s = np.minimum(steps(times_s[fresh]), 5 * _COARSE_S)
    period_s = max(float(gaps_s.sum()) / len(gaps_s), 1e-4)
    stride = max(2, round(_COARSE_S / period_s))
    coarse_m = float(np.abs(steps(np.concatenate((points[::stride], points[-1:])))).sum())
    if raw_m <= coarse_m * (1 + _CLEAN_EXCESS):
        return raw_m, 0.0

    noise_m = _noise(points)
    if len(points) >= stride * _FEWEST_SAMPLES and stride * period_s < 1.5 * _COARSE_S:
        # Filtered noise is smooth from sample to sample, and shows only between block means.
        means = points[: len(points) // stride * stride].reshape(-1, stride).mean(axis=1)
        noise_m = max(noise_m, min(_noise(means) * math.sqrt(stride), _MOST_FILTERED * noise_m))
    length_m = _smoothed_length(points, noise_m, period_s, _SPEED_NOISE)
    # The faster the robot, the less the same noise adds, and the more that smoothing cuts corners.
    allowed = _SPEED_NOISE_SHARE * length_m / (len(points) * period_s)
    if allowed > _SPEED_NOISE:
        length_m = _smoothed_length(points, noise_m, period_s, allowed)
    return length_m, noise_m


def _smoothed_length(points: Points, noise_m: float, period_s: float, speed_noise: float) -> float:
    """Smooth just enough to leave `speed_noise` m/s of noise in the speed."""
    width_s = (noise_m**2 * period_s / (4 * math.sqrt(math.pi) * speed_noise**2)) ** (1 / 3)
    smooth, gain = _smooth(points, width_s / period_s)
    return _dead_band_length(smooth, _DEAD_BAND_SIGMAS * noise_m * gain)


def _noise(points: Points) -> float:
    """Standard deviation per axis in the noisiest part of the track.

    Corners disturb few second differences and curves hardly touch fourth ones, whereas noise
    raises both.
    """
    estimates = []
    for order, variance in ((2, 6), (4, 70)):
        sizes = np.abs(np.diff(points, order))
        blocks = max(1, len(sizes) // _BLOCK)
        medians = np.median(sizes[: len(sizes) // blocks * blocks].reshape(blocks, -1), axis=1)
        estimates.append(float(medians.max()) / math.sqrt(variance * math.log(4)))
    return min(estimates)


def _smooth(points: Points, width: float) -> tuple[Points, float]:
    """A Gaussian blur `width` samples wide, and the share of the noise that it leaves."""
    reach = min(int(3 * width), len(points) - 1)
    if reach < 1:
        return points, 1.0
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    kernel /= kernel.sum()
    padded = np.concatenate((_lead_in(points, reach), points, _lead_in(points[::-1], reach)[::-1]))
    return np.convolve(padded, kernel, "valid"), math.sqrt(float(kernel @ kernel))


def _lead_in(points: Points, count: int) -> Points:
    """Points before the first, on the line through the first few, so that no end is pulled in."""
    offsets = np.arange(count + 1) - count / 2
    head = points[: count + 1]
    slope = (offsets * head).sum() / (offsets * offsets).sum()
    lead_in: Points = head.mean() + slope * (offsets[:-1] - count)
    return lead_in


def _dead_band_length(points: Points, band_m: float) -> float:
    """Length in steps of at least `band_m`. A step that turns back goes by the turning point."""
    anchor, heading, total_m, first = complex(points[0]), 0j, 0.0, 0
    track: list[complex] = points.tolist()
    for index, point in enumerate(track):
        step = point - anchor
        if abs(step) > band_m:
            if (step * heading).real < 0:
                turn = track[first + int((points[first:index] * heading).real.argmax())]
                total_m, step = total_m + abs(turn - anchor), point - turn
            anchor, heading, total_m, first = point, step.conjugate(), total_m + abs(step), index
    return total_m + abs(track[-1] - anchor) if total_m else 0.0
