"""Results for the terminal."""

from __future__ import annotations

from collections.abc import Iterable

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats import tables
from navmetrics_ros.core.wording import printable


def to_table(comparison: Comparison) -> str:
    """One block a group, with no colour and no markup."""
    parts = []
    for name, rows in tables.blocks(comparison):
        head = ("", *(f"{row.name} (n={row.n})" if row.n else row.name for row in rows))
        body = [
            (measure.title, *(_cell(row.cells[column]) for row in rows))
            for column, measure in enumerate(comparison.measures)
        ]
        title = f"{' / '.join(comparison.by)}: {name}" if name else ""
        doubts = _footnotes(tables.doubts_of(rows, comparison.measures))
        parts.append("\n".join([_aligned(tables.Table(title, head, body)), *doubts]))
    parts.append(printable(f"{tables.caption(comparison)} * marks a gap beyond noise."))
    parts += map(_aligned, tables.side_tables(comparison))
    return _closed(parts, comparison.notes, tables.verdict(comparison))


def document_text(document: tables.Document) -> str:
    """The tables, the notes and the verdict."""
    parts = []
    for table in document.tables:
        parts.append("\n".join([_aligned(table), *_footnotes(table.doubts())]))
        parts.append(printable(table.legend(best="<", marked="*")))
    return _closed(parts, document.notes, document.verdict)


def _closed(parts: list[str], notes: Iterable[str], verdict: str) -> str:
    remarks = "\n".join(f"Note: {printable(note)}" for note in notes)
    return "\n\n".join(filter(None, [*parts, remarks, printable(verdict)])) + "\n"


def _cell(cell: str | tables.Cell) -> str:
    if isinstance(cell, str):
        return cell
    marks = "<" * cell.best, "*" * cell.marked, "?" * bool(cell.doubts)
    return " ".join(filter(None, [cell.value, cell.interval, *marks]))


def _footnotes(sentences: Iterable[str]) -> list[str]:
    return [printable(f"? {sentence}") for sentence in sentences]


def _aligned(table: tables.Table) -> str:
    from rich.cells import cell_len, set_cell_size

    rows = [[printable(_cell(cell)) for cell in row] for row in (table.head, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]
    lines.insert(1, "-" * (sum(widths) + 3 * (len(widths) - 1)))
    return "\n".join(filter(None, [printable(table.title), *lines]))
