"""The report's figures as files, for a paper or a slide."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from navmetrics_ros.analysis.saving import save
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.maps.drawing import draw_map
from navmetrics_ros.report.charts import charts_of
from navmetrics_ros.report.drives import Drawing, Drive, Extent, frame_of
from navmetrics_ros.report.figures import Chart, add_legend, label, line_style
from navmetrics_ros.report.style import BELIEF, GOAL, REFERENCE, TEXT, overlay_width

FORMATS = ("pdf", "svg", "png")
_ROUTES = 6
_MARKS = (
    ("start", "start", "o", TEXT, TEXT),
    ("goal", "goal", "*", GOAL, TEXT),
    ("believed", "believed end", "D", "white", BELIEF),
    ("failed", "failed here", "o", "white", TEXT),
    ("measured", "measured end", ".", BELIEF, BELIEF),
    ("collision", "collision", "X", TEXT, TEXT),
)


def export_figures(drawing: Drawing, folder: str | Path) -> list[Path]:
    """Save every figure in every format, and return the files."""
    files = []
    for chart in (*charts_of(drawing.listing.report), *_maps(drawing)):
        for kind, content in zip(FORMATS, chart.render(FORMATS), strict=True):
            files.append(Path(folder, f"{chart.name}.{kind}"))
            save(files[-1], content)
    return files


def _maps(drawing: Drawing) -> Iterator[Chart]:
    used = [(at, x) for at in range(len(drawing.grounds.all)) if (x := drawing.extent_of(at))]
    for number, (ground, extent) in enumerate(used, start=1):
        name = "trajectories" if len(used) == 1 else f"trajectories_{number}"
        yield Chart(name, "Trajectories", partial(_overview, drawing, ground, extent), (7.2, 5.4))
    routes: dict[int, list[Drive]] = {route: [] for route in drawing.listing.shown_routes}
    for drive in drawing.drives:
        if drive.grounds and (route := int(drawing.listing.routes[drive.row])) in routes:
            routes[route].append(drive)
    if routes := dict([item for item in routes.items() if item[1]][:_ROUTES]):
        size_in = 7.2, 2.4 * math.ceil(len(routes) / 3)
        yield Chart("routes", "Routes", partial(_routes, drawing, routes), size_in)


def _overview(drawing: Drawing, ground: int, extent: Extent, figure: Figure) -> None:
    axes, listed, total = figure.subplots(), len(drawing.drives), len(drawing.listing.episodes)
    _draw(axes, drawing, ground, drawing.on_ground(ground), extent)
    part = f"the {listed:,} worst of {total:,} episodes" * (listed < total)
    axes.set_title(", ".join(filter(None, [drawing.grounds.all[ground].name, part])))
    axes.set(xlabel="x (m)", ylabel="y (m)")
    add_legend(figure)


def _routes(drawing: Drawing, routes: Mapping[int, Sequence[Drive]], figure: Figure) -> None:
    for place, (route, drives) in enumerate(routes.items(), start=1):
        axes, ground = (
            figure.add_subplot(math.ceil(len(routes) / 3), 3, place),
            drives[0].grounds[0],
        )
        _draw(axes, drawing, ground, drives, frame_of(drives))
        names = drawing.listing.report.route_names[route], drawing.grounds.all[ground].name
        axes.set_title("\n".join(label(name, 32) for name in names if name), fontsize="medium")
        axes.set(xlabel="x (m)", ylabel="y (m)")
    add_legend(figure)


def _draw(
    axes: Any, drawing: Drawing, ground: int, drives: Sequence[Drive], extent: Extent
) -> None:
    def lines(kind: str, of: Iterable[Drive], **style: Any) -> None:
        # As one line, the drives of a run do not add up to hide those under them.
        gap: Floats = np.full((1, 2), np.nan)
        found = [x for drive in of for k, on, x in drive.lines if (k, on) == (kind, ground)]
        if found:
            axes.plot(*np.concatenate([part for x in found for part in (x, gap)]).T, **style)

    if grid := drawing.grounds.all[ground].grid:
        draw_map(axes, grid)
    lines("reference", drives, color=REFERENCE, linestyle=":", linewidth=0.8, label="shortest path")
    runs = sorted({drive.run for drive in drives})
    for place, run in enumerate(runs):
        name, width = drawing.listing.report.runs[run].name, overlay_width(place, len(runs))
        style = {
            "linewidth": 0.9 * width,
            "alpha": 0.55 if len(runs) > 1 else 0.85,
            **line_style(run),
        }
        lines("driven", (drive for drive in drives if drive.run == run), label=label(name), **style)
    lines("error", drives, color=BELIEF, linewidth=0.7)
    for kind, name, marker, fill, edge in _MARKS:
        spots = [x[1:] for d in drives for k, x in d.marks if (k, x.ground) == (kind, ground)]
        if spots:
            style = {"markersize": 4.5, "mfc": fill, "mec": edge, "mew": 0.5}
            axes.plot(*np.transpose(spots), marker, label=name, **style)
    axes.set(xlim=extent[:2], ylim=extent[2:], aspect="equal")
