"""A picture of a suite."""

from __future__ import annotations

import io

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from navmetrics_ros.maps.drawing import draw_map, known_extent
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.trials.routes import Choice

_BLUE, _ORANGE = "#0072B2", "#D55E00"
_MOST_NUMBERED = 40


def preview_png(grid: Grid, choices: list[Choice], *, title: str) -> bytes:
    """The routes on the map, numbered at their goals, beside their spread."""
    figure = Figure(figsize=(11, 6), constrained_layout=True)
    on_map, spread = figure.subplots(1, 2, gridspec_kw={"width_ratios": (2.2, 1)})
    draw_map(on_map, grid)
    few = len(choices) <= _MOST_NUMBERED
    lines = [choice.path.points for choice in choices]
    on_map.add_collection(
        LineCollection(
            lines, colors=_BLUE, linewidths=1.4 if few else 0.5, alpha=0.7 if few else 0.3
        )
    )
    goals = np.array([choice.route.goal[:2] for choice in choices])
    on_map.plot(*goals.T, "o", color=_BLUE, markersize=4 if few else 1.5, label="goals")
    on_map.plot(*choices[0].route.start[:2], "s", color=_ORANGE, markersize=8, label="first start")
    for number, (x, y) in enumerate(goals if few else (), 1):
        on_map.annotate(str(number), (x, y), xytext=(4, 4), textcoords="offset points")
    left, right, bottom, top = known_extent(grid)
    on_map.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)")
    on_map.set_title(title.replace("$", r"\$"))
    spread.plot(
        [choice.path.length_m for choice in choices],
        [choice.detour for choice in choices],
        "o",
        color=_BLUE,
        markersize=4 if few else 2,
    )
    spread.set(xlabel="shortest path (m)", ylabel="detour: shortest path / straight line")
    figure.legend(loc="lower left", ncol=2, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110, bbox_inches="tight")
    return picture.getvalue()
