"""The laser scans that may yet be asked for: the newest, those around episodes' borders, and a
coarse sample of the rest."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from navmetrics_ros.core.arrays import merge
from navmetrics_ros.scoring.observations import Scans
from navmetrics_ros.scoring.tracking.series import NEVER, SECOND, Series

_SAMPLE_EVERY_S = 0.5
_SAMPLE_BEAMS = 240


class ScanLog:
    """Runs of scans, in no order: a laser whose geometry varies gives runs that interleave."""

    def __init__(self) -> None:
        self._runs: list[Scans] = []
        self._samples: deque[Scans] = deque()
        self._last_period: dict[str, float] = {}
        self.stamps = Series(1)
        """Of every scan."""
        self.first_arrival = NEVER
        """Of any scan, remembered or not."""

    def __len__(self) -> int:
        return sum(len(run.arrivals) for run in self._runs)

    def add(self, *runs: Scans) -> None:
        """Log all the runs of a batch."""
        if not runs:
            return
        self._runs += runs
        arrivals, stamps_s = merge([(run.arrivals, run.stamps_s) for run in runs])
        self.stamps.append(arrivals, stamps_s)
        self.first_arrival = min(self.first_arrival, int(arrivals[0]))
        for frame in {run.frame for run in runs}:
            self._sample([run for run in runs if run.frame == frame])

    def between(self, first: int, last: int) -> list[tuple[Scans, int]]:
        """The run and row of each scan that arrived in [first, last], in order of arrival."""
        return _between(self._runs, first, last)

    def samples_between(self, first: int, last: int) -> list[tuple[Scans, int]]:
        """The same for the sample: two scans a second, with fewer beams."""
        return _between(self._samples, first, last)

    def forget_before(self, arrival: int) -> None:
        """Drop old stamps and samples."""
        self.stamps.forget_before(arrival)
        while self._samples and self._samples[0].arrivals[-1] < arrival:
            self._samples.popleft()

    def keep_only(self, windows: Sequence[tuple[int, int]]) -> None:
        """Drop the runs that reach into none of these ranges of arrivals."""
        self._runs = [
            run
            for run in self._runs
            if any(run.arrivals[0] <= last and run.arrivals[-1] >= first for first, last in windows)
        ]

    def _sample(self, runs: list[Scans]) -> None:
        """Keep one laser's first scan in each period, so that batches make no difference."""
        arrivals, stamps_s = merge([(run.arrivals, run.stamps_s) for run in runs])
        periods = np.where(stamps_s > 0, stamps_s, arrivals / SECOND) // _SAMPLE_EVERY_S
        is_first = np.diff(periods, prepend=self._last_period.get(runs[0].frame, -1.0)) != 0
        self._last_period[runs[0].frame] = float(periods[-1])
        for run in runs:
            rows = np.flatnonzero(is_first[arrivals.searchsorted(run.arrivals)])
            if len(rows):
                stride = 1 + (run.ranges_m.shape[1] - 1) // _SAMPLE_BEAMS
                sample = replace(
                    run,
                    angle_step_rad=run.angle_step_rad * stride,
                    arrivals=run.arrivals[rows],
                    stamps_s=run.stamps_s[rows],
                    ranges_m=run.ranges_m[rows, ::stride],
                )
                self._samples.append(sample)


def _between(runs: Sequence[Scans], first: int, last: int) -> list[tuple[Scans, int]]:
    found = [
        (run, row) for run in runs for row in range(*run.arrivals.searchsorted([first, last + 1]))
    ]
    return sorted(found, key=lambda each: each[0].arrivals[each[1]])
