"""Maps and paths as the attributes of inline SVG, in metres and with y pointing down."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Sequence

from PIL import Image

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.maps.drawing import map_picture
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.report.drives import Extent


def data_url(content: bytes, kind: str) -> str:
    """A png or svg+xml image as an address that needs no network."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def map_image(grid: Grid) -> dict[str, object]:
    """The attributes of an <image> of the map."""
    greys, step = map_picture(grid)
    file = io.BytesIO()
    Image.fromarray(greys[::-1].copy()).save(file, "png")
    height_m, width_m = (pixels * step * grid.cell_m for pixels in greys.shape)
    left, _, bottom, _ = grid.extent
    place = {"x": left, "y": -bottom - height_m, "width": width_m, "height": height_m}
    return {**place, "href": data_url(file.getvalue(), "png")}


def view_box(extent: Extent) -> str:
    """The viewBox that shows this extent."""
    left, right, bottom, top = extent
    return f"{left:.2f} {-top:.2f} {right - left:.2f} {top - bottom:.2f}"


def lines(tracks: Iterable[Floats]) -> str:
    """Path data for some polylines."""
    return "".join(
        "M" + " ".join(f"{x:.2f},{-y:.2f}" for x, y in track.tolist())
        for track in tracks
        if len(track)
    )


def dots(places: Iterable[Sequence[float] | None]) -> str:
    """Path data whose line caps are marks that keep their size at any scale."""
    return "".join(f"M{place[0]:.2f},{-place[1]:.2f}h.001" for place in places if place)
