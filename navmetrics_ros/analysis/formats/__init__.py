"""A comparison as text, in each of the formats that `navmetrics compare` offers."""

from __future__ import annotations

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats.data import to_csv, to_json
from navmetrics_ros.analysis.formats.latex import to_latex
from navmetrics_ros.analysis.formats.markdown import to_markdown
from navmetrics_ros.analysis.formats.terminal import to_table

_RENDERERS = {
    "table": to_table,
    "json": to_json,
    "csv": to_csv,
    "markdown": to_markdown,
    "latex": to_latex,
}


def render(comparison: Comparison, style: str = "table") -> str:
    """The comparison as a table, json, csv, markdown or latex."""
    return _RENDERERS[style](comparison)
