"""The outcome of one of the gate's checks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from navmetrics_ros.summary.estimate_text import doubts_text


class Verdict(Enum):
    """The value is the word that the terminal shows."""

    PASSED = "pass"
    FAILED = "FAIL"
    UNUSABLE = "UNUSABLE"
    """The data cannot decide the check."""
    SKIPPED = "skipped"
    """No run could have failed the check."""


@dataclass(frozen=True)
class Check:
    """One verdict and its grounds."""

    name: str
    verdict: Verdict
    message: str
    doubts: Mapping[str, int] = field(default_factory=dict)

    @property
    def grounds(self) -> str:
        """The message, and the flags that put the figure in doubt."""
        return self.message + (f" In doubt: {doubts_text(self.doubts)}." if self.doubts else "")
