"""What is known at the moment that the evaluator has reached."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episodes.borders import Border
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.tracking.history import SETTLE, History
from navmetrics_ros.scoring.tracking.locator import Locator


@dataclass
class Conditions:
    """Only the evaluator changes these. An episode that ends takes a copy."""

    settings: Settings
    history: History
    labels: Mapping[str, str]
    grid: Grid | None
    map_frame: str
    keepout: Grid | None = None
    radius_m: float | None = None
    max_speed: float | None = None
    """These two are Nav2's word."""

    def open_span(self, start: Border) -> Span:
        """A span with the labels and the map of this moment."""
        return Span(start, self.labels, self.grid, self.keepout)

    def with_maps(self, span: Span) -> Span:
        """A span that began before any map was heard takes the present one."""
        return replace(span, grid=span.grid or self.grid, keepout=span.keepout or self.keepout)

    def locator(self, start: int, arrival: int) -> Locator:
        """Poses from `start` until just after `arrival`."""
        return Locator(self.history, self.settings, self.map_frame, start, arrival + SETTLE)
