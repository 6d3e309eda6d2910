"""A comparison for the terminal: one block a group."""

from __future__ import annotations

from collections.abc import Sequence

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats import tables
from navmetrics_ros.core.measures import MAIN
from navmetrics_ros.core.wording import printable


def to_table(comparison: Comparison) -> str:
    """Plain text, with no colour and no markup."""
    parts = []
    for name, rows in tables.blocks(comparison):
        head = ("", *(f"{row.name} (n={row.n})" if row.n else row.name for row in rows))
        body = [
            (measure.title, *(_cell(row.cells[column]) for row in rows))
            for column, measure in enumerate(MAIN)
        ]
        title = f"{' / '.join(comparison.by)}: {name}" if name else ""
        parts.append("\n".join([_aligned(tables.Table(title, head, body)), *_doubts(rows)]))
    parts.append(printable(f"{tables.caption(comparison)} * marks a gap beyond noise."))
    parts += map(_aligned, tables.side_tables(comparison))
    parts.append("\n".join(f"Note: {printable(note)}" for note in comparison.notes))
    parts.append(printable(tables.verdict(comparison)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _cell(cell: tables.Cell) -> str:
    return f"{cell.value} {cell.interval}{' *' * cell.marked}{' ?' * bool(cell.doubts)}".rstrip()


def _doubts(rows: Sequence[tables.Row]) -> list[str]:
    return [printable(f"? {sentence}") for sentence in tables.doubts_of(rows)]


def _aligned(table: tables.Table) -> str:
    from rich.cells import cell_len, set_cell_size

    rows = [list(map(printable, row)) for row in (table.head, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]
    lines.insert(1, "-" * (sum(widths) + 3 * (len(widths) - 1)))
    return "\n".join(filter(None, [printable(table.title), *lines]))
