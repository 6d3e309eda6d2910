"""How far a robot moved between two scans, tested against how far its odometry says.

No map is needed. The later scan is laid over the earlier one for each share of odometry's step,
and each of its returns is compared with the surface that the earlier scan saw in that direction.
"""

from __future__ import annotations

import math

import numpy as np

from navmetrics_ros.core.arrays import Floats, Mask, Points

_SHARES = np.linspace(-0.1, 1.3, 15)
_WHOLE = slice(10, 13)
"""The shares from 0.9 to 1.1, which agree with odometry."""
_TURN_SLACK_RAD, _TURN_STEP_RAD = 0.08, 0.02
_SCALE_M = 0.04
_NEAREST_M, _FURTHEST_M = 0.35, 10.0
_WIDEST_RAD = 0.1
_FEWEST_RETURNS, _MOST_RETURNS = 25, 120
_LEAST_FIT = 0.5
_LEAST_LEAD = 4.0
_OBJECT_M = 0.4


def share_moved(
    earlier: Floats, later: Floats, laser: complex, step: complex, turn_rad: float
) -> float | None:
    """The share of odometry's step that the robot made: 1 if they agree, None if unknown.

    Scans and `laser` are in the robot's frame, and `step` in that frame at the earlier scan.
    """
    surface, ends = _usable(earlier, laser), _usable(later, laser)
    if min(len(surface), len(ends)) < _FEWEST_RETURNS:
        return None
    ends = ends[:: 1 + (len(ends) - 1) // _MOST_RETURNS]
    # Wheels that slip may also fail to turn the robot.
    low, high = min(0.0, turn_rad) - _TURN_SLACK_RAD, max(0.0, turn_rad) + _TURN_SLACK_RAD
    turns = np.arange(math.floor(low / _TURN_STEP_RAD), high / _TURN_STEP_RAD) * _TURN_STEP_RAD
    steps = _SHARES[:, None] * step * np.exp(0.5j * (turns - turn_rad))
    placed = steps[..., None] + np.exp(1j * turns)[:, None] * ends
    fits, is_seen = _closeness(surface - laser, placed - laser, 1.5 * abs(step))
    best_turns = np.arange(len(_SHARES)), fits.sum(axis=2).argmax(axis=1)
    totals = fits[best_turns].sum(axis=1)
    fits = np.where(is_seen[best_turns], fits[best_turns], np.nan)
    best, whole = int(totals.argmax()), _WHOLE.start + int(totals[_WHOLE].argmax())
    if totals[best] < _LEAST_FIT * len(ends):
        return None
    if _beats(fits[best], fits[whole], ends):
        return float(_SHARES[best])
    return 1.0 if _beats(fits[whole], fits[1], ends) else None


def has_changed(earlier: Floats, later: Floats, laser: complex) -> bool:
    """Whether so little is the same that the robot cannot have stood still."""
    surface, ends = _usable(earlier, laser), _usable(later, laser)
    if min(len(surface), len(ends)) < _FEWEST_RETURNS:
        return False
    return bool(_closeness(surface - laser, ends - laser, 0.0)[0].mean() < _LEAST_FIT)


def _usable(ends: Floats, laser: complex) -> Points:
    """Without the nearest returns, which may be of the robot itself."""
    points: Points = ends[:, 0] + 1j * ends[:, 1]
    ranges_m = np.abs(points - laser)
    return points[(ranges_m > _NEAREST_M) & (ranges_m < _FURTHEST_M)]


def _closeness(surface: Points, points: Points, depth_m: float) -> tuple[Floats, Mask]:
    """1 for a point on the line between the returns on either side of it, falling to 0.

    Also whether the surface says anything of it: not if it has a gap there, or hides the point
    by more than `depth_m`.
    """
    surface = surface[np.angle(surface).argsort()]
    following = np.roll(surface, -1)
    lengths_m = np.maximum(np.abs(following - surface), 1e-9)
    is_joined = np.abs(np.angle(following / surface)) < _WIDEST_RAD
    is_joined &= lengths_m < 0.1 + 0.2 * np.abs(surface)
    rows = np.angle(surface).searchsorted(np.angle(points)) - 1
    offsets = points - surface[rows]
    off_line_m = np.abs((offsets * ((following - surface) / lengths_m).conj()[rows]).imag)
    off_ends_m = np.minimum(np.abs(offsets), np.abs(points - following[rows]))
    is_beside = is_joined[rows] & (off_ends_m < lengths_m[rows] + _SCALE_M)
    close: Floats = np.exp(-0.5 * (np.where(is_beside, off_line_m, off_ends_m) / _SCALE_M) ** 2)
    return close, is_joined[rows] & (np.abs(points) < np.abs(surface[rows]) + depth_m)


def _beats(one: Floats, other: Floats, ends: Points) -> bool:
    """A sign test on the returns, less the two objects that speak most for the first.

    Those may be a person who walks along with the robot, and that person's shadow.
    """
    gains = np.where(np.abs(one - other) >= 0.5, one - other, 0.0)
    together = np.abs(ends[:, None] - ends) < _OBJECT_M
    for _ in range(2):
        gains[together[(together @ gains).argmax()]] = 0.0
    won, lost = gains[gains > 0].sum(), -gains[gains < 0].sum()
    return bool(won - lost >= _LEAST_LEAD and won >= 3 * lost)
