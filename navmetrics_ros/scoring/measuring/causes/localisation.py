"""When the robot was not where it believed, by ground truth or by the laser."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.causes import LOST_M
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.measuring.causes.findings import Finding, stretches
from navmetrics_ros.scoring.measuring.causes.sweeps import Sweeps
from navmetrics_ros.scoring.measuring.drive import Drive
from navmetrics_ros.scoring.measuring.laser import View
from navmetrics_ros.scoring.tracking import rigid

_LOST_RAD = 0.5
_SETTLING_S = 1.5
"""A localiser takes this long to publish a pose that it was given for the start."""
_CORRECTION_M, _CORRECTION_S = 0.3, 3.0
_SHARP_RAD_S = 0.6
_MOST_PROBES = 6


def lost_by_truth(times_s: Floats, believed: Floats, true: Floats) -> list[Finding]:
    """Where the belief was far from the truth, for longer than a localiser may lag."""
    off_m = np.hypot(*(believed - true)[:, :2].T)
    off_rad = np.abs(np.angle(np.exp(1j * (rigid.yaws(believed) - rigid.yaws(true)))))
    return [
        Finding(
            float(times_s[first]),
            "localisation",
            f"ground truth is up to {_off(off_m[first:end].max(), off_rad[first:end].max())}",
            float(times_s[end - 1]),
        )
        for first, end in stretches((off_m > LOST_M) | (off_rad > _LOST_RAD))
        if times_s[end - 1] - times_s[first] > _SETTLING_S
    ]


def corrections_s(odometry: Drive, times_s: Floats, believed: Floats) -> list[float]:
    """The moments after which the localiser moved the robot far from where odometry led."""
    places, yaws_rad = odometry.at(times_s)
    later = np.minimum(times_s.searchsorted(times_s + _CORRECTION_S), len(times_s) - 1)
    beliefs = believed[:, 0] + 1j * believed[:, 1]
    driven = (places[later] - places) * np.exp(1j * (rigid.yaws(believed) - yaws_rad))
    moved_m = np.abs(beliefs[later] - beliefs - driven) * (times_s >= _SETTLING_S)
    peaks = [a + int(moved_m[a:b].argmax()) for a, b in stretches(moved_m > _CORRECTION_M)]
    return [float(times_s[row]) for row in sorted(peaks, key=lambda row: -moved_m[row])]


def lost_by_laser(
    sweeps: Sweeps, grid: Grid, odometry: Drive, moments_s: Iterable[float], *, to_the_end: bool
) -> list[Finding]:
    """Match a scan at each of the first few moments. If one shows it lost, find since when."""
    believed, times_s = sweeps.believed, sweeps.times_s
    if believed is None:
        return []
    turns_rad = odometry.at(times_s + 0.1)[1] - odometry.at(times_s - 0.1)[1]
    usable = np.flatnonzero((np.abs(turns_rad) < 0.2 * _SHARP_RAD_S) & (times_s >= _SETTLING_S))
    if not len(usable):
        return []

    @cache
    def fault(probe: int) -> str | None:
        row = int(usable[probe])
        view = View.of(grid, believed[[row]], sweeps.mounts[[row]], sweeps.ends(row))
        match = view.match()
        if match.pose is None:
            is_ruled_out = match.verdict == "contradicted"
            return "the laser does not fit the map there" if is_ruled_out else None
        off_m = math.dist(match.pose[:2], view.belief[:2])
        off_rad = abs(math.remainder(match.pose[2] - view.belief[2], math.tau))
        is_lost = off_m > LOST_M or off_rad > _LOST_RAD
        return f"the laser puts it {_off(off_m, off_rad)}" if is_lost else None

    probes = np.maximum(times_s[usable].searchsorted(list(moments_s), "right") - 1, 0).tolist()
    good = -1
    for bad in sorted(list(dict.fromkeys(probes))[:_MOST_PROBES]):
        # One scan alone may mislead, as when people stand round the robot.
        if fault(bad) and fault(bad - 1 if bad else min(1, len(usable) - 1)):
            break
        good = bad
    else:
        return []
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if fault(middle) else (middle, bad)
    since_s = float(times_s[usable[bad]]) if bad else 0.0
    return [Finding(since_s, "localisation", fault(bad) or "", to_the_end=to_the_end)]


def _off(off_m: float, off_rad: float) -> str:
    turned = f" and {off_rad:.1f} rad" if off_rad > _LOST_RAD else ""
    return f"{off_m:.1f} m{turned} from its belief"
