"""How often the scan matcher is right, wrong or silent, on scans cast afresh on maps.

Every scan has 2 cm of noise, and its laser is one of four, from 3.5 m of range to 25 m and from
180 degrees to 360. Half of the worlds have their surfaces half a cell behind the map's.

clutter    beliefs up to 1 m and 0.3 rad off; up to 30% of the beams on unmapped objects
crowd      as clutter, with 30 to 70%
furniture  as clutter, and half of the free-standing things have moved by up to 0.5 m
lost       as clutter, with beliefs 1 to 5 m off, at any heading
anywhere   as clutter, with the belief at any free place of the map, often beyond the search

python benchmarks/laser.py MAP.yaml... [--case clutter] [--scans 100] [--seed N]
"""

import argparse
import logging
import math
import random
import sys
import time
from collections import Counter
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navmetrics_ros.maps.files import load_map
from navmetrics_ros.maps.scan_matching import match_scan

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
from support import lasers

LASERS = ((360, 360, 3.5), (360, 360, 12.0), (270, 540, 25.0), (180, 180, 8.0))
"""Degrees, beams and metres."""
CASES = {
    "clutter": ((0.0, 0.3), (0.0, 1.0, 0.3)),
    "crowd": ((0.3, 0.7), (0.0, 1.0, 0.3)),
    "furniture": ((0.0, 0.3), (0.0, 1.0, 0.3)),
    "lost": ((0.0, 0.3), (1.0, 5.0, math.pi)),
    "anywhere": ((0.0, 0.3), (0.0, 0.0, math.pi)),
}
"""The share of beams on unmapped objects, and how far off the belief is."""
VERDICTS = ("pinned", "undecided", "contradicted")
WRONG_M = 0.1


def trial(grid, places, case, laser, rng):
    """The true pose, the belief and the ends of the beams."""
    shares, displacement = CASES[case]
    pose = (*places[rng.integers(len(places))] + rng.uniform(-0.02, 0.02, 2), rng.uniform(-3, 3))
    degrees, count, range_m = laser
    angles = np.radians(np.linspace(-degrees / 2, degrees / 2, count, endpoint=False))
    world = lasers.with_furniture_moved(grid, pose, rng) if case == "furniture" else grid
    ranges_m = lasers.cast(world, pose, angles, range_m, depth_m=rng.integers(2) * grid.cell_m / 2)
    ranges_m = lasers.with_clutter(ranges_m, angles, rng.uniform(*shares), rng)
    ranges_m[ranges_m > range_m] = np.inf
    ends = lasers.ends_of(ranges_m + rng.normal(0, 0.02, count), angles)
    around = (*places[rng.integers(len(places))], 0.0) if case == "anywhere" else pose
    return pose, lasers.displaced(around, *displacement, rng), ends


class Result(NamedTuple):
    map: str
    laser: str
    verdict: str
    error_m: float | None
    was_right: bool
    cpu_s: float


def run(name, grid, places, case, rng):
    laser = LASERS[rng.integers(len(LASERS))]
    pose, belief, ends = trial(grid, places, case, laser, rng)
    started_s = time.process_time()
    match = match_scan(grid, belief, ends)
    return Result(
        name,
        f"{laser[0]} degrees, {laser[2]:g} m",
        match.verdict,
        math.dist(match.pose[:2], pose[:2]) if match.pose else None,
        math.dist(belief[:2], pose[:2]) < WRONG_M,
        time.process_time() - started_s,
    )


def show(name, results):
    counts = Counter(each.verdict for each in results)
    errors_m = [each.error_m for each in results if each.error_m is not None]
    median, high = np.percentile(errors_m or [math.nan], [50, 95]) * 100
    shares = (f"{counts[each] / len(results):4.0%} {each}" for each in VERDICTS)
    right = [each.verdict == "contradicted" for each in results if each.was_right]
    print(
        f"  {name:24} {', '.join(shares)} ({sum(right)} of {len(right)} right beliefs); "
        f"{sum(each > WRONG_M for each in errors_m)} of {len(errors_m)} wrong; "
        f"median {median:.1f} cm, 95% {high:.1f} cm; "
        f"{1000 * np.mean([each.cpu_s for each in results]):.0f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", type=Path, nargs="+")
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--scans", type=int, default=100, help="for each map and case")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"Seed {options.seed}")
    grids = {path: load_map(path) for path in options.maps}
    places = {path: lasers.places(grid) for path, grid in grids.items()}
    for case in options.case or CASES:
        print(f"{case}:")
        rng = np.random.default_rng(options.seed)
        results = [
            run(path.parent.name, grid, places[path], case, rng)
            for path, grid in grids.items()
            for _ in range(options.scans)
        ]
        for key in attrgetter("map"), attrgetter("laser"):
            for name, group in groupby(sorted(results, key=key), key):
                show(name, list(group))
        show("all", results)


if __name__ == "__main__":
    main()
