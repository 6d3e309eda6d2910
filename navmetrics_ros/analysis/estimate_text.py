"""Estimates as they are written for a reader."""

from __future__ import annotations

from navmetrics_ros.analysis.estimates import Estimate
from navmetrics_ros.wording import number


def value_text(estimate: Estimate, *, signed: bool = False) -> str:
    """The mean, or its bounds when some episodes are unknown."""
    if estimate.bounds:
        return " to ".join(number(bound, signed=signed) for bound in estimate.bounds)
    return number(estimate.mean, signed=signed)


def interval_text(estimate: Estimate, *, signed: bool = False) -> str:
    """The interval in brackets, or nothing."""
    if estimate.interval is None:
        return ""
    return f"[{number(estimate.low, signed=signed)}, {number(estimate.high, signed=signed)}]"
