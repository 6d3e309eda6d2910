"""A triangle mesh of a map's free space, built tile by tile as searches enter them."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.maps.buckets import TriangleFinder
from navmetrics_ros.maps.half_edges import SEAM
from navmetrics_ros.maps.limits import MAX_TRIANGLES, SearchLimitError
from navmetrics_ros.maps.raster import Cell
from navmetrics_ros.maps.triangles import CORNER_WALLS, Triangles, cell_beyond, triangulate

TILE_CELLS = 512


class MeshFullError(SearchLimitError):
    """The mesh holds as many triangles as it may."""


class Mesh:
    """Half-edges in flat arrays, which plain Python indexes quickly."""

    def __init__(self, framed: Mask) -> None:
        """`framed` is the mask of free cells inside a frame of blocked ones, one cell wide."""
        self.xs = array("f")
        self.ys = array("f")
        self.vertices = array("i")
        """A number for the vertex at (x, y), the same in every tile."""
        self.kinds = array("B")
        self.walls: Sequence[Sequence[float]] = CORNER_WALLS
        self.twins = array("i")
        self.dead_ends = bytearray()
        self._framed = framed
        self._tiles: dict[Cell, slice] = {}
        self._finders: dict[int, TriangleFinder] = {}
        self._unjoined: dict[tuple[int, ...], int] = {}
        self._cell_beyond: dict[int, Cell] = {}

    def build(self, max_triangles: int) -> None:
        """Triangulate tiles ahead of need, stopping once there are `max_triangles`."""
        rows, columns = self._framed[1:-1, 1:-1].shape
        for row in range(0, rows, TILE_CELLS):
            for column in range(0, columns, TILE_CELLS):
                if len(self.twins) >= 3 * max_triangles:
                    return
                self._tile((column, row))

    def cross_seam(self, edge: int) -> int:
        """The twin of a SEAM half-edge, after building the tile beyond it."""
        self._tile(self._cell_beyond[edge])
        return self.twins[edge]

    def locate(self, points: Floats, cells: Ints) -> tuple[Ints, Ints]:
        """Pairs of a point and a triangle that holds it, given a free cell that holds each."""
        tiles = cells[:, 1] // TILE_CELLS << 32 | cells[:, 0] // TILE_CELLS
        owners, triangles = [], []
        for tile in sorted(set(tiles.tolist())):
            here = np.flatnonzero(tiles == tile)
            edges = self._tile(tuple(cells[here[0]].tolist()))
            if edges.start not in self._finders:
                xs, ys = np.array(self.xs[edges]), np.array(self.ys[edges])
                self._finders[edges.start] = TriangleFinder(xs, ys)
            held, holders = self._finders[edges.start].holding(points[here])
            owners.append(here[held])
            triangles.append(holders + edges.start // 3)
        return np.concatenate(owners), np.concatenate(triangles)

    def _tile(self, cell: Cell) -> slice:
        """The half-edges of the tile that holds a cell."""
        x, y = corner = cell[0] - cell[0] % TILE_CELLS, cell[1] - cell[1] % TILE_CELLS
        if corner not in self._tiles:
            first = len(self.twins)
            window = self._framed[y : y + TILE_CELLS + 2, x : x + TILE_CELLS + 2]
            if window[1:-1, 1:-1].any():
                self._append(triangulate(window), corner)
            self._tiles[corner] = slice(first, len(self.twins))
        return self._tiles[corner]

    def _append(self, tile: Triangles, corner: Cell) -> None:
        first = len(self.twins)
        if first + len(tile.twins) > 3 * MAX_TRIANGLES:
            raise MeshFullError(f"{MAX_TRIANGLES:,} triangles of free space")
        x, y = (tile.starts + corner).T
        self.xs.frombytes(x.astype(np.float32).tobytes())
        self.ys.frombytes(y.astype(np.float32).tobytes())
        self.vertices.frombytes((y * self._framed.shape[1] + x).astype(np.intc).tobytes())
        self.kinds.frombytes(tile.kinds.tobytes())
        self.dead_ends += tile.dead_ends.tobytes()
        twins = np.where(tile.twins < 0, tile.twins, tile.twins + first)
        self.twins.frombytes(twins.astype(np.intc).tobytes())
        seams = np.flatnonzero(twins == SEAM)
        starts, ends = tile.starts[seams] + corner, tile.ends[seams] + corner
        table = np.column_stack([seams + first, starts, ends, starts + cell_beyond(starts, ends)])
        for edge, x0, y0, x1, y1, column, row in table.tolist():
            twin = self._unjoined.pop((x1, y1, x0, y0), None)
            if twin is None:
                self._unjoined[x0, y0, x1, y1] = edge
                self._cell_beyond[edge] = column, row
            else:
                self.twins[edge], self.twins[twin] = twin, edge
                del self._cell_beyond[twin]
