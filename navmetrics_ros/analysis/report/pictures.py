"""The maps and paths that the page's script draws.

Coordinates are SVG's: whole centimetres, with y pointing down. They count from a point near the
data, because a browser draws in single precision and a map's frame can be UTM.
"""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from navmetrics_ros.analysis.report.model import Entry, Report
from navmetrics_ros.analysis.report.tracks import collision_places, extent_of, stretches, thinned
from navmetrics_ros.arrays import Floats, Ints
from navmetrics_ros.maps.drawing import known_extent, map_picture
from navmetrics_ros.maps.grid import Grid

_POINTS_A_PAGE = 600_000
_PIXELS_A_PAGE = 12_000_000


def data_uri(content: bytes, media_type: str) -> str:
    """A file as an address that holds it."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def picture_data(report: Report, entries: Sequence[Entry]) -> dict[str, Any]:
    """Styles by run, maps by id, and one item for each entry, in order."""
    left, _, bottom, _ = extent_of(entries) or (0.0, 0.0, 0.0, 0.0)
    canvas = _Canvas((left, bottom))
    most_points = min(2000, _POINTS_A_PAGE // len(entries))
    most_pixels = min(1600, int(math.sqrt(_PIXELS_A_PAGE / max(1, len(report.maps)))))
    return {
        "runs": [vars(run.style) for run in report.runs],
        "maps": {name: canvas.map(grid, most_pixels) for name, grid in report.maps.items()},
        "episodes": [canvas.episode(entry, most_points) for entry in entries],
    }


class _Canvas:
    def __init__(self, origin: tuple[float, float]) -> None:
        self._origin = origin

    def map(self, grid: Grid, most_pixels: int) -> dict[str, Any]:
        greys, step = map_picture(grid, max_pixels=most_pixels)
        stream = io.BytesIO()
        Image.fromarray(greys[::-1]).save(stream, "PNG")
        left, _, bottom, _ = grid.extent
        height_m, width_m = (pixels * step * grid.cell_m for pixels in greys.shape)
        return {
            "image": data_uri(stream.getvalue(), "image/png"),
            "box": self._box((left, left + width_m, bottom, bottom + height_m)),
            "known": self._box(known_extent(grid, margin_m=0.0)),
        }

    def episode(self, entry: Entry, most_points: int) -> dict[str, Any]:
        episode, parts, extent = entry.episode, stretches(entry), extent_of([entry])
        poses = {"start": episode.start, "goal": episode.goal, "final": episode.final}
        share = max(2, most_points // max(1, len(parts)))
        reference = entry.paths.reference
        if len(reference) > most_points // 4:
            reference = thinned(reference, most_points // 4)
        return {
            "run": entry.run,
            "map": episode.map_id,
            "box": extent and self._box(extent),
            "driven": "".join(self._path(thinned(part, share)) for part in parts),
            "reference": self._path(reference),
            "collisions": self._place(collision_places(entry)).tolist(),
            "radius": 100 * episode.success_radius,
            "failed": episode.success is False,
            **{name: pose and self._place(pose[:2])[0].tolist() for name, pose in poses.items()},
        }

    def _place(self, points: ArrayLike) -> Ints:
        centimetres = (np.reshape(points, (-1, 2)) - self._origin) * (100, -100)
        placed: Ints = np.rint(centimetres).astype(np.int64)
        return placed

    def _box(self, extent: tuple[float, float, float, float]) -> list[int]:
        """Left, top, right and bottom."""
        left, right, bottom, top = extent
        box: list[int] = self._place([(left, top), (right, bottom)]).ravel().tolist()
        return box

    def _path(self, points: Floats) -> str:
        """After a moveto, SVG reads further pairs as relative lines."""
        if len(points) < 2:
            return ""
        placed = self._place(points)
        steps = " ".join(map(str, np.diff(placed, axis=0).ravel().tolist()))
        return f"M{placed[0, 0]} {placed[0, 1]}l{steps.replace(' -', '-')}"
