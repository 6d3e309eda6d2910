"""A comparison for programs: JSON and CSV, with figures unrounded."""

from __future__ import annotations

import csv
import io
import json
import logging
from dataclasses import asdict

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats.tables import GAP, verdict
from navmetrics_ros.results.cells import csv_cell
from navmetrics_ros.wording import printable

_LOG = logging.getLogger(__name__)
_COLUMNS = ("group", "side", "metric", "mean", "low", "high", "least", "most", "n", "routes")


def to_json(comparison: Comparison) -> str:
    """Every field of the comparison, and the verdict."""
    fields = {"verdict": verdict(comparison), **asdict(comparison)}
    return json.dumps(fields, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def to_csv(comparison: Comparison) -> str:
    """One row for each group, side and metric. The notes have no place in it, and are logged."""
    rows: list[tuple[object, ...]] = [_COLUMNS]
    for group in comparison.all_groups:
        sides = zip((*comparison.names, GAP), (group.a, group.b, group.gap), strict=True)
        for side, figures in sides:
            for key, each in figures.items():
                values = (each.mean, each.low, each.high, *(each.bounds or (None, None)))
                rows.append((group.name, side, key, *values, each.n, each.routes))
    pooled = comparison.overall.name
    for key, found in comparison.agreement.items():
        for name, value in (("srcc", found.srcc), ("mmrv", found.mmrv)):
            rows.append((pooled, name, key, value, None, None, None, None, found.methods, None))
    for note in comparison.notes:
        _LOG.info("Note: %s", printable(note))
    text = io.StringIO()
    csv.writer(text).writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()
