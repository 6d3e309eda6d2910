"""The report's charts, each a column wide in a paper."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from matplotlib.figure import Figure

from navmetrics_ros.analysis.comparison import Comparison, Group
from navmetrics_ros.analysis.ranking import Ranking
from navmetrics_ros.analysis.simulators import Simulators
from navmetrics_ros.analysis.trend import Trend
from navmetrics_ros.core.measures import SPL, SR, Measure
from navmetrics_ros.core.wording import count_of, number
from navmetrics_ros.report.content import MOST_RUNS, Report, Run
from navmetrics_ros.report.figures import Chart, add_legend, label, line_style
from navmetrics_ros.report.outcomes import UNKNOWN, success_rates
from navmetrics_ros.report.style import MUTED, TEXT, run_style
from navmetrics_ros.summary.estimate_text import interval_text
from navmetrics_ros.summary.estimator import Estimate

_MOST_NAMED = 16
_ROWS_A_CHART = 20
_MOST_PARTS = 8
_ROW_SHARE = 0.7
_T = TypeVar("_T")


def charts_of(report: Report) -> Iterator[Chart]:
    """The charts that this report has data for."""
    yield from _study_charts(report)
    runs = [each for each in enumerate(report.runs) if each[1].episodes]
    yield from _in_parts("success_radius", "Success against radius", _radius, runs, "runs")
    yield from _in_parts("failures", "Why episodes failed", _failures, runs, "runs")
    if found := report.comparison:
        draw = partial(_gaps, found)
        yield from _in_parts("gap", "The gap in SR and SPL", draw, found.all_groups, "rows")
        for measure in found.measures if len(found.groups) > 1 else ():
            if any(
                group.a[measure.key].span or group.b[measure.key].span for group in found.groups
            ):
                title = f"{measure.name} by {' / '.join(found.by)}"
                draw = partial(_means, found, measure)
                yield from _in_parts(_file_name(measure), title, draw, found.groups, "rows")


def _in_parts(
    name: str,
    title: str,
    draw: Callable[[Sequence[_T], Figure], None],
    items: Sequence[_T],
    noun: str,
) -> Iterator[Chart]:
    """As many charts as the items need. Each title says which items it holds."""
    size = _ROWS_A_CHART if noun == "rows" else MOST_RUNS
    drawn = min(len(items), size * _MOST_PARTS)
    for part, first in enumerate(range(0, drawn, size), 1):
        some, which = items[first : first + size], ""
        if len(items) > size:
            last = first + len(some)
            span = f"{first + 1} to {last}" if len(some) > 1 else last
            which = f" ({noun}: {span} of {len(items):,})"
            which += ". The rest are in the tables only" * (last == drawn < len(items))
        yield Chart(name + f"_{part}" * (part > 1), title + which, partial(draw, some))


def _study_charts(report: Report) -> Iterator[Chart]:
    found = report.study
    comparisons = [report.comparison] if report.comparison else []
    if isinstance(found, Simulators):
        comparisons = list(found.comparisons.values())
    for place, each in enumerate(comparisons, 1):
        for measure in each.measures:
            if measure.key in each.agreement and each.agreement[measure.key].srcc is not None:
                name = f"srcc_{_file_name(measure)}" + f"_{place}" * (len(comparisons) > 1)
                title = f"{measure.name}: {each.names[1]} against {each.names[0]}"
                title += ". Too many points to name" * (len(each.groups) > _MOST_NAMED)
                yield Chart(name, title, partial(_scatter, each, measure))
    if isinstance(found, Ranking):
        for measure in found.measures:
            if any(group.figures[measure.key].span for group in found.groups):
                draw, rows = partial(_ranked, found, measure), range(len(found.groups))
                yield from _in_parts(_file_name(measure), measure.name, draw, rows, "rows")
    if isinstance(found, Trend):
        for measure in found.measures:
            if any(step.figures[measure.key].span for step in found.steps):
                name, title = f"trend_{_file_name(measure)}", f"{measure.name} by {found.label}"
                yield Chart(name, title, partial(_trend, found, measure.title, [measure]))
        shares = partial(_trend, found, "Share of episodes")
        title = f"Causes by {found.label}"
        yield from _in_parts("trend_causes", title, shares, found.causes, "causes")


def _file_name(measure: Measure) -> str:
    return re.sub(r"\W", "_", measure.key)


def _scatter(found: Comparison, measure: Measure, figure: Figure) -> None:
    """One point a method, with its intervals. On the dotted line the sides agree."""
    axes: Any = figure.subplots()
    key = measure.key
    groups = [group for group in found.groups if group.gap[key].mean is not None]
    for place, group in enumerate(groups):
        a, b, style = group.a[key], group.b[key], run_style(place)
        if a.interval and b.interval:
            lines = a.interval, (b.mean, b.mean), (a.mean, a.mean), b.interval
            axes.plot(*lines, color=style.colour, linewidth=0.7, alpha=0.6)
        axes.plot(
            a.mean,
            b.mean,
            style.marker,
            color=style.colour,
            markersize=4.5,
            label=label(group.name),
        )
    ends = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot(ends, ends, color=MUTED, linewidth=0.8, linestyle=":")
    x, y = (label(f"{measure.title}, {name}", 34) for name in found.names)
    axes.set(xlim=ends, ylim=ends, xlabel=x, ylabel=y)
    agreement = found.agreement[key]
    interval = interval_text(Estimate(None, *(agreement.srcc_interval or ())))
    axes.set_title(f"SRCC {number(agreement.srcc)} {interval}", fontsize="medium")
    if len(found.groups) <= _MOST_NAMED:
        add_legend(figure)


def _ranked(found: Ranking, measure: Measure, places: Sequence[int], figure: Figure) -> None:
    axes = figure.subplots()
    for row, place in enumerate(places):
        style = {"color": run_style(place).colour, "marker": run_style(place).marker}
        _intervals(axes, [row], [found.groups[place].figures[measure.key]], style)
    _name_rows(axes, [found.groups[place].named_figures[0][0] for place in places], measure.title)


def _trend(found: Trend, unit: str, measures: Sequence[Measure], figure: Figure) -> None:
    """A ring marks where a change began. A lone measure has its intervals as a band."""
    axes, names = figure.subplots(), [step.name for step in found.steps]
    for place, measure in enumerate(measures):
        figures, style = [step.figures[measure.key] for step in found.steps], run_style(place)
        means = np.array([each.mean for each in figures], dtype=float)
        axes.plot(
            means, marker=style.marker, markersize=3, label=label(measure.name), **line_style(place)
        )
        if len(measures) == 1:
            low, high = np.array([(each.low, each.high) for each in figures], dtype=float).T
            axes.fill_between(range(len(names)), low, high, color=style.colour, alpha=0.15, lw=0)
        for step in (names.index(x.step) for x in found.changes if x.key == measure.key):
            axes.axvline(step, color=MUTED, linewidth=0.8, linestyle=":")
            axes.plot(step, means[step], "o", markersize=9, mfc="none", mec=TEXT)
    ticks = range(0, len(names), math.ceil(len(names) / 10))
    texts = [label(names[tick], 36) for tick in ticks]
    longest = max(len(line) for text in texts for line in text.split("\n"))
    slant = {"rotation": 90} if longest > 12 else {"rotation": 40, "ha": "right"}
    axes.set_xticks(ticks, texts, **slant)
    figure.set_figheight(2.3 + 0.06 * longest)
    axes.set(xlabel=label(found.label), ylabel=label(unit))
    axes.grid(axis="y")
    if measures[0] in found.causes:
        add_legend(figure)


def _radius(runs: Sequence[tuple[int, Run]], figure: Figure) -> None:
    axes = figure.subplots()
    used_m = sorted({x for _, run in runs for x in run.episodes.tally("success_radius")})
    radii_m = np.linspace(0, max(1.0, 2 * used_m[-1]), 401)
    for index, run in runs:
        least, most = success_rates(*run.averaged, radii_m)
        axes.step(radii_m, least, where="post", label=label(run.name), **line_style(index))
        if (most > least).any():
            shade: dict[str, Any] = {"color": run_style(index).colour, "alpha": 0.2, "linewidth": 0}
            unsure = label(f"{run.name}, if the unknown succeeded")
            axes.fill_between(radii_m, least, most, step="post", label=unsure, **shade)
    for radius_m in used_m:
        axes.axvline(radius_m, color=MUTED, linewidth=0.8, linestyle=":")
    axes.set(xlabel="Success radius (m)", ylabel="Success rate")
    axes.set(xlim=(0, radii_m[-1]), ylim=(0, 1.03))
    axes.grid(axis="y")
    add_legend(figure)


def _failures(runs: Sequence[tuple[int, Run]], figure: Figure) -> None:
    axes = figure.subplots()
    counts = [
        Counter(map(str, compress(run.causes, run.episodes.numbers("success") == 0)))
        for _, run in runs
    ]
    causes = [cause for cause, _ in sum(counts, Counter[str]()).most_common()]
    if not causes:
        unknown = sum(run.outcomes.count(UNKNOWN) for _, run in runs)
        said = f"No known failure in {', '.join(run.name for _, run in runs)}."
        said += f" The outcome of {count_of(unknown, 'episode')} is unknown." * bool(unknown)
        axes.text(0.5, 0.5, label(said), ha="center", va="center", color=MUTED)
        axes.set_axis_off()
        return
    for place, ((index, run), count) in enumerate(zip(runs, counts, strict=True)):
        bars = axes.barh(
            _rows(len(causes), place, len(runs)),
            [100 * count[cause] / len(run.episodes) for cause in causes],
            height=_ROW_SHARE / len(runs),
            color=run_style(index).colour,
            hatch=run_style(index).hatch,
            edgecolor="white",
            label=label(run.name),
        )
        axes.bar_label(bars, [str(count[cause]) for cause in causes], padding=3, color=MUTED)
    axes.margins(x=0.12)
    names = ["cause unknown" if cause == "unknown" else cause for cause in causes]
    _name_rows(axes, names, "% of episodes, with their number", len(runs))


def _gaps(found: Comparison, groups: Sequence[Group], figure: Figure) -> None:
    axes = figure.subplots()
    for place, (measure, marker, fill) in enumerate(((SR, "o", TEXT), (SPL, "D", "white"))):
        gaps = [group.gap[measure.key] for group in groups]
        style = {"color": TEXT, "marker": marker, "markerfacecolor": fill, "label": measure.name}
        _intervals(axes, _rows(len(groups), place, 2), gaps, style)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    a, b = found.names
    _name_rows(axes, [group.name for group in groups], f"{b} minus {a}")


def _means(found: Comparison, measure: Measure, groups: Sequence[Group], figure: Figure) -> None:
    axes = figure.subplots()
    places = 3 if found.overall.true_a or found.overall.true_b else 2
    for side, name in enumerate(found.names):
        means = [(group.a, group.b)[side][measure.key] for group in groups]
        true = [(group.true_a, group.true_b)[side] for group in groups]
        style = {
            "color": run_style(side).colour,
            "marker": run_style(side).marker,
            "label": label(name),
        }
        if any(true):
            figures = [each[measure.key] for each in true if each]
            named = {**style, "label": label(f"{name}, true")}
            _intervals(axes, _rows(len(means), 2, 3), figures, named)
            style |= {"label": label(f"{name}, believed"), "markerfacecolor": "white"}
        _intervals(axes, _rows(len(means), side, places), means, style)
    _name_rows(axes, [group.name for group in groups], measure.title)


def _rows(count: int, place: int, places: int) -> list[float]:
    """Heights for the `place`-th of several marks that share each row."""
    return [row + _ROW_SHARE * ((place + 0.5) / places - 0.5) for row in range(count)]


def _intervals(
    axes: Any, rows: Sequence[float], estimates: Sequence[Estimate], style: dict[str, Any]
) -> None:
    for row, each in zip(rows, estimates, strict=True):
        for span, width in ((each.interval, 1.2), (each.bounds, 4)):
            if span:
                axes.plot(span, (row, row), color=style["color"], linewidth=width)
    means = np.array([each.mean for each in estimates], dtype=float)
    axes.plot(means, rows, linestyle="none", markersize=4.5, **style)


def _name_rows(axes: Any, names: Sequence[str], unit: str, marks: int = 2) -> None:
    """The figure grows to hold every row, with its name and its marks."""
    texts, unit = [label(name, 20) for name in names], label(unit, 32)
    lines = max(marks, *(text.count("\n") + 1 for text in texts))
    height_in = 0.6 + 0.16 * (lines * len(names) + unit.count("\n"))
    axes.figure.set_figheight(max(axes.figure.get_figheight(), height_in))
    axes.set_yticks(range(len(names)), texts, color=TEXT)
    axes.set(xlabel=unit, ylim=(len(names) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    add_legend(axes.figure)
