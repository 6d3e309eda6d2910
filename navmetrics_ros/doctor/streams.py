"""Rates, gaps and stamps of each stream that could be the robot's odometry."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import merge
from navmetrics_ros.doctor.facts import OdometryFacts
from navmetrics_ros.scoring.observations import Poses
from navmetrics_ros.scoring.tracking.clock import Clock

GAP_S = 1.0
_AT_REST_M = 0.05


class Stream:
    """Running totals over one topic, or one edge of TF, as if it alone kept the time."""

    def __init__(self, name: str) -> None:
        self.facts, self.clock = OdometryFacts(name), Clock()

    def add(self, runs: list[Poses]) -> None:
        """Take a batch's poses, which come as one run for each pair of frames."""
        facts = self.facts
        arrivals, stamps_s, values = merge([(r.arrivals, r.stamps_s, r.values) for r in runs])
        first, last = int(arrivals[0]), int(arrivals[-1])
        if not facts.count:
            facts.first_arrival = first
        for run in runs:
            facts.frames[run.frame, run.child] += len(run.arrivals)
        facts.zero_stamps += int((stamps_s == 0).sum())
        facts.last_arrival = last
        self.clock.forget_before(first - 1)
        facts.clock_resets += len(self.clock.add({(): (arrivals, stamps_s, values)}))
        track = self.clock.between(first, last, previous=True)
        facts.accepted += int((track.arrivals >= first).sum())
        if not len(track):
            return
        facts.elapsed_s, facts.last_stamp_s = float(track.elapsed_s[-1]), float(track.stamps_s[-1])
        steps_s = np.diff(track.elapsed_s)
        steps_m = np.hypot(*np.diff(track.poses[:, :2], axis=0).T)
        facts.repeated_stamps += int((np.diff(track.stamps_s) == 0).sum())
        facts.pose_jumps += len(track.jumps)
        facts.clock_leaps += int((np.diff(track.stamps_s) - steps_s > 1).sum())
        paused = (steps_s > GAP_S) & (steps_m < _AT_REST_M)
        facts.pauses += int(paused.sum())
        facts.paused_s += float(steps_s[paused].sum())
        facts.longest_gap_s = float(steps_s[~paused].max(initial=facts.longest_gap_s))
