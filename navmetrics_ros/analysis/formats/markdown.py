"""Results as GitHub-flavoured Markdown."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Sequence

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats import tables
from navmetrics_ros.core.wording import printable

# An underscore inside a word is no markup, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= )")


def to_markdown(comparison: Comparison) -> str:
    """The verdict, the tables and the notes."""
    first = 0 if comparison.by else 1
    head = [
        " / ".join(comparison.by),
        "Side",
        "n",
        *(measure.title for measure in comparison.measures),
    ]
    body = [
        [
            escape(name if row is rows[0] else ""),
            escape(row.name),
            row.n,
            *(_cell(x, x.marked) for x in row.cells),
        ]
        for name, rows in tables.blocks(comparison)
        for row in rows
    ]
    parts = [
        escape(tables.verdict(comparison)),
        _table(head[first:], [row[first:] for row in body], text_columns=2 - first),
        escape(f"{tables.caption(comparison)} Bold marks a gap beyond noise."),
    ]
    return _closed(parts, tables.side_tables(comparison), comparison.notes)


def document_text(document: tables.Document) -> str:
    """The verdict, the tables and the notes."""
    return _closed([escape(document.verdict)], document.tables, document.notes)


def _closed(parts: list[str], more: Iterable[tables.Table], notes: Iterable[str]) -> str:
    for table in more:
        parts += [
            table.title and f"**{escape(table.title)}**",
            _table(table.head, [map(_starred, row) for row in table.rows], text_columns=1),
            escape(table.legend(best="Bold", marked="*")),
        ]
    parts.append("\n".join(f"- {escape(note)}" for note in notes))
    return "\n\n".join(filter(None, parts)) + "\n"


def escape(text: str) -> str:
    """Text that Markdown shows as it is."""
    text = _LIST_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))
    return html.escape(text, quote=False)


def _starred(cell: str | tables.Cell) -> str:
    return escape(cell) if isinstance(cell, str) else _cell(cell, cell.best, r"\*" * cell.marked)


def _cell(cell: tables.Cell, bold: bool, star: str = "") -> str:
    value = (f"**{cell.value}**" if bold else cell.value) + star
    doubts = cell.doubts and f"in doubt: {escape(cell.doubts)}"
    return " ".join(filter(None, [value, cell.interval, doubts]))


def _table(head: Sequence[str], rows: Iterable[Iterable[str]], *, text_columns: int) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(head) - text_columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(escape, head), rule, *rows))
