"""A comparison for programs: JSON and CSV, with figures unrounded."""

from __future__ import annotations

import csv
import io
import json
import logging
from dataclasses import asdict

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats.tables import figures_of, verdict
from navmetrics_ros.core.wording import printable
from navmetrics_ros.results.cells import csv_cell
from navmetrics_ros.summary.estimate_text import doubts_text

_LOG = logging.getLogger(__name__)
_COLUMNS = "group side metric mean low high least most n routes unknown left_out doubts"


def to_json(comparison: Comparison) -> str:
    """Every field of the comparison, and the verdict."""
    fields = {"verdict": verdict(comparison), **asdict(comparison)}
    return json.dumps(fields, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def to_csv(comparison: Comparison) -> str:
    """One row for each group, side and metric. The notes have no place in it, and are logged."""
    rows: list[tuple[object, ...]] = [tuple(_COLUMNS.split())]
    for group in comparison.all_groups:
        for side, figures, run in figures_of(group, comparison.names):
            left_out = sum(group.left_out) if run is None else group.left_out[run]
            for key, each in figures.items():
                values = (each.mean, each.low, each.high, *(each.bounds or (None, None)))
                counts = each.n, each.routes, each.unknown, left_out
                rows.append((group.name, side, key, *values, *counts, doubts_text(each.doubts)))
    pooled = comparison.overall.name
    for key, found in comparison.agreement.items():
        for name, value in (("srcc", found.srcc), ("mmrv", found.mmrv)):
            rows.append((pooled, name, key, value, *[None] * 4, found.methods, *[None] * 4))
    for note in comparison.notes:
        _LOG.info("Note: %s", printable(note))
    text = io.StringIO()
    csv.writer(text).writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()
