"""Reads the triangles of a mesh file, through optional libraries."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from pathlib import Path

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.libraries import library
from navmetrics_ros.core.wording import printable
from navmetrics_ros.maps.limits import MAX_SCENE_TRIANGLES
from navmetrics_ros.maps.polygons import without_folded_fans

_Part = tuple[Floats, Ints]
"""Vertices in the scene's axes, and triangles."""


def read_mesh(file: Path) -> tuple[Floats, Ints, str]:
    """The vertices that are in use, the triangles, and the upward axis that the format declares."""
    vertices, faces, count, triangles = [], [], 0, 0
    try:
        parts, up = READERS[file.suffix.lower()](file)
        for points, corners in parts:
            triangles += len(corners)
            if triangles > MAX_SCENE_TRIANGLES:
                raise NavmetricsError(
                    f"It has over {MAX_SCENE_TRIANGLES:,} triangles. Crop it or simplify it."
                )
            if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
                raise ValueError("a face names a vertex that is not there")
            used = np.zeros(len(points), dtype=bool)
            used[corners] = True
            vertices.append(points[used])
            faces.append((np.cumsum(used) + (count - 1))[corners])
            count += len(vertices[-1])
    except (NavmetricsError, PermissionError, MemoryError):
        raise
    except ImportError as error:  # trimesh took a binary file of the wrong size for text.
        raise NavmetricsError("It is cut short or damaged. Export it again.") from error
    except Exception as error:  # The libraries raise whatever their parsers happen to meet.
        reason = " ".join(printable(str(error)).split())[:200]
        raise NavmetricsError(
            f"It is damaged, or lacks a file that it refers to ({reason}). Export it again."
        ) from error
    if not triangles:
        raise NavmetricsError("It has no triangles. Give a mesh, not a point cloud or splats.")
    if not all(np.isfinite(points).all() for points in vertices):
        raise NavmetricsError("Some of its vertices are NaN or infinite. Export it again.")
    joined = np.concatenate(vertices)
    return joined, without_folded_fans(joined, np.concatenate(faces)), up


def _read_with_trimesh(file: Path) -> tuple[Iterable[_Part], str]:
    # trimesh 5 installs beside Ubuntu 22.04's numpy, but raises a TypeError on import.
    package = '"trimesh<5"' if sys.version_info < (3, 11) else ""
    trimesh = library("trimesh", package=package, needed_by="This format")
    kind = file.suffix.lower()[1:]
    # Left to itself, trimesh loses the first vertex behind a byte order mark.
    source = StringIO(file.read_text("utf-8-sig", "replace")) if kind == "obj" else str(file)
    scene = trimesh.load(source, kind, force="scene", process=False, skip_materials=True)

    def parts() -> Iterator[_Part]:
        for node in sorted(scene.graph.nodes_geometry, key=lambda node: scene.graph[node][1]):
            matrix, name = scene.graph[node]
            mesh = scene.geometry[name]
            if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
                yield trimesh.transform_points(mesh.vertices, matrix), np.asarray(mesh.faces)

    return parts(), "y" if kind in ("glb", "gltf") else "z"


def _read_usd(file: Path) -> tuple[Iterable[_Part], str]:
    library("pxr.Usd", package="usd-core", needed_by="This format")
    from navmetrics_ros.maps.usd_files import read_usd

    return read_usd(file)


READERS: dict[str, Callable[[Path], tuple[Iterable[_Part], str]]] = {
    **dict.fromkeys((".obj", ".ply", ".stl", ".glb", ".gltf"), _read_with_trimesh),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), _read_usd),
}
