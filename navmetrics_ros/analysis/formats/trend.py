"""What a trend says."""

from __future__ import annotations

from dataclasses import replace

from navmetrics_ros.analysis.formats.ranking import group_rows
from navmetrics_ros.analysis.formats.tables import Cell, Document, Table
from navmetrics_ros.analysis.trend import Trend
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.estimate_text import value_text

_MOST_CHANGES = 4


def trend_document(found: Trend) -> Document:
    """The measures and the causes at each step, with each change marked where it began."""
    began = {(change.step, change.key) for change in found.changes}

    def mark(cell: Cell, step: str, key: str) -> Cell:
        return replace(cell, marked=(step, key) in began)

    radius = f"at a success radius of {found.success_radius:g} m"
    tables = tuple(
        Table(
            title,
            (found.label, "n", *(measure.title for measure in measures)),
            group_rows(found.steps, measures, mark),
            caption,
            "begins a change beyond noise",
        )
        for title, measures, caption in (
            ("", found.measures, f"Means with 95% intervals, {radius}."),
            ("Causes", found.causes, "The share of the episodes that has each cause."),
        )
        if measures
    )
    return Document(_verdict(found), tables, found.notes)


def _verdict(found: Trend) -> str:
    names = {m.key: m.name for m in found.measures}
    names |= {m.key: f'the share of "{m.name}"' for m in found.causes}
    moves: dict[str, list[str]] = {}
    for change in found.changes:
        verb = "rose" if (change.gap.low or 0.0) > 0 else "fell"
        moves.setdefault(change.step, []).append(
            f"{names[change.key]} {verb} from {value_text(change.before)} to "
            f"{value_text(change.after)}"
        )
    sentences = [f"At {step}, {listed(texts, limit=6)}." for step, texts in moves.items()]
    if (earlier := len(sentences) - _MOST_CHANGES) > 0:
        sentences[:earlier] = [f"The table marks changes at {count_of(earlier, 'earlier step')}."]
    first, last = found.steps[0].name, found.steps[-1].name
    return " ".join(sentences) or f"No change from {first} to {last} stands out from noise."
