"""Map files, read as Jazzy's map_server reads them."""

from __future__ import annotations

import io
import json
import logging
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.yaml_files import finite_number, read_yaml
from navmetrics_ros.maps.grid import OCCUPIED, UNKNOWN, Grid

_LOG = logging.getLogger(__name__)
_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
_MODES = ("trinary", "scale", "raw")
_NEGATE = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
_SAVED_UNKNOWN = 205


def load_map(path: str | Path) -> Grid:
    """The map that a map_server YAML file describes."""
    from navmetrics_ros.maps.images import read_grey

    path = Path(path).expanduser()
    fields = read_yaml(path, what="map file")
    try:
        if missing := [key for key in _KEYS if fields.get(key, "") == ""]:
            raise ValueError(f"has no {missing[0]}. A map file needs {', '.join(_KEYS)}")
        resolution, origin = _geometry(fields)
        mode = _choice(fields, "mode", _MODES)
        values = _cell_values(fields, mode)
        image = _find_image(path, fields["image"])
    except ValueError as error:
        raise NavmetricsError(f"The map file {path} {error}.") from None
    grey, transparent = read_grey(image)
    cells = values[grey]
    if transparent is not None and mode != "raw":
        cells[transparent] = UNKNOWN
    if origin[2]:
        _LOG.warning("The origin in %s has a yaw. Nav2 ignores it, and so does scoring.", path)
    if mode == "trinary" and values[_SAVED_UNKNOWN] == 0 and (grey == _SAVED_UNKNOWN).any():
        _LOG.warning(
            "With its free_thresh, the grey in %s that stands for unknown counts as free, as it "
            "does in Nav2. To keep it unknown, set free_thresh: 0.196.",
            path,
        )
    return Grid(np.ascontiguousarray(cells[::-1]), resolution, origin)


def save_map(grid: Grid, yaml_path: Path) -> None:
    """Write a YAML file and a PNG that load as the same cells. Each appears whole, the YAML last.

    Raw mode holds -1 to 100. A published map may have other values, and `signed` keeps those.
    """
    from PIL import Image

    image, png = yaml_path.with_suffix(".png"), io.BytesIO()
    Image.fromarray(grid.cells[::-1].view(np.uint8)).save(png, "PNG", compress_level=1)
    x, y, _ = map(float, grid.origin)
    text = (
        f"image: {json.dumps(image.name, ensure_ascii=False)}\nmode: raw\n"
        f"resolution: {float(grid.resolution)!r}\norigin: [{x!r}, {y!r}, 0.0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    if grid.cells.min() < UNKNOWN or grid.cells.max() > OCCUPIED:
        text += "signed: true\n"
    for path, data in ((image, png.getvalue()), (yaml_path, text.encode())):
        draft = path.with_name(f".{path.name}.new")
        draft.write_bytes(data)
        draft.replace(path)


def _number(key: str, text: Any) -> float:
    if (number := finite_number(text)) is None:
        raise ValueError(f"has {text!r} in {key}. Give a number with a decimal point, such as 0.05")
    return number


def _choice(fields: dict[str, Any], key: str, choices: tuple[str, ...]) -> str:
    text = str(fields.get(key) or choices[0]).lower()
    if text not in choices:
        raise ValueError(f"has {fields[key]!r} as {key}. Give one of {', '.join(choices)}")
    return text


def _geometry(fields: dict[str, Any]) -> tuple[float, tuple[float, float, float]]:
    resolution = _number("resolution", fields["resolution"])
    if not 1e-4 <= resolution <= 100:
        raise ValueError(f"has a resolution of {resolution}. Give a cell's width in metres")
    if not isinstance(fields["origin"], list) or len(fields["origin"]) != 3:
        raise ValueError(f"has {fields['origin']!r} as origin. Give [x, y, yaw]")
    x, y, yaw = (_number("origin", each) for each in fields["origin"])
    return resolution, (x, y, yaw)


def _cell_values(fields: dict[str, Any], mode: str) -> NDArray[np.int8]:
    """The cell value for each of the 256 greys, in map_server's single precision."""
    greys = np.arange(256)
    negate = _NEGATE[_choice(fields, "negate", tuple(_NEGATE))]
    occupied, free = (_number(key, fields[key]) for key in ("occupied_thresh", "free_thresh"))
    if mode == "raw" and fields.get("signed") == "true":
        return greys.astype(np.uint8).view(np.int8)
    if mode == "raw":
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    if not 0 <= free <= occupied <= 1:
        raise ValueError(
            f"has free_thresh {free} and occupied_thresh {occupied}. Give fractions with "
            "0 <= free_thresh <= occupied_thresh <= 1, such as 0.196 and 0.65"
        )
    shades = greys.astype(np.float32) / np.float32(255)
    shares = shades if negate else np.float32(1) - shades
    values = np.full(256, float(UNKNOWN))
    if mode == "scale" and free < occupied:
        scaled = (shares - np.float32(free)) / np.float32(occupied - free) * np.float32(100)
        values = np.floor(scaled.astype(float) + 0.5)
    values[shares >= np.float32(occupied)] = OCCUPIED
    values[shares <= np.float32(free)] = 0
    return values.astype(np.int8)


def _find_image(path: Path, name: Any) -> Path:
    """Where the file says, or beside it if it names a folder on another machine."""
    named = path.parent / Path(str(name)).expanduser()
    for image in (named, path.parent / PureWindowsPath(str(name)).name):
        if image.is_file():
            return image
    raise ValueError(f"names the image {named}, which is not there. Put it beside the YAML file")
