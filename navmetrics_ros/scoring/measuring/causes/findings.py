"""What was found in an episode, and the events that the record keeps of it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Floats, Mask, rows_where

_SAME_PLACE_M = 1.0


@dataclass(frozen=True)
class Finding:
    """Something that happened, in seconds since the episode's start."""

    time_s: float
    kind: str
    evidence: str
    until_s: float = 0.0
    """When it was last seen, if it lasted."""
    count: int = 1
    to_the_end: bool = False
    """The laser says that the robot stayed lost, which a tape measure can overrule."""


def stretches(mask: Mask) -> list[tuple[int, int]]:
    """The first row of each run of True, and the row after its last."""
    framed = np.concatenate(([False], mask, [False]))
    edges = rows_where(framed[1:] != framed[:-1]).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def as_events(
    findings: Iterable[Finding], driven: Floats, start_time: float | None
) -> tuple[dict[str, Any], ...]:
    """In order, each at its place on the driven path. Repeats within a metre are one event."""
    events: list[dict[str, Any]] = []
    latest: dict[str, dict[str, Any]] = {}

    def stamp(time_s: float) -> float | None:
        return None if start_time is None else start_time + round(time_s, 3)

    for each in sorted(findings, key=lambda each: max(each.time_s, 0.0)):
        time_s = max(each.time_s, 0.0)
        x, y = _place(driven, time_s)
        event = latest.get(each.kind)
        if not event or math.dist((x or 0, y or 0), (event["x"] or 0, event["y"] or 0)) > (
            _SAME_PLACE_M
        ):
            event = {"time": stamp(time_s), "x": x, "y": y, "kind": each.kind}
            event |= {"evidence": each.evidence, "count": 0, "until": None}
            latest[each.kind] = event
            events.append(event)
        event["count"] += each.count
        if until := stamp(max(time_s, each.until_s)):
            event["until"] = max(until, event["until"] or until)
        if each.to_the_end:
            event["to_the_end"] = True
    return tuple(events)


def _place(driven: Floats, time_s: float) -> tuple[float | None, float | None]:
    if not len(driven):
        return None, None
    row = max(0, int(driven[:, 0].searchsorted(time_s + 1e-6)) - 1)
    return round(float(driven[row, 1]), 3), round(float(driven[row, 2]), 3)
