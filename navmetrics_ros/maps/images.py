"""Map images as 8-bit grey."""

from __future__ import annotations

import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from navmetrics_ros.core.arrays import Mask
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.grid import MAX_MAP_CELLS


def read_grey(path: Path) -> tuple[NDArray[np.uint8], Mask | None]:
    """The image's rows from the top, and where it is not fully opaque if it can be."""
    too_large = (
        f"The map image {path} is over the limit of {MAX_MAP_CELLS // 10**6} megapixels. "
        "Crop it, or use a coarser resolution."
    )
    try:
        if (plain := _plain_pgm(path, too_large)) is not None:
            return plain, None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_MAP_CELLS:
                raise NavmetricsError(too_large)
            if image.mode.startswith("I"):
                return (np.asarray(image) // 257).astype(np.uint8), None
            if "A" in image.mode or "transparency" in image.info:
                both = np.asarray(image.convert("RGBA").convert("LA"))
                return both[..., 0], both[..., 1] < 255
            return np.asarray(image.convert("L")), None
    except Image.DecompressionBombError as error:
        raise NavmetricsError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise NavmetricsError(
            f"Cannot read the map image {path}: {error}. Copy it again, or save it as PGM or PNG."
        ) from error


def _plain_pgm(path: Path, too_large: str) -> NDArray[np.uint8] | None:
    """A PGM written as text, which the Pillow of Ubuntu 22.04 cannot read. None for any other."""
    with path.open("rb") as stream:
        if stream.read(2) != b"P2":
            return None
        if path.stat().st_size > 4 * MAX_MAP_CELLS:
            raise NavmetricsError(too_large)
        numbers = np.fromstring(re.sub(rb"#.*", b"", stream.read()).decode(), np.int32, sep=" ")
    width, height, white = numbers[:3].tolist()
    if width * height > MAX_MAP_CELLS:
        raise NavmetricsError(too_large)
    greys = numbers[3:].reshape(height, width) * 255.0 / max(white, 1)
    plain: NDArray[np.uint8] = greys.round().astype(np.uint8)
    return plain
