"""The exact geodesic beside scikit-fmm, on hard maps, and route generation.

Usage: python benchmarks/geodesic.py MAP.yaml... [--seed N] [--hard] [--suite]

Each map gets 30 random pairs of connected free points. Ours is timed on a prepared map, and
scikit-fmm computes one distance field from the start on the same inflated grid; both leave out
the inflation. The figures are medians of CPU time. --hard adds the slowest of 10 queries on the
first map with speckle added, and tiled to 31 megapixels. --suite times `navmetrics suite` with
1,000 routes on the first map, as a whole process.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import skfmm

from navmetrics_ros import Geodesic, load_map
from navmetrics_ros.maps.geodesic import SearchLimitError
from navmetrics_ros.maps.grid import Grid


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
    rows, columns = grid.cells.shape
    opened = grid.cells[rows // 20 : -rows // 20, columns // 20 : -columns // 20]
    tiled = np.tile(opened, [5570 // size + 1 for size in opened.shape])
    yield "31 megapixels", tiled[:5570, :5570].copy()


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
            f"{name}: prepare {prepare_s:.1f} s, slowest query {max(seconds):.1f} s, "
            f"{refused} refused, peak memory so far {peak_mb:.0f} MB"
        )


def thousand_routes(path, seed):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("a.yaml", "b.yaml")]
        for file in files:
            command = ["suite", path, "--count", 1000, "--seed", seed, "--out", file]
            started_s = time.perf_counter()
            subprocess.run([sys.executable, "-m", "navmetrics_ros", *map(str, command)], check=True)
            print(f"1,000 routes: {time.perf_counter() - started_s:.1f} s")
        print("The two files are the same:", files[0].read_bytes() == files[1].read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hard", action="store_true")
    parser.add_argument("--suite", action="store_true")
    options = parser.parse_args()
    for path in options.maps:
        beside_fmm(path, options.seed)
    if options.hard:
        on_hard_maps(options.maps[0], options.seed)
    if options.suite:
        thousand_routes(options.maps[0], options.seed)


if __name__ == "__main__":
    main()
