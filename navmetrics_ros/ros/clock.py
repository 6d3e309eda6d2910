"""The clock by which live messages are said to arrive."""

from __future__ import annotations

import time


class ArrivalClock:
    """Nanoseconds that run steadily, from the system clock's reading at the start."""

    def __init__(self) -> None:
        self._epoch_ns = time.time_ns() - time.monotonic_ns()

    def now(self) -> int:
        """The time."""
        return time.monotonic_ns() + self._epoch_ns

    def offset(self) -> int:
        """What to add to a time on the system clock.

        It is read twice, because a thread that is held up between the two clocks reads it low.
        """
        return max(self.now() - time.time_ns(), self.now() - time.time_ns())
