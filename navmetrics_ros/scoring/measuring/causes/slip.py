"""Wheels that turned further than the robot moved, by ground truth or by the laser."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.scoring.measuring.causes.findings import Finding
from navmetrics_ros.scoring.measuring.causes.scan_motion import share_moved
from navmetrics_ros.scoring.measuring.causes.sweeps import Sweeps
from navmetrics_ros.scoring.measuring.drive import Drive

_STEP_M, _LONGEST_STEP_S, _MOST_TURN_RAD = 0.35, 8.0, 0.6
_MOST_STEPS = 400
_SLIPS_BELOW = 0.75
_FEWEST_STEPS, _LEAST_LOST_M = 2, 0.35
_SAME_SLIP_S = 10.0


@dataclass(frozen=True)
class Slip:
    """A stretch over which odometry says `claimed_m`, and the robot went `moved_m`."""

    first_s: float
    last_s: float
    claimed_m: float
    moved_m: float

    def finding(self, witness: str) -> Finding:
        """In words."""
        evidence = f"odometry says {self.claimed_m:.1f} m where {witness} {self.moved_m:.1f} m"
        return Finding(self.first_s, "slipping", evidence, self.last_s)


def slips_by_truth(odometry: Drive, truth: Drive) -> list[Slip]:
    """Where ground truth falls short of odometry."""
    times_s = odometry.times_s[:: max(1, round(0.25 / odometry.step_s))]
    places, steps = truth.at(times_s)[0], []
    for first, last, step, _ in _steps(odometry, times_s):
        moved_m = abs(places[last] - places[first])
        if truth.is_whole(times_s[first], times_s[last]):
            steps.append(Slip(times_s[first], times_s[last], abs(step), moved_m))
    return _joined(steps)


def slips_by_laser(odometry: Drive, sweeps: Sweeps) -> list[Slip]:
    """Where the scans fall short of odometry. Of a long drive, a sample is looked at."""
    pairs, steps = list(_steps(odometry, sweeps.times_s)), []
    for first, last, step, turn_rad in pairs[:: 1 + len(pairs) // _MOST_STEPS]:
        laser = complex(*sweeps.mounts[first, :2])
        share = share_moved(sweeps.ends(first), sweeps.ends(last), laser, step, turn_rad)
        if share is not None:
            first_s, last_s = sweeps.times_s[[first, last]]
            steps.append(Slip(first_s, last_s, abs(step), max(share, 0.0) * abs(step)))
    return _joined(steps)


def _steps(odometry: Drive, times_s: Floats) -> Iterator[tuple[int, int, complex, float]]:
    """Pairs of rows a step apart, with odometry's step and turn as seen from the first."""
    places, yaws_rad = (each.tolist() for each in odometry.at(times_s))
    first = 0
    for last in range(1, len(times_s)):
        while first < last and (
            times_s[last] - times_s[first] > _LONGEST_STEP_S
            or abs(yaws_rad[last] - yaws_rad[first]) > _MOST_TURN_RAD
        ):
            first += 1
        step = places[last] - places[first]
        if abs(step) >= _STEP_M:
            if odometry.is_whole(times_s[first], times_s[last]):
                turn_rad = yaws_rad[last] - yaws_rad[first]
                yield first, last, step * np.exp(-1j * yaws_rad[first]), turn_rad
            first = last


def _joined(steps: list[Slip]) -> list[Slip]:
    """The runs of short steps that are too long to be chance."""
    runs: list[list[Slip]] = [[]]
    for step in steps:
        is_short = step.moved_m < _SLIPS_BELOW * step.claimed_m
        if runs[-1] and (not is_short or step.first_s - runs[-1][-1].last_s > _SAME_SLIP_S):
            runs.append([])
        if is_short:
            runs[-1].append(step)
    slips = [
        Slip(
            float(run[0].first_s),
            float(run[-1].last_s),
            sum(step.claimed_m for step in run),
            sum(step.moved_m for step in run),
        )
        for run in runs
        if len(run) >= _FEWEST_STEPS
    ]
    return [each for each in slips if each.claimed_m - each.moved_m >= _LEAST_LOST_M]
