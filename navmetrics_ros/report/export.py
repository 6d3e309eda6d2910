"""The report's figures as files, for a paper or a slide."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from navmetrics_ros.analysis.saving import save
from navmetrics_ros.maps.drawing import draw_map
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.report.charts import Chart, charts_of, label, line_style
from navmetrics_ros.report.content import MOST_RUNS, Report
from navmetrics_ros.report.drives import (
    Drive,
    Extent,
    MapDrives,
    frame_of,
    group_by_map,
    load_drives,
    shared_routes,
)
from navmetrics_ros.report.style import BELIEF, GOAL, REFERENCE, TEXT

FORMATS = ("pdf", "svg", "png")
_ROUTES = 6


def export_figures(report: Report, folder: str | Path) -> list[Path]:
    """Save every figure in every format, and return the files."""
    files = []
    for chart in (*charts_of(report), *_maps(report)):
        for kind, content in zip(FORMATS, chart.render(FORMATS), strict=True):
            files.append(Path(folder, f"{chart.name}.{kind}"))
            save(files[-1], content)
    return files


def _maps(report: Report) -> Iterator[Chart]:
    maps = group_by_map(report, load_drives(report))
    for number, on_map in enumerate(maps, start=1):
        name = "trajectories" if len(maps) == 1 else f"trajectories_{number}"
        yield Chart(name, "Trajectories", partial(_overview, report, on_map), (7.2, 5.4))
    if routes := dict(list(shared_routes(report, maps).items())[:_ROUTES]):
        size_in = 7.2, 0.5 + 2.1 * math.ceil(len(routes) / 3)
        yield Chart("routes", "Routes", partial(_routes, report, maps, routes), size_in)


def _overview(report: Report, on_map: MapDrives, figure: Figure) -> None:
    axes = figure.subplots()
    _draw(axes, report, on_map.grid, on_map.drives, on_map.extent)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    _legend(figure)


def _routes(
    report: Report, maps: Sequence[MapDrives], routes: Mapping[str, Sequence[Drive]], figure: Figure
) -> None:
    grids = {drive: on_map.grid for on_map in maps for drive in on_map.drives}
    for place, (name, drives) in enumerate(routes.items(), start=1):
        axes = figure.add_subplot(math.ceil(len(routes) / 3), 3, place)
        _draw(axes, report, grids[drives[0]], drives, frame_of(drives))
        axes.set_title(label(name), fontsize="medium")
    _legend(figure)


def _draw(
    axes: Any, report: Report, grid: Grid | None, drives: Sequence[Drive], extent: Extent
) -> None:
    if grid:
        draw_map(axes, grid)
    references = [drive.reference for drive in drives if len(drive.reference)]
    style = {"color": REFERENCE, "linestyle": ":", "linewidth": 0.8, "label": "shortest path"}
    axes.add_collection(LineCollection(references, **style))  # type: ignore[arg-type]
    for run in sorted({drive.run for drive in drives}):
        tracks = [track for drive in drives if drive.run == run for track in drive.tracks]
        name = label(report.runs[run].name) if run < MOST_RUNS else None
        axes.add_collection(LineCollection(tracks, linewidth=0.9, label=name, **line_style(run)))
    errors = [line for drive in drives for line in drive.believed_end]
    if errors:
        axes.add_collection(LineCollection(errors, color=BELIEF, linewidth=0.7))
        for row, name, marker in ((0, "measured end", "."), (1, "believed end", "D")):
            x, y = np.array([line[row] for line in errors]).T
            style = {"mfc": "white" if row else BELIEF, "mec": BELIEF, "zorder": 3 - row}
            axes.plot(x, y, marker, markersize=3, label=name, **style)
    episodes = [drive.episode for drive in drives]
    marks = (
        ("start", "o", TEXT, [e.start for e in episodes]),
        ("goal", "*", GOAL, [e.goal for e in episodes]),
        ("failed here", "o", "white", [e.final for e in episodes if e.success is False]),
        ("collision", "X", TEXT, [place for drive in drives for place in drive.collisions]),
    )
    for name, marker, fill, places in marks:
        x, y = np.reshape([place[:2] for place in places if place], (-1, 2)).T
        axes.plot(x, y, marker, markersize=4.5, mfc=fill, mec=TEXT, mew=0.5, label=name)
    axes.set(xlim=extent[:2], ylim=extent[2:], aspect="equal")


def _legend(figure: Any) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    # An empty title makes room, since older layouts do not see a figure's legend.
    figure.suptitle("\n".join(" " * math.ceil(len(entries) / 4)))
    figure.legend(list(entries.values()), list(entries), loc="upper center", ncol=4)
