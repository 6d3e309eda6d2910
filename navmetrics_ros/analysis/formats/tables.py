"""What every format for people says, before it is marked up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from navmetrics_ros.analysis.comparison import Comparison, Group
from navmetrics_ros.core.measures import NE, SPL, SR, Measure
from navmetrics_ros.core.wording import listed, number
from navmetrics_ros.summary.estimate_text import doubts_text, interval_text, value_text
from navmetrics_ros.summary.estimator import Estimate

GAP = "gap"


@dataclass(frozen=True)
class Cell:
    """A figure and its interval."""

    value: str
    interval: str
    marked: bool
    """It is beyond noise, as a gap is whose interval excludes zero."""
    doubts: str
    """The flags that put the figure in doubt. A gap's are those of its sides."""
    best: bool = False


@dataclass(frozen=True)
class Row:
    """One side of one group, or its gap. There is a cell for each measure."""

    name: str
    n: str
    cells: tuple[Cell, ...]
    run: int | None
    """Which side or run it is. None for a gap."""


@dataclass(frozen=True)
class Table:
    """The first column names the row, and the rest are figures."""

    title: str
    head: tuple[str, ...]
    rows: Sequence[tuple[str | Cell, ...]]
    caption: str = ""
    marked: str = ""
    """What is true of a marked cell, to follow "a figure that"."""

    def legend(self, *, best: str, marked: str) -> str:
        """The caption, then what the marks in use mean, given how the format shows them."""
        cells = [cell for row in self.rows for cell in row if isinstance(cell, Cell)]
        parts = (
            self.caption,
            f"{best} marks the best mean." * any(cell.best for cell in cells),
            f"{marked} marks a figure that {self.marked}." * any(cell.marked for cell in cells),
        )
        return " ".join(filter(None, parts))

    def doubts(self) -> Iterator[str]:
        """The footnotes: which flags doubt which figures."""
        for row in self.rows:
            yield from _doubts(str(row[0]), self.head, row)


@dataclass(frozen=True)
class Document:
    """A result that is a sentence, tables and notes. The first table is the main one."""

    verdict: str
    tables: Sequence[Table]
    notes: Sequence[str]
    fields: Mapping[str, Any] = field(default_factory=dict)
    """For JSON."""
    rows: Sequence[Sequence[object]] = ()
    """For CSV, with the head."""


def cell_of(each: Estimate, *, gap: bool = False) -> Cell:
    """An estimate as text."""
    doubts = "" if gap else doubts_text(each.doubts)
    return Cell(
        value_text(each, signed=gap), interval_text(each), gap and each.excludes_zero, doubts
    )


def count_text(episodes: int, left_out: int) -> str:
    """For example "8", or "7 of 8"."""
    return f"{episodes} of {episodes + left_out}" if left_out else str(episodes)


def row_of(
    name: str,
    n: object,
    figures: Mapping[str, Estimate],
    run: int | None,
    measures: Sequence[Measure],
) -> Row:
    """Estimates by measure key, as text."""
    return Row(name, str(n), tuple(cell_of(figures[m.key], gap=run is None) for m in measures), run)


def figures_of(
    group: Group, names: tuple[str, str]
) -> list[tuple[str, Mapping[str, Estimate], int | None]]:
    """Name, figures and side: both sides, the gap, then any truth that the gap could not use."""
    true = group.true_a, group.true_b
    believed = [f"{name}, believed" if true[run] else name for run, name in enumerate(names)]
    return [
        (believed[0], group.a, 0),
        (believed[1], group.b, 1),
        (GAP, group.gap, None),
        *((f"{names[run]}, true", each, run) for run, each in enumerate(true) if each),
    ]


def rows_of(group: Group, names: tuple[str, str], measures: Sequence[Measure]) -> list[Row]:
    """`figures_of`, as text. Each side's n also says how many episodes it leaves out."""
    counts = list(map(count_text, group.episodes, group.left_out))
    return [
        row_of(name, "" if run is None else counts[run], figures, run, measures)
        for name, figures, run in figures_of(group, names)
    ]


def doubts_of(rows: Sequence[Row], measures: Sequence[Measure]) -> Iterator[str]:
    """The footnotes of some rows: which flags doubt which figures."""
    for row in rows:
        yield from _doubts(row.name, [measure.name for measure in measures], row.cells)


