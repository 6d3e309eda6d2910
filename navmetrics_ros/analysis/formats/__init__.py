"""A study's result as text, in each of the formats that `navmetrics compare` offers."""

from __future__ import annotations

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats import data, latex, markdown, tables, terminal
from navmetrics_ros.analysis.formats.ranking import ranking_document
from navmetrics_ros.analysis.formats.simulators import simulators_document
from navmetrics_ros.analysis.formats.tables import Document
from navmetrics_ros.analysis.ranking import Ranking
from navmetrics_ros.analysis.simulators import Simulators

_RENDERERS = {
    "table": terminal.document_text,
    "json": data.to_json,
    "csv": data.to_csv,
    "markdown": markdown.document_text,
    "latex": latex.document_text,
    "latex-compact": latex.compact_text,
}
_TWO_SIDED = {"table": terminal.to_table, "markdown": markdown.to_markdown, "latex": latex.to_latex}
"""These lay a comparison out in one block a group."""


def render(found: Comparison | Ranking | Simulators | Document, style: str = "table") -> str:
    """The result as a table, json, csv, markdown, latex or latex-compact."""
    if isinstance(found, Comparison):
        if style in _TWO_SIDED:
            return _TWO_SIDED[style](found)
        fields, rows = data.comparison_fields(found), [data.COLUMNS, *data.comparison_rows(found)]
        found = Document(
            tables.verdict(found), (tables.flat_table(found),), found.notes, fields, rows
        )
    elif isinstance(found, Ranking):
        found = ranking_document(found)
    elif isinstance(found, Simulators):
        found = simulators_document(found)
    return _RENDERERS[style](found)
