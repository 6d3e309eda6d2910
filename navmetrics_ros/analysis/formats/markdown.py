"""A comparison as GitHub-flavoured Markdown."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Sequence

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats import tables
from navmetrics_ros.core.measures import MAIN
from navmetrics_ros.core.wording import printable

# An underscore inside a word is no markup, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= )")


def to_markdown(comparison: Comparison) -> str:
    """The verdict, the tables and the notes."""
    first = 0 if comparison.by else 1
    head = [" / ".join(comparison.by), "Side", "n", *(measure.title for measure in MAIN)]
    body = [
        [escape(name if row is rows[0] else ""), escape(row.name), row.n, *map(_cell, row.cells)]
        for name, rows in tables.blocks(comparison)
        for row in rows
    ]
    parts = [
        escape(tables.verdict(comparison)),
        _table(head[first:], [row[first:] for row in body], text_columns=2 - first),
        escape(f"{tables.caption(comparison)} Bold marks a gap beyond noise."),
    ]
    for table in tables.side_tables(comparison):
        rows = [map(escape, row) for row in table.rows]
        parts += [f"**{escape(table.title)}**", _table(table.head, rows, text_columns=1)]
    parts.append("\n".join(f"- {escape(note)}" for note in comparison.notes))
    return "\n\n".join(filter(None, parts)) + "\n"


def escape(text: str) -> str:
    """Text that Markdown shows as it is."""
    text = _LIST_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))
    return html.escape(text, quote=False)


def _cell(cell: tables.Cell) -> str:
    value = f"**{cell.value}**" if cell.marked else cell.value
    doubts = cell.doubts and f"in doubt: {escape(cell.doubts)}"
    return " ".join(filter(None, [value, cell.interval, doubts]))


def _table(head: Sequence[str], rows: Iterable[Iterable[str]], *, text_columns: int) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(head) - text_columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(escape, head), rule, *rows))
