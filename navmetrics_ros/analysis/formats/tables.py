"""What every format for people says, before it is marked up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from navmetrics_ros.analysis.comparison import Comparison, Group
from navmetrics_ros.core.measures import MAIN, NE, SPL, SR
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
    """A gap whose interval excludes zero."""
    doubts: str
    """The flags that put the figure in doubt. A gap's are those of its sides."""


@dataclass(frozen=True)
class Row:
    """One side of one group, or its gap. There is a cell for each of `MAIN`."""

    name: str
    n: str
    cells: tuple[Cell, ...]
    run: int | None
    """Which side or run it is. None for a gap."""


@dataclass(frozen=True)
class Table:
    """Plain text in rows. The first column names the row, and the rest are figures."""

    title: str
    head: tuple[str, ...]
    rows: list[tuple[str, ...]]


def row_of(name: str, n: object, figures: Mapping[str, Estimate], run: int | None) -> Row:
    """Estimates by measure key, as text."""
    gap = run is None
    cells = tuple(
        Cell(
            value_text(each, signed=gap),
            interval_text(each),
            gap and each.excludes_zero,
            "" if gap else doubts_text(each.doubts),
        )
        for each in (figures[measure.key] for measure in MAIN)
    )
    return Row(name, str(n), cells, run)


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


def rows_of(group: Group, names: tuple[str, str]) -> list[Row]:
    """`figures_of`, as text. Each side's n also says how many episodes it leaves out."""
    counts = [
        f"{n} of {n + left_out}" if left_out else str(n)
        for n, left_out in zip(group.episodes, group.left_out, strict=True)
    ]
    return [
        row_of(name, "" if run is None else counts[run], figures, run)
        for name, figures, run in figures_of(group, names)
    ]


def doubts_of(rows: Sequence[Row]) -> Iterator[str]:
    """The footnotes of some rows: which flags doubt which figures."""
    for row in rows:
        names: dict[str, list[str]] = {}
        for measure, cell in zip(MAIN, row.cells, strict=True):
            if cell.doubts:
                names.setdefault(cell.doubts, []).append(measure.name)
        for doubts, measures in names.items():
            yield f"{listed(measures, limit=len(MAIN))} in {row.name}: {doubts}."


def blocks(comparison: Comparison) -> list[tuple[str, list[Row]]]:
    """Each group's name and rows. Without `by` there is one, and it has no name."""
    return [
        (group.name if comparison.by else "", rows_of(group, comparison.names))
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
    overall = comparison.overall
    for name, true in zip(comparison.names, (overall.true_a, overall.true_b), strict=True):
        if true:
            return (
                f"By the truth wherever it is known, SR in {name} is {value_text(true[SR.key])}. "
                f"The other side has none, so only beliefs are compared. {_about_gaps(comparison)}"
            )
    return _about_gaps(comparison)


def _about_gaps(comparison: Comparison) -> str:
    (a, b), gaps = comparison.names, comparison.overall.gap
    found: dict[bool, list[str]] = {False: [], True: []}
    for measure in MAIN:
        if (gap := gaps[measure.key]).excludes_zero:
            better = ((gap.low or 0.0) > 0) == (measure.sign > 0)
            amount = f"{value_text(gap, signed=True)} {measure.unit}".rstrip()
            found[better].append(f"{measure.name} ({amount})")
    if parts := [
        f"{'better' if better else 'worse'} than {a} in {listed(texts, limit=len(MAIN))}"
        for better, texts in found.items()
        if texts
    ]:
        return f"{b} is {', and '.join(parts)}."
    if (rate := gaps[SR.key]).interval is None:
        return f"There is too little data to tell {b} from {a}."
    together = ", over all groups together," if len(comparison.groups) > 1 else ""
    return (
        f"No difference between {a} and {b}{together} stands out from noise. The gap in SR could "
        f"be from {number(rate.low, signed=True)} to {number(rate.high, signed=True)}."
    )


def agreement_table(comparison: Comparison) -> Table:
    """SRCC and MMRV. It has no rows with fewer than two methods."""
    rows: list[tuple[str, ...]] = [
        (measure.title, str(found.methods), number(found.srcc), number(found.mmrv, digits=3))
        for measure in MAIN
        if (found := comparison.agreement.get(measure.key))
    ]
    title = "Do both sides rank the methods alike? SRCC 1 and MMRV 0 are perfect"
    return Table(title, ("Metric", "Methods", "SRCC", "MMRV"), rows)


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
