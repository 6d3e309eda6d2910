"""Counts, lists, names and figures as they are written for a reader."""

from __future__ import annotations

import re
from collections.abc import Iterable

UNKNOWN = "n/a"


def count_of(count: int, noun: str) -> str:
    """For example "1 route" or "30 routes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Iterable[object], *, limit: int = 4) -> str:
    """The first few items, and how many more there are."""
    texts = [f"{item:g}" if isinstance(item, float) else str(item) for item in items]
    if len(texts) > limit:
        texts[limit:] = [f"{len(texts) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def number(value: float | None, *, signed: bool = False, digits: int = 2) -> str:
    """A figure to a fixed number of decimals. Zero has no sign."""
    if value is None:
        return UNKNOWN
    rounded = round(value, digits) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{digits}f}"


def printable(text: str) -> str:
    """Text on one line, without the control characters that a terminal obeys and XML forbids."""
    return "".join(character if character.isprintable() else " " for character in text)


def natural_order(name: str) -> tuple[list[int | str], str]:
    """A sort key that puts run_2 before run_10."""
    parts = re.split("([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
