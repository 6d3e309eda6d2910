"""The laser scans that may yet be asked for: the newest, and those around episodes' borders."""

from __future__ import annotations

from collections.abc import Sequence

from navmetrics_ros.scoring.observations import Scans
from navmetrics_ros.scoring.tracking.series import NEVER


class ScanLog:
    """Runs of scans, in no order: a laser whose geometry varies gives runs that interleave."""

    def __init__(self) -> None:
        self._runs: list[Scans] = []
        self.first_arrival = NEVER
        """Of any scan, remembered or not."""

    def __len__(self) -> int:
        return sum(len(run.arrivals) for run in self._runs)

    def add(self, scans: Scans) -> None:
        """Log a run."""
        self._runs.append(scans)
        self.first_arrival = min(self.first_arrival, int(scans.arrivals[0]))

    def between(self, first: int, last: int) -> list[tuple[Scans, int]]:
        """The run and row of each scan that arrived in [first, last], in order of arrival."""
        found = [
            (run, row)
            for run in self._runs
            for row in range(*run.arrivals.searchsorted([first, last + 1]))
        ]
        return sorted(found, key=lambda each: each[0].arrivals[each[1]])

    def keep_only(self, windows: Sequence[tuple[int, int]]) -> None:
        """Drop the runs that reach into none of these ranges of arrivals."""
        self._runs = [
            run
            for run in self._runs
            if any(run.arrivals[0] <= last and run.arrivals[-1] >= first for first, last in windows)
        ]
