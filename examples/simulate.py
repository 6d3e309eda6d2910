"""Stands in for a simulator: a noisy agent walks each route three times, and logs its steps.

python examples/simulate.py MAP.yaml ROUTES.csv > steps.csv
"""

import csv
import sys
from pathlib import Path

import numpy as np

from navmetrics_ros import Geodesic, load_map

STEP_M = 0.25
SCATTER_M = 0.07


def walk(corners, random):
    arcs = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    marks = np.append(np.arange(0, arcs[-1], STEP_M), arcs[-1])
    positions = np.column_stack([np.interp(marks, arcs, axis) for axis in corners.T])
    positions[1:] += random.normal(scale=SCATTER_M, size=positions[1:].shape)
    return positions


def main(map_file, routes_file):
    planner, random = Geodesic(load_map(map_file), robot_radius=0.3), np.random.default_rng(0)
    log = csv.writer(sys.stdout, lineterminator="\n")
    log.writerow(["episode", "trial", "step", "x", "y"])
    for row in csv.DictReader(Path(routes_file).read_text().splitlines()):
        start, goal = ([float(row[f"{end}_{axis}"]) for axis in "xy"] for end in ("start", "goal"))
        for trial in 1, 2, 3:
            for step, (x, y) in enumerate(walk(planner.route(start, goal).points, random)):
                log.writerow([row["episode"], trial, step, f"{x:.3f}", f"{y:.3f}"])


if __name__ == "__main__":
    main(*sys.argv[1:])
