"""The exact geodesic beside scikit-fmm, and on hard maps.

Usage: python benchmarks/geodesic.py MAP.yaml... [--seed N] [--hard]

Each map gets 30 random pairs of connected free points. Ours is timed on a prepared map, and
scikit-fmm computes one distance field from the start on the same inflated grid; both leave out
the inflation. The figures are medians of CPU time. --hard adds the slowest of 10 queries on the
first map with speckle, with ragged walls and unknown cells as SLAM leaves them, and tiled to 31
megapixels with and without speckle.
"""

import argparse
import resource
import statistics
import time
from pathlib import Path

import numpy as np
import skfmm

from navmetrics_ros import Geodesic, load_map
from navmetrics_ros.maps.geodesic import SearchLimitError
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.raster import inflate


def timed(function, *arguments):
    started_s = time.process_time()
    result = function(*arguments)
    return time.process_time() - started_s, result


def pairs(geodesic, count, seed):
    free, random = geodesic.space().free, np.random.default_rng(seed)
    while count:
        cells = random.integers(free.shape[::-1], size=(2, 2))
        start, goal = geodesic.grid.to_metres(cells + 0.5).tolist()
        if geodesic.connects(start, goal):
            count -= 1
            yield start, goal, cells


def fast_marching(free, cells, cell_m):
    level = np.ones(free.shape)
    level[cells[0, 1], cells[0, 0]] = 0
    return skfmm.distance(np.ma.MaskedArray(level, ~free), dx=cell_m)[cells[1, 1], cells[1, 0]]


def beside_fmm(path, seed):
    geodesic = Geodesic(load_map(path))
    prepare_s, _ = timed(geodesic.prepare)
    ours, theirs, excess = [], [], []
    for start, goal, cells in pairs(geodesic, 30, seed):
        seconds, exact_m = timed(geodesic.length, start, goal)
        ours.append(seconds)
        seconds, marched_m = timed(
            fast_marching, geodesic.space().free, cells, geodesic.grid.cell_m
        )
        theirs.append(seconds)
        excess.append(marched_m / exact_m - 1)
    ours_s, theirs_s = statistics.median(ours), statistics.median(theirs)
    print(
        f"{path.parent.name}/{path.name}: prepare {prepare_s:.2f} s, query {1e3 * ours_s:.1f} ms, "
        f"scikit-fmm {1e3 * theirs_s:.0f} ms, {theirs_s / ours_s:.0f} times faster; "
        f"scikit-fmm is {statistics.median(excess):+.1%} off"
    )


def hard_maps(grid, seed):
    for share in (0.0005, 0.003):
        speckle = np.random.default_rng(seed).random(grid.cells.shape) < share
        yield f"{share:.2%} speckle", np.where(speckle, np.int8(100), grid.cells)
    random = np.random.default_rng(seed)
    ragged = inflate(grid.cells == 100, 2) & (random.random(grid.cells.shape) < 0.2)
    unseen = (grid.cells == 0) & (random.random(grid.cells.shape) < 0.02)
    yield "SLAM-like", np.where(ragged, np.int8(100), np.where(unseen, np.int8(-1), grid.cells))
    rows, columns = grid.cells.shape
    opened = grid.cells[rows // 20 : -rows // 20, columns // 20 : -columns // 20]
    tiled = np.tile(opened, [5570 // size + 1 for size in opened.shape])
    tiled = tiled[:5570, :5570].copy()
    yield "31 megapixels", tiled
    tiled.flat[random.integers(tiled.size, size=tiled.size // 2000)] = 100
    yield "31 megapixels, 0.05% speckle", tiled


def on_hard_maps(path, seed):
    grid = load_map(path)
    for name, cells in hard_maps(grid, seed):
        geodesic = Geodesic(Grid(cells, grid.resolution, grid.origin))
        prepare_s, _ = timed(geodesic.prepare)
        seconds, refused = [], 0
        for start, goal, _ in pairs(geodesic, 10, seed):
            started_s = time.process_time()
            try:
                geodesic.length(start, goal)
            except SearchLimitError:
                refused += 1
            seconds.append(time.process_time() - started_s)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{name}: prepare {prepare_s:.1f} s, slowest query {max(seconds):.2f} s, "
            f"{refused} refused, peak memory so far {peak_mb:.0f} MB"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hard", action="store_true")
    options = parser.parse_args()
    for path in options.maps:
        beside_fmm(path, options.seed)
    if options.hard:
        on_hard_maps(options.maps[0], options.seed)


if __name__ == "__main__":
    main()
