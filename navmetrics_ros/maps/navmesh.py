"""Habitat's .navmesh files, which hold one tile of Detour's convex polygons."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.buckets import spans
from navmetrics_ros.maps.half_edges import WALL
from navmetrics_ros.maps.scene import TO_PLAN
from navmetrics_ros.maps.surface import Surface

_TILE = struct.Struct("<4s14i10f")
_TILE_AT = {1: 48, 2: 104}
"""By the file's version."""
_POLYGON = np.dtype(
    [
        ("link", "<u4"),
        ("vertices", "<u2", 6),
        ("neighbours", "<u2", 6),
        ("flags", "<u2"),
        ("count", "u1"),
        ("area", "u1"),
    ]
)
_DETAIL = np.dtype([("first", "<u4"), ("triangle", "<u4"), ("count", "u1"), ("rest", "u1", 3)])
_WALKABLE, _DISABLED = 1, 4
_TILE_BORDER = 0x8000
_TALLEST_ROBOT_M = 10.0
_Detail = tuple[Ints, Floats]
"""The points that refine the heights of polygons, each with its polygon."""


class Planes:
    """Ground that is flat within each triangle."""

    def __init__(self, corners: Floats, relief: Floats) -> None:
        """`corners` is n x 3 x 3."""
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._planes = np.column_stack([corners[:, 0], -normals[:, :2] / normals[:, 2:]])
        self._relief = relief

    def heights(self, triangles: Ints, points: Floats) -> Floats:
        """At points that lie inside these triangles."""
        x, y, height, along_x, along_y = self._planes.take(triangles, axis=0).T
        heights: Floats = height + (points[:, 0] - x) * along_x + (points[:, 1] - y) * along_y
        return heights

    def relief(self, triangles: Ints) -> Floats:
        """How far Detour's detail mesh, on which agents stand, can be from each triangle."""
        return self._relief[triangles]

    def drape(self, surface: Surface, line: Floats, triangles: Ints, bends: list[int]) -> Floats:
        """The line's own points, each at its height."""
        return np.column_stack([line, self.heights(np.append(triangles[0], triangles), line)])


def read_navmesh(data: bytes) -> Surface:
    """The walkable polygons, each cut into triangles that meet at the mean of its corners."""
    try:
        return _surface(*_parse(data))
    except (struct.error, ValueError, IndexError) as error:
        raise NavmetricsError("It is cut short or damaged. Copy or save it again.") from error


def _parse(data: bytes) -> tuple[Floats, NDArray[Any], _Detail, float, float]:
    """Vertices, polygons, their detail, and the robot's radius and height."""
    if data[:4] != b"TESM":
        raise NavmetricsError("It is not a navmesh as Habitat saves them.")
    version, tiles = struct.unpack_from("<2i", data, 4)
    if version not in _TILE_AT or tiles != 1:
        raise NavmetricsError(
            f"It has version {version} and {tiles} tiles. Give version 1 or 2 with one tile, as "
            "Habitat saves it, or the scene's mesh."
        )
    at = _TILE_AT[version]
    magic, *header = _TILE.unpack_from(data, at)
    polygons, vertices, links, details, detail_vertices, _, _, jumps = header[5:13]
    if magic != b"VAND" or header[0] != 7 or min(header[5:13]) < 0:
        raise ValueError("not a tile")
    if jumps:
        raise NavmetricsError("It has off-mesh links, which have no length. Save it without them.")
    height_m, radius_m = header[14:16]
    if height_m > _TALLEST_ROBOT_M:
        raise NavmetricsError(
            f"Its robot is {height_m:g} high, so it may be in centimetres. Build it in metres."
        )
    at += _TILE.size
    parts = []
    for kind, count in (
        (np.dtype(("<f4", 3)), vertices),
        (_POLYGON, polygons),
        (np.dtype("V12"), links),
        (_DETAIL, details),
        (np.dtype(("<f4", 3)), detail_vertices),
    ):
        parts.append(np.frombuffer(data, kind, count, at))
        at += parts[-1].nbytes
    points, table, _, detail, detail_points = parts
    sizes = np.concatenate([points.ravel(), detail_points.ravel(), [height_m, radius_m]])
    if not (abs(sizes) < 1e8).all() or ((table["count"] < 3) | (table["count"] > 6)).any():
        raise ValueError("impossible values")
    owners, rows = spans(detail["first"].astype(np.int64), detail["count"].astype(np.int64))
    to_plan = TO_PLAN["y"]
    return points @ to_plan, table, (owners, detail_points[rows] @ to_plan), radius_m, height_m


