"""One line of the checklist."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["ok", "warning", "failure"]


@dataclass(frozen=True)
class Finding:
    """A failure stops scoring or spoils NE or the distance. A warning costs something less."""

    verdict: Verdict
    text: str
    fix: str = ""


def ok(text: str) -> Finding:
    """Nothing needs doing."""
    return Finding("ok", text)


def warning(text: str, fix: str) -> Finding:
    """Scoring works, but loses something."""
    return Finding("warning", text, fix)


def failure(text: str, fix: str) -> Finding:
    """Scoring does not work."""
    return Finding("failure", text, fix)
