"""The report's charts, each a column wide in a paper."""

from __future__ import annotations

import io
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
from navmetrics_ros.core.measures import MAIN, SPL, SR, Measure
from navmetrics_ros.core.wording import printable
from navmetrics_ros.report.content import MOST_RUNS, Report, Run
from navmetrics_ros.report.outcomes import outcome, success_rates
from navmetrics_ros.report.style import MUTED, RULE, TEXT, run_style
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
    runs = [each for each in enumerate(report.runs) if each[1].episodes][:MOST_RUNS]
    yield Chart("success_radius", "Success against radius", partial(_radius, runs))
    yield Chart("failures", "Why episodes failed", partial(_failures, runs))
    if (found := report.comparison) and len(found.groups) <= _MOST_GROUPS:
        yield Chart("gap", "The gap in SR and SPL", partial(_gaps, found))
        for measure in MAIN if len(found.groups) > 1 else ():
            if any(
                group.a[measure.key].span or group.b[measure.key].span for group in found.groups
            ):
                title = f"{measure.name} by {' / '.join(found.by)}"
                yield Chart(measure.key, title, partial(_means, found, measure))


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
    _name_rows(axes, [group.name for group in found.groups], measure.title)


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
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=2, borderpad=0, columnspacing=1)