def _doubts(row: str, head: Sequence[str], cells: Sequence[str | Cell]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for name, cell in zip(head, cells, strict=True):
        if isinstance(cell, Cell) and cell.doubts:
            names.setdefault(cell.doubts, []).append(name)
    for doubts, measures in names.items():
        yield f"{listed(measures, limit=len(head))} in {row}: {doubts}."


def flat_table(comparison: Comparison) -> Table:
    """The main table, with each group's name in its rows."""
    rows: list[tuple[str | Cell, ...]] = [
        (f"{name}, {row.name}" if name else row.name, row.n, *row.cells)
        for name, block in blocks(comparison)
        for row in block
    ]
    head = (" / ".join(comparison.by), "n", *(measure.title for measure in comparison.measures))
    return Table("", head, rows, caption(comparison), "is a gap beyond noise")


def blocks(comparison: Comparison) -> list[tuple[str, list[Row]]]:
    """Each group's name and rows. Without `by` there is one, and it has no name."""
    return [
        (group.name if comparison.by else "", rows_of(group, comparison.names, comparison.measures))
        for group in comparison.all_groups
    ]


def caption(comparison: Comparison) -> str:
    """How to read the main table."""
    a, b = comparison.names
    some_left_out = any(any(group.left_out) for group in comparison.all_groups)
    return (
        f"Means with 95% intervals, at a success radius of {comparison.success_radius:g} m. "
        f"n counts episodes, and every route weighs the same. The gap is {b} minus {a}."
        + " Routes and groups that one side lacks are left out of both."
        * some_left_out
    )


def verdict(comparison: Comparison) -> str:
    """The answer in a few sentences."""
    overall, answer = comparison.overall, _about_gaps(comparison) + _about_best(comparison)
    for name, true in zip(comparison.names, (overall.true_a, overall.true_b), strict=True):
        if true:
            return (
                f"By the truth wherever it is known, SR in {name} is {value_text(true[SR.key])}. "
                f"The other side has none, so only beliefs are compared. {answer}"
            )
    return answer


def _about_best(comparison: Comparison) -> str:
    (a, b), lead = comparison.names, comparison.lead
    found = comparison.agreement.get(lead.key)
    if not found or not lead.better:
        return ""
    if found.same_best is None:
        return f" No method has the best {lead.name} in {b if found.best[0] else a}."
    first, second = map(listed, found.best)
    if first == second:
        return f" The best mean {lead.name} is that of {first}, in {a} and in {b} alike."
    return f" The best mean {lead.name} is that of {first} in {a}, but of {second} in {b}."


def _about_gaps(comparison: Comparison) -> str:
    (a, b), gaps = comparison.names, comparison.overall.gap
    found: dict[str, list[str]] = {"worse": [], "better": [], "lower": [], "higher": []}
    for measure in comparison.measures:
        if (gap := gaps[measure.key]).excludes_zero:
            way = "higher" if (gap.low or 0.0) > 0 else "lower"
            if measure.better:
                way = "better" if way == measure.better else "worse"
            amount = f"{value_text(gap, signed=True)} {measure.unit}".rstrip()
            found[way].append(f"{measure.name} ({amount})")
    if parts := [
        f"{way} than {a} in {listed(texts, limit=len(texts))}"
        for way, texts in found.items()
        if texts
    ]:
        return f"{b} is {', and '.join(parts)}."
    if (lead := gaps[comparison.lead.key]).interval is None:
        return f"There is too little data to tell {b} from {a}."
    together = ", over all groups together," if len(comparison.groups) > 1 else ""
    return (
        f"No difference between {a} and {b}{together} stands out from noise. The gap in "
        f"{comparison.lead.name} could be from {number(lead.low, signed=True)} to "
        f"{number(lead.high, signed=True)}."
    )


def agreement_table(comparison: Comparison) -> Table:
    """The correlations and MMRV. It has no rows with fewer than two methods."""
    rows = [
        (
            measure.title,
            str(found.methods),
            cell_of(Estimate(found.srcc, *(found.srcc_interval or ()))),
            number(found.spearman),
            number(found.kendall),
            number(found.mmrv, digits=3),
            {True: "yes", False: "no", None: number(None)}[found.same_best],
        )
        for measure in comparison.measures
        if (found := comparison.agreement.get(measure.key)) and found.methods
    ]
    title = "Do both sides rank the methods alike? SRCC 1 and MMRV 0 are perfect"
    head = "Metric", "Methods", "SRCC", "Spearman", "Kendall", "MMRV", "Same best"
    return Table(title, head, rows)


def routes_table(comparison: Comparison) -> Table:
    """The routes where the sides disagree most."""
    shown = (SR, SPL, NE)
    rows = [
        (each.route, *(f"{number(each.a[m.key])} / {number(each.b[m.key])}" for m in shown))
        for each in comparison.disagreements
    ]
    title = f"Routes that disagree most ({' / '.join(comparison.names)})"
    return Table(title, ("Route", *(measure.title for measure in shown)), rows)


def side_tables(comparison: Comparison) -> list[Table]:
    """The tables that follow the main one, where they have rows."""
    return [each for each in (agreement_table(comparison), routes_table(comparison)) if each.rows]
