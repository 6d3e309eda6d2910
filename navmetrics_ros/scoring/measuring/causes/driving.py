"""Faults that show in the robot's motion: not obeying its commands, and weaving."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.scoring.measuring.causes.findings import Finding, stretches
from navmetrics_ros.scoring.measuring.drive import Drive, turning_points

_COMMAND_LASTS_S = 0.5
_STUCK_S = 3.0
_LEAST_ASKED_M = 0.12
_ARM_M = 0.25
"""A turn counts as the way that a wheel this far from the centre goes."""
_LEAST_SHARE = 0.1
_SWING_RAD, _SWING_S, _SWING_M = 0.3, 4.0, 1.2
_FEWEST_SWINGS = 5


def stuck(drive: Drive, commands: Floats) -> list[Finding]:
    """Where, for seconds on end, odometry shows under a tenth of the motion that was commanded."""
    width = round(_STUCK_S / drive.step_s)
    if not len(commands) or len(drive) <= width:
        return []
    rows = commands[:, 0].searchsorted(drive.times_s, "right") - 1
    is_fresh = (rows >= 0) & (drive.times_s - commands[rows, 0] <= _COMMAND_LASTS_S)
    speeds = commands[rows, 1:] * (1, 1, _ARM_M) * is_fresh[:, None]
    asked = speeds.cumsum(axis=0) * drive.step_s
    asked_m = np.linalg.norm(asked[width:] - asked[:-width], axis=1)
    is_asking = np.linalg.norm(speeds, axis=1) > _LEAST_SHARE * _LEAST_ASKED_M
    moved_m, turned_rad = drive.reach(width)
    is_stuck = (
        (asked_m >= _LEAST_ASKED_M)
        & (np.hypot(moved_m, _ARM_M * turned_rad) < _LEAST_SHARE * asked_m)
        # A robot that sets off a little late, or is told to only at the last, is not stuck.
        & (np.convolve(is_asking, np.ones(width + 1), "valid") > 0.8 * width)
    )
    found = []
    for first, end in stretches(is_stuck):
        first_s, last_s = drive.times_s[[first, end - 1 + width]].tolist()
        x, y, turn = np.abs(speeds[first : end + width]).max(axis=0)
        evidence = (
            f"odometry stood still for {last_s - first_s:.1f} s under commands of up to "
            f"{np.hypot(x, y):.2f} m/s and {turn / _ARM_M:.2f} rad/s"
        )
        found.append(Finding(first_s, "stuck", evidence, last_s))
    return found


def weaving(drive: Drive) -> list[Finding]:
    """Where the heading swung to and fro, each time widely, quickly and within a short way."""
    # The first and the last point only bound the drive, and are no reversals.
    rows = turning_points(drive.yaws_rad, _SWING_RAD)[1:-1]
    if len(rows) <= _FEWEST_SWINGS:
        return []
    times_s, swings_rad = drive.times_s[rows], np.abs(np.diff(drive.yaws_rad[rows]))
    is_short = (np.diff(times_s) <= _SWING_S) & (np.abs(np.diff(drive.places[rows])) <= _SWING_M)
    found = []
    for first, end in stretches(is_short):
        if end - first >= _FEWEST_SWINGS:
            first_s, last_s = times_s[[first, end]].tolist()
            evidence = (
                f"its heading swung {end - first} times in {last_s - first_s:.1f} s, typically by "
                f"{np.median(swings_rad[first:end]):.2f} rad"
            )
            found.append(Finding(first_s, "oscillation", evidence, last_s))
    return found
