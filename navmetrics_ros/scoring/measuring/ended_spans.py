"""Measuring each span once everything that bears on it has come."""

from __future__ import annotations

import logging
from collections import deque
from dataclasses import dataclass, replace

from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.borders import FRESH
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring.trip import Trip, bare_trip, measure_trip
from navmetrics_ros.scoring.tracking.clock import Clock
from navmetrics_ros.scoring.tracking.history import PATIENCE, SETTLE
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.series import NEVER

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Witnesses:
    """What the evaluator takes the robot's motion from, and what is wrong with its sources."""

    odometry: str | None
    """A topic, "tf", or None if nothing can be believed."""
    base_frame: str
    contradictions: dict[Flag, str]

    @classmethod
    def of(cls, locator: Locator) -> Witnesses:
        """As one stretch of the history shows them."""
        name = next((source.name for source in locator.odometry.sources), None)
        _ = locator.believed_track  # A stream's clock is checked when it is first used.
        return cls(name, locator.frames.base, locator.faults())


class EndedSpans:
    """A queue, so that episodes are handed on in order."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Span, Conditions]] = deque()
        self._said: set[object] = set()

    def add(self, span: Span, conditions: Conditions) -> None:
        """Take a span with the conditions as they are now."""
        self._waiting.append((conditions.with_maps(span), replace(conditions)))

    def spans(self) -> list[Span]:
        """Those that have not been measured."""
        return [span for span, _ in self._waiting]

    def measure(self, reached: int) -> list[Trip]:
        """The trips of those that need nothing later than `reached`."""
        trips = []
        while self._waiting:
            span, conditions = self._waiting[0]
            if (until := _last_needed(span, conditions.history.clock)) > reached:
                break
            self._waiting.popleft()
            try:
                locator = conditions.locator(span.start.arrival, until)
                trip = measure_trip(span, conditions, locator)
                self._announce(Witnesses.of(locator))
            except Exception:  # The episode must still reach the disk, and so must the others.
                _LOG.exception("Internal error. Please report it.")
                trip = bare_trip(span, conditions, Flag.scoring_failed)
            trips.append(trip)
        return trips

    def _announce(self, witnesses: Witnesses) -> None:
        choice = witnesses.odometry, witnesses.base_frame
        if witnesses.odometry and choice not in self._said:
            _LOG.info("Odometry is taken from %s, and the robot's frame is %s.", *choice)
        for flag, sentence in witnesses.contradictions.items():
            if flag not in self._said:
                _LOG.warning("%s", sentence)
        self._said |= {choice, *witnesses.contradictions}


def _last_needed(span: Span, clock: Clock) -> int:
    """The span's end, or the next pose if it ended in a silence."""
    assert span.end is not None
    end = span.end
    if len(clock.between(end.pose - FRESH, end.arrival + SETTLE)):
        return end.arrival
    return min(clock.next_arrival(end.arrival) or NEVER, end.arrival + PATIENCE)
