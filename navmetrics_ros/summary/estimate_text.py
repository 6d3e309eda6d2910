"""Estimates as they are written for a reader."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from navmetrics_ros.core.wording import number

if TYPE_CHECKING:
    from navmetrics_ros.summary.estimator import Estimate


def value_text(estimate: Estimate, *, signed: bool = False, digits: int = 2) -> str:
    """The mean, or its bounds when some episodes are unknown."""
    values = estimate.bounds or (estimate.mean,)
    return " to ".join(number(value, signed=signed, digits=digits) for value in values)


def interval_text(estimate: Estimate, *, signed: bool = False, digits: int = 2) -> str:
    """The interval in brackets, or nothing."""
    if estimate.interval is None:
        return ""
    return f"[{', '.join(number(end, signed=signed, digits=digits) for end in estimate.interval)}]"


def doubts_text(doubts: Mapping[str, int]) -> str:
    """The flags that doubt a figure, each with its number of episodes."""
    return ", ".join(f"{flag} ({count:,})" for flag, count in doubts.items())
