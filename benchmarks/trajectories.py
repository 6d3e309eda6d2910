"""`navmetrics_ros.score` beside fastdtw alone, and with many goals beside one.

python benchmarks/trajectories.py

Needs fastdtw (pip install fastdtw). Each figure is the median CPU time of calls that take turns.
"""

import statistics
import time
from pathlib import Path

import numpy as np
from fastdtw import fastdtw

from navmetrics_ros import load_scene, score

BUILDING = Path(__file__).resolve().parents[1] / "test/maps/scenes/building.navmesh"
ROUNDS = 60


def medians_ms(calls):
    spent = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            started = time.process_time()
            call()
            spent[name].append(1000 * (time.process_time() - started))
    return {name: statistics.median(each) for name, each in spent.items()}


def along(points, count):
    arcs = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, arcs[-1], count)
    return np.column_stack([np.interp(wanted, arcs, axis) for axis in points.T])


def vlnce_distance(one, other):
    return np.linalg.norm(np.array(other) - np.array(one), ord=2)


def main():
    random, scene = np.random.default_rng(0), load_scene(BUILDING)
    route = scene.route((4, 0.2, 8), (8, 3.2, 6)).points
    reference, times = along(route, 60), np.arange(200) * 0.25
    positions = along(route, 200) + random.normal(scale=0.03, size=(200, 3)) * (1, 0, 1)
    given = {"reference": reference, "times": times, "max_speed": 1}
    goals = reference[-1] + random.uniform(-1.5, 1.5, size=(2700, 3)) * (1, 0, 1)
    found = medians_ms(
        {
            "fastdtw, as VLN-CE calls it": lambda: fastdtw(
                positions, reference, dist=vlnce_distance
            ),
            "fastdtw, its own norm": lambda: fastdtw(positions, reference, dist=2),
            "score": lambda: score(positions, **given),
            "score in a scene": lambda: score(positions, scene=scene, **given),
            "score in a scene, 2,700 goals": lambda: score(positions, goals, scene=scene, **given),
        }
    )
    fastest_ms = min(spent for name, spent in found.items() if name.startswith("fastdtw"))
    print(f"200 steps against 60; fastdtw from {fastdtw.__module__}")
    for name, spent_ms in found.items():
        print(f"{name:32}{spent_ms:7.2f} ms {spent_ms / fastest_ms:6.2f} of fastdtw's")
    ratio = found["score in a scene, 2,700 goals"] / found["score in a scene"]
    print(f"2,700 goals cost {ratio:.1f} times one.")


if __name__ == "__main__":
    main()
