"""The report's charts, each a column wide in a paper."""

from __future__ import annotations

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.ranking import Ranking
from navmetrics_ros.analysis.simulators import Simulators
from navmetrics_ros.analysis.trend import Trend
from navmetrics_ros.core.measures import SPL, SR, Measure
from navmetrics_ros.core.wording import number, printable
from navmetrics_ros.report.content import MOST_RUNS, Report, Run
from navmetrics_ros.report.outcomes import outcome, success_rates
from navmetrics_ros.report.style import MUTED, RULE, TEXT, run_style
from navmetrics_ros.summary.estimate_text import interval_text
from navmetrics_ros.summary.estimator import Estimate

_MOST_GROUPS = 16
_LONGEST_LABEL = 24
_STYLE: Any = {
    "font.size": 8.5,
    "text.color": TEXT,
    "axes.labelcolor": TEXT,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "navmetrics",
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


@dataclass(frozen=True)
class Chart:
    """A figure that has yet to be drawn."""

    name: str
    title: str
    draw: Callable[[Figure], None]
    size_in: tuple[float, float] = (3.6, 2.7)

    def render(self, formats: Sequence[str]) -> list[bytes]:
        """The figure as svg, pdf or png files."""
        files = [io.BytesIO() for _ in formats]
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=self.size_in, constrained_layout=True)
            self.draw(figure)
            for file, kind in zip(files, formats, strict=True):
                figure.savefig(file, format=kind, dpi=200, metadata=_UNDATED[kind])
        return [file.getvalue() for file in files]


def label(text: str) -> str:
    """A user's text, cut to fit, in which matplotlib finds no formula and no hidden entry."""
    text = printable(text)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[:8]}…{text[9 - _LONGEST_LABEL :]}"
    return " " * text.startswith("_") + text.replace("$", r"\$")


def line_style(run: int) -> dict[str, Any]:
    """matplotlib's options for one run's lines."""
    dashes = run_style(run).dashes
    return {"color": run_style(run).colour, "linestyle": (0, dashes) if dashes else "-"}


def charts_of(report: Report) -> Iterator[Chart]:
    """The charts that this report has data for."""
    yield from _study_charts(report)
    runs = [each for each in enumerate(report.runs) if each[1].episodes][:MOST_RUNS]
    yield Chart("success_radius", "Success against radius", partial(_radius, runs))
    yield Chart("failures", "Why episodes failed", partial(_failures, runs))
    if (found := report.comparison) and len(found.groups) <= _MOST_GROUPS:
        yield Chart("gap", "The gap in SR and SPL", partial(_gaps, found))
        for measure in found.measures if len(found.groups) > 1 else ():
            if any(
                group.a[measure.key].span or group.b[measure.key].span for group in found.groups
            ):
                title = f"{measure.name} by {' / '.join(found.by)}"
                yield Chart(_file_name(measure), title, partial(_means, found, measure))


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
                yield Chart(name, title, partial(_scatter, each, measure))
    if isinstance(found, Ranking) and len(found.groups) <= _MOST_GROUPS:
        for measure in found.measures:
            if any(group.figures[measure.key].span for group in found.groups):
                yield Chart(_file_name(measure), measure.name, partial(_ranked, found, measure))
    if isinstance(found, Trend):
        for measure in found.measures:
            if any(step.figures[measure.key].span for step in found.steps):
                draw = partial(_trend, found, [measure], measure.title)
                yield Chart(
                    f"trend_{_file_name(measure)}", f"{measure.name} by {found.label}", draw
                )
        if found.causes:
            draw = partial(_trend, found, found.causes[:MOST_RUNS], "Share of episodes")
            yield Chart("trend_causes", f"Causes by {found.label}", draw)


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
    x, y = (f"{label(measure.title)}, {label(name)}" for name in found.names)
    axes.set(xlim=ends, ylim=ends, xlabel=x, ylabel=y)
    agreement = found.agreement[key]
    interval = interval_text(Estimate(None, *(agreement.srcc_interval or ())))
    axes.set_title(f"SRCC {number(agreement.srcc)} {interval}", fontsize="medium")
    if len(groups) <= _MOST_GROUPS:
        axes.legend(
            loc="upper left",
            bbox_to_anchor=(1, 1),
            borderpad=0,
            handletextpad=0,
            fontsize="small",
            labelspacing=0.2,
        )


def _ranked(found: Ranking, measure: Measure, figure: Figure) -> None:
    axes = figure.subplots()
    for row, group in enumerate(found.groups):
        style = {"color": run_style(row).colour, "marker": run_style(row).marker}
        _intervals(axes, [row], [group.figures[measure.key]], style)
    _name_rows(axes, [group.named_figures[0][0] for group in found.groups], label(measure.title))


