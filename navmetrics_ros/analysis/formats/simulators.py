"""What the comparison of several simulators with one robot says, in any format."""

from __future__ import annotations

from collections.abc import Sequence

from navmetrics_ros.analysis.formats import data, tables
from navmetrics_ros.analysis.formats.tables import Cell, Document, Table
from navmetrics_ros.analysis.simulators import Simulators
from navmetrics_ros.core.wording import number


def simulators_document(found: Simulators) -> Document:
    """Each simulator beside the robot, then how well each ranks the methods."""
    first = next(iter(found.comparisons.values()))
    real, lead = first.names[1], first.lead
    means: list[tuple[str | Cell, ...]] = []
    ranks: list[tuple[str | Cell, ...]] = []
    rows: list[Sequence[object]] = [("simulator", *data.COLUMNS)]
    for name, each in found.comparisons.items():
        shown = tables.rows_of(each.overall, each.names, each.measures)
        means += [(row.name, row.n, *row.cells) for row in shown]
        ranks += [(f"{name}: {row[0]}", *row[1:]) for row in tables.agreement_table(each).rows]
        rows += [(name, *row) for row in data.comparison_rows(each)]
    caption = (
        f"Means with 95% intervals, at a success radius of {first.success_radius:g} m. Each "
        f"simulator is beside {real} on the routes and groups that both drove. The gap is {real} "
        "minus the simulator."
    )
    head = ("", "n", *(measure.title for measure in first.measures))
    ranking = tables.agreement_table(first)
    shown_tables = (
        Table("", head, means, caption, "is a gap beyond noise"),
        Table(ranking.title, ranking.head, ranks),
    )
    gaps = {
        name: gap
        for name, each in found.comparisons.items()
        if (gap := each.overall.gap[lead.key].mean) is not None
    }
    sentences = [tables.verdict(each) for each in found.comparisons.values()]
    if len(gaps) == len(found.comparisons):
        name = min(gaps, key=lambda each: abs(gaps[each]))
        size = number(gaps[name], signed=True)
        sentences.insert(0, f"No simulator's gap in {lead.name} is smaller than {name}'s, {size}.")
    fields = {name: data.comparison_fields(each) for name, each in found.comparisons.items()}
    return Document(
        " ".join(sentences),
        tuple(table for table in shown_tables if table.rows),
        found.notes,
        {"simulators": fields, "notes": found.notes},
        rows,
    )
