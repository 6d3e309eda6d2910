"""What a table of many groups says, in any format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from navmetrics_ros.analysis.formats.data import FIGURE_COLUMNS, figure_values, plain
from navmetrics_ros.analysis.formats.tables import Cell, Document, Table, cell_of, count_text
from navmetrics_ros.analysis.ranking import GroupFigures, Ranking
from navmetrics_ros.core.measures import Measure
from navmetrics_ros.core.wording import count_of, listed


def ranking_document(found: Ranking) -> Document:
    """The means, then every pair's difference."""

    def mark(cell: Cell, group: str, key: str) -> Cell:
        best = group in found.best.get(key, ())
        return replace(cell, best=best, marked=found.winners.get(key) == group)

    titles, name = [measure.title for measure in found.measures], " / ".join(found.by) or "Run"
    means = Table(
        "",
        (name, "n", *titles),
        group_rows(found.groups, found.measures, mark),
        f"Means with 95% intervals, at a success radius of {found.success_radius:g} m. n counts "
        "episodes, and every route weighs the same.",
        "is better than every other row beyond noise",
    )
    differences = Table(
        "Differences",
        ("", *titles),
        [
            (
                f"{each.b} minus {each.a}",
                *(cell_of(each.gap[m.key], gap=True) for m in found.measures),
            )
            for each in found.differences
        ],
        f"The intervals are widened for {count_of(found.comparisons, 'comparison')}, so that all "
        "hold together 95% of the time. Each rests on the routes where both rows have a value.",
        "is beyond noise",
    )
    rows: list[Sequence[object]] = [("group", "minus", "metric", *FIGURE_COLUMNS, "best", "winner")]
    for group in found.groups:
        for row_name, figures in group.named_figures:
            for key, each in figures.items():
                marks = group.name in found.best.get(key, ()), found.winners.get(key) == group.name
                rows.append((row_name, None, key, *figure_values(each, group.left_out), *marks))
    for pair in found.differences:
        rows += [(pair.b, pair.a, k, *figure_values(x), None, None) for k, x in pair.gap.items()]
    return Document(_verdict(found), (means, differences), found.notes, plain(found), rows)


def group_rows(
    groups: Sequence[GroupFigures],
    measures: Sequence[Measure],
    mark: Callable[[Cell, str, str], Cell],
) -> list[tuple[str | Cell, ...]]:
    """A row for each group, and one for any truth that could not be compared, which is unmarked."""
    rows: list[tuple[str | Cell, ...]] = []
    for group in groups:
        for name, figures in group.named_figures:
            cells = {measure.key: cell_of(figures[measure.key]) for measure in measures}
            if figures is group.figures:
                cells = {key: mark(cell, group.name, key) for key, cell in cells.items()}
            rows.append((name, count_text(group.episodes, group.left_out), *cells.values()))
    return rows


def _verdict(found: Ranking) -> str:
    wins: dict[str, list[str]] = {}
    for measure in found.measures:
        if measure.key in found.winners:
            wins.setdefault(found.winners[measure.key], []).append(measure.name)
    beliefs = any(group.true for group in found.groups)
    opening = "Only beliefs are compared, since some rows have no true NE. " * beliefs
    leads = "; ".join(
        f"{name} is better than every other in {listed(names, limit=len(names))}"
        for name, names in wins.items()
    )
    if found.winner:
        leads = "it" + leads.removeprefix(found.winner)
        return f"{opening}The winner is {found.winner}: {leads}, and none is better in any measure."
    if wins:
        return f"{opening}There is no winner overall: {leads}, but worse than another elsewhere."
    gaps = [gap for each in found.differences for gap in each.gap.values()]
    if not any(gap.interval for gap in gaps):
        return f"{opening}There is no winner: a difference needs two or more trials in each row."
    if marked := sum(gap.excludes_zero for gap in gaps):
        return (
            f"{opening}There is no winner: none is better than every other, though the table "
            f"marks {count_of(marked, 'difference')} beyond noise."
        )
    return f"{opening}There is no winner: no difference stands out from noise."
