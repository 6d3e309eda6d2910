"""Results for programs: JSON and CSV, with figures unrounded."""

from __future__ import annotations

import csv
import io
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats.tables import Document, figures_of, verdict
from navmetrics_ros.core.wording import printable
from navmetrics_ros.results.cells import csv_cell
from navmetrics_ros.summary.estimate_text import doubts_text
from navmetrics_ros.summary.estimator import Estimate

_LOG = logging.getLogger(__name__)
FIGURE_COLUMNS = (
    "mean",
    "low",
    "high",
    "least",
    "most",
    "n",
    "routes",
    "unknown",
    "left_out",
    "doubts",
)
COLUMNS = "group", "side", "metric", *FIGURE_COLUMNS


def to_json(document: Document) -> str:
    """The verdict and every field."""
    fields = {"verdict": document.verdict, **document.fields}
    return json.dumps(fields, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def to_csv(document: Document) -> str:
    """The verdict and the notes have no place in it, and are logged."""
    for note in (*document.notes, document.verdict):
        _LOG.info("Note: %s", printable(note))
    text = io.StringIO()
    csv.writer(text).writerows(map(csv_cell, row) for row in document.rows)
    return text.getvalue()


def plain(found: Any) -> dict[str, Any]:
    """A result's fields, with its measures as their keys."""
    return asdict(replace(found, measures=[measure.key for measure in found.measures]))


def figure_values(each: Estimate, left_out: int | None = None) -> tuple[object, ...]:
    """An estimate under `FIGURE_COLUMNS`."""
    values = each.mean, each.low, each.high, *(each.bounds or (None, None))
    return *values, each.n, each.routes, each.unknown, left_out, doubts_text(each.doubts)


def comparison_fields(comparison: Comparison) -> dict[str, Any]:
    """Every field of the comparison, and the verdict."""
    return {"verdict": verdict(comparison), **plain(comparison)}


def comparison_rows(comparison: Comparison) -> Iterator[Sequence[object]]:
    """One row under `COLUMNS` for each group, side and measure, then the agreement."""
    for group in comparison.all_groups:
        for side, figures, run in figures_of(group, comparison.names):
            left_out = sum(group.left_out) if run is None else group.left_out[run]
            for key in (measure.key for measure in comparison.measures):
                yield group.name, side, key, *figure_values(figures[key], left_out)
    for key, found in comparison.agreement.items():
        for name in ("srcc", "mmrv", "spearman", "kendall"):
            interval = (name == "srcc" and found.srcc_interval) or (None, None)
            values = getattr(found, name), *interval, None, None, found.methods, *[None] * 4
            yield comparison.overall.name, name, key, *values