def _trend(found: Trend, measures: Sequence[Measure], unit: str, figure: Figure) -> None:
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
    axes.set_xticks(ticks, [label(names[tick]) for tick in ticks], rotation=40, ha="right")
    axes.set(xlabel=label(found.label), ylabel=label(unit))
    axes.grid(axis="y")
    if measures[0] in found.causes:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=3, borderpad=0, fontsize="small")


def _radius(runs: Sequence[tuple[int, Run]], figure: Figure) -> None:
    axes = figure.subplots()
    used_m = sorted({episode.success_radius for _, run in runs for episode in run.episodes})
    radii_m = np.linspace(0, max(1.0, 2 * used_m[-1]), 401)
    for index, run in runs:
        least, most = success_rates(*run.averaged, radii_m)
        axes.step(radii_m, least, where="post", label=label(run.name), **line_style(index))
        if (most > least).any():
            shade: dict[str, Any] = {"color": run_style(index).colour, "alpha": 0.2, "linewidth": 0}
            axes.fill_between(radii_m, least, most, step="post", label="unknown", **shade)
    for radius_m in used_m:
        axes.axvline(radius_m, color=MUTED, linewidth=0.8, linestyle=":")
    axes.set(xlabel="Success radius (m)", ylabel="Success rate")
    axes.set(xlim=(0, radii_m[-1]), ylim=(0, 1.03))
    axes.grid(axis="y")
    axes.legend(loc="best")


def _failures(runs: Sequence[tuple[int, Run]], figure: Figure) -> None:
    axes = figure.subplots()
    counts = [Counter(outcome(e) for e in run.episodes if e.success is False) for _, run in runs]
    causes = [cause for cause, _ in sum(counts, Counter[str]()).most_common()]
    if not causes:
        axes.text(0.5, 0.5, "No episode failed", ha="center", color=MUTED)
        axes.set_axis_off()
        return
    for place, ((index, run), count) in enumerate(zip(runs, counts, strict=True)):
        bars = axes.barh(
            _rows(len(causes), place, len(runs)),
            [100 * count[cause] / len(run.episodes) for cause in causes],
            height=0.6 / len(runs),
            color=run_style(index).colour,
            hatch=run_style(index).hatch,
            edgecolor="white",
            label=label(run.name),
        )
        axes.bar_label(bars, [str(count[cause]) for cause in causes], padding=3, color=MUTED)
    axes.margins(x=0.12)
    _name_rows(axes, causes, "% of episodes, with their number")


def _gaps(found: Comparison, figure: Figure) -> None:
    axes, groups = figure.subplots(), found.all_groups
    for place, (measure, marker, fill) in enumerate(((SR, "o", TEXT), (SPL, "D", "white"))):
        gaps = [group.gap[measure.key] for group in groups]
        style = {"color": TEXT, "marker": marker, "markerfacecolor": fill, "label": measure.name}
        _intervals(axes, _rows(len(groups), place, 2), gaps, style)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    a, b = map(label, found.names)
    _name_rows(axes, [group.name for group in groups], f"{b} minus {a}")


def _means(found: Comparison, measure: Measure, figure: Figure) -> None:
    axes = figure.subplots()
    places = 3 if found.overall.true_a or found.overall.true_b else 2
    for side, name in enumerate(found.names):
        means = [(group.a, group.b)[side][measure.key] for group in found.groups]
        true = [(group.true_a, group.true_b)[side] for group in found.groups]
        style = {
            "color": run_style(side).colour,
            "marker": run_style(side).marker,
            "label": label(name),
        }
        if any(true):
            figures = [each[measure.key] for each in true if each]
            named = {**style, "label": f"{label(name)}, true"}
            _intervals(axes, _rows(len(means), 2, 3), figures, named)
            style |= {"label": f"{label(name)}, believed", "markerfacecolor": "white"}
        _intervals(axes, _rows(len(means), side, places), means, style)
    _name_rows(axes, [group.name for group in found.groups], label(measure.title))


def _rows(count: int, place: int, places: int) -> list[float]:
    """Heights for the `place`-th of several marks that share each row."""
    return [row + 0.6 * ((place + 0.5) / places - 0.5) for row in range(count)]


def _intervals(
    axes: Any, rows: Sequence[float], estimates: Sequence[Estimate], style: dict[str, Any]
) -> None:
    for row, each in zip(rows, estimates, strict=True):
        for span, width in ((each.interval, 1.2), (each.bounds, 4)):
            if span:
                axes.plot(span, (row, row), color=style["color"], linewidth=width)
    means = np.array([each.mean for each in estimates], dtype=float)
    axes.plot(means, rows, linestyle="none", markersize=4.5, **style)


def _name_rows(axes: Any, names: Sequence[str], unit: str) -> None:
    axes.set_yticks(range(len(names)), [label(name) for name in names], color=TEXT)
    axes.set(xlabel=unit, ylim=(len(names) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=2, borderpad=0, columnspacing=1)