def _surface(
    points: Floats, table: NDArray[Any], detail: _Detail, radius_m: float, height_m: float
) -> Surface:
    counts = table["count"].astype(np.int64)
    polygons, sides = spans(np.zeros_like(counts), counts)
    first = table["vertices"][polygons, sides].astype(np.int64)
    second = table["vertices"][polygons, (sides + 1) % counts[polygons]].astype(np.int64)
    centres = np.add.reduceat(points[first], np.cumsum(counts) - counts) / counts[:, None]
    # As coarse as the file's own numbers, so that the search's products are exact.
    centres[:, :2] = centres[:, :2].astype(np.float32)
    vertices = np.column_stack([first, second, polygons + len(points)])
    corners = np.concatenate([points, centres])[vertices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = normals[:, 2] / 2
    if (np.bincount(polygons, areas) < -1e-3).any():
        raise ValueError("a polygon is inside out")
    is_open = (table["flags"] & (_WALKABLE | _DISABLED)) == _WALKABLE
    kept = is_open[polygons] & (areas > 0)
    if not kept.any():
        raise NavmetricsError("It has no walkable polygon.")
    owners, rough = np.append(polygons, detail[0]), np.concatenate([points[first], detail[1]])
    mean = np.add.reduceat(normals, np.cumsum(counts) - counts)[owners]
    above = ((rough - centres[owners]) * mean).sum(axis=1) / np.maximum(mean[:, 2], 1e-9)
    lows, highs = np.zeros((2, len(table)))
    np.minimum.at(lows, owners, above)
    np.maximum.at(highs, owners, above)
    corners = corners[kept]
    return Surface(
        corners[..., :2].reshape(-1, 2),
        _twins(vertices, polygons, table["neighbours"][polygons, sides], kept),
        Planes(corners, (highs - lows)[polygons[kept]]),
        radius_m=radius_m,
        height_m=height_m,
    )


def _twins(vertices: Ints, polygons: Ints, neighbours: NDArray[np.uint16], kept: Mask) -> Ints:
    """Of the kept triangles. Each has a polygon's side as its first half-edge, and then spokes."""
    counts = np.bincount(polygons)
    firsts, own = np.cumsum(counts) - counts, np.arange(len(polygons))
    twins = np.full((len(own), 3), WALL)
    after = firsts[polygons] + (own - firsts[polygons] + 1) % counts[polygons]
    twins[:, 1], twins[after, 2] = 3 * after + 2, 3 * own + 1
    joined = np.flatnonzero((neighbours > 0) & (neighbours < _TILE_BORDER))
    beyond = neighbours[joined].astype(np.int64) - 1
    rows, others = spans(firsts[beyond], counts[beyond])
    same = (vertices[joined[rows], :2] == vertices[others, 1::-1]).all(axis=1)
    twins[joined[rows[same]], 0] = 3 * others[same]
    if (twins[joined, 0] == WALL).any():
        raise ValueError("neighbours share no edge")
    flat, is_kept = twins.ravel(), np.repeat(kept, 3)
    is_pair = (flat != WALL) & is_kept[flat] & (flat[flat] == np.arange(len(flat)))
    renumbered: Ints = np.where(is_pair, np.cumsum(is_kept)[flat] - 1, WALL)[is_kept]
    return renumbered
