"""Logs indexed by arrival, which grow at one end and are forgotten at the other.

Forgetting keeps the newest forgotten entry, because a level (a transform, a pressed bumper) holds
until the next one.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import Generic, Protocol, TypeVar

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints

SECOND = 10**9
NEVER = 2**62


def rising(arrivals: Ints, *, earliest: int) -> Ints:
    """Each put off until `earliest`, and until a nanosecond after the one before, if need be."""
    order = np.arange(len(arrivals))
    risen: Ints = np.maximum.accumulate(np.maximum(arrivals - order, earliest)) + order
    return risen


class Series:
    """Rows of numbers, stored column by column. Slices are views, valid until the next append."""

    def __init__(self, width: int) -> None:
        self._arrivals: Ints = np.empty(0, np.int64)
        self._rows: Floats = np.empty((0, width))
        self._first = self._end = 0

    def __len__(self) -> int:
        return self._end - self._first

    @property
    def arrivals(self) -> Ints:
        """When each row arrived."""
        return self._arrivals[self._first : self._end]

    @property
    def rows(self) -> Floats:
        """Every row that is remembered."""
        return self._rows[self._first : self._end]

    def append(self, arrivals: Ints, *columns: Floats | Ints) -> None:
        """Add rows, given as blocks of columns from left to right."""
        if self._end + len(arrivals) > len(self._arrivals):
            self._move(capacity=2 * len(self) + len(arrivals) + 64)
        span = slice(self._end, self._end + len(arrivals))
        self._arrivals[span] = arrivals
        left = 0
        for block in columns:
            width = 1 if block.ndim == 1 else block.shape[1]
            self._rows[span, left : left + width] = block.reshape(-1, width)
            left += width
        self._end = span.stop

    def count_until(self, arrival: int) -> int:
        """How many remembered rows had arrived by then."""
        return int(self.arrivals.searchsorted(arrival, "right"))

    def between(self, first: int, last: int, *, previous: bool = False) -> tuple[Ints, Floats]:
        """The rows that arrived in [first, last], and with `previous` the one before them."""
        low, high = self.arrivals.searchsorted((first - 1, last), "right").tolist()
        span = slice(self._first + max(0, low - previous), self._first + high)
        return self._arrivals[span], self._rows[span]

    def forget_before(self, arrival: int) -> None:
        """Drop all but the last of the rows that arrived earlier."""
        self._first += max(0, self.count_until(arrival - 1) - 1)

    def _move(self, *, capacity: int) -> None:
        arrivals, rows = self.arrivals, self.rows
        self._arrivals = np.empty(capacity, np.int64)
        self._rows = np.empty((capacity, rows.shape[1]), order="F")
        self._first, self._end = 0, len(arrivals)
        self._arrivals[: self._end], self._rows[: self._end] = arrivals, rows


class _Arrived(Protocol):
    @property
    def arrival(self) -> int: ...


EventT = TypeVar("EventT", bound=_Arrived)


class EventLog(Generic[EventT]):
    """Events, appended in order of arrival."""

    def __init__(self) -> None:
        self._arrivals: list[int] = []
        self._events: list[EventT] = []

    def append(self, event: EventT) -> None:
        """Add the newest event."""
        self._arrivals.append(event.arrival)
        self._events.append(event)

    def between(self, first: int, last: int, *, previous: bool = False) -> list[EventT]:
        """The events that arrived in [first, last], and with `previous` the one before them."""
        start = max(0, bisect_left(self._arrivals, first) - previous)
        return self._events[start : bisect_right(self._arrivals, last)]

    def forget_before(self, arrival: int) -> None:
        """Drop all but the last of the events that arrived earlier."""
        count = max(0, bisect_left(self._arrivals, arrival) - 1)
        del self._arrivals[:count], self._events[:count]
