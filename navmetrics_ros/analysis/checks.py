"""The outcome of one of the gate's checks."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Verdict(Enum):
    """The value is the word that the terminal shows."""

    PASSED = "pass"
    FAILED = "FAIL"
    UNUSABLE = "UNUSABLE"
    """The data cannot decide the check."""
    SKIPPED = "skipped"
    """The baseline has nothing to hold the run against."""


@dataclass(frozen=True)
class Check:
    """One verdict and its grounds."""

    name: str
    verdict: Verdict
    message: str
