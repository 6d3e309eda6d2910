"""What a 10 Hz laser of 720 beams adds to the CPU time of scoring a generated bag.

python benchmarks/laser_bag.py [--minutes 20] [--seed N]
"""

import argparse
import heapq
import math
import random
import struct
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np
import synthetic_bag as bag

import navmetrics_ros

sys.path.append(str(bag.ROOT / "test"))
from support import lasers

SCAN, SCAN_TYPE = "/scan", "sensor_msgs/msg/LaserScan"
ANGLES = np.linspace(-math.pi, math.pi, 720, endpoint=False)
LASER_HZ, LASER_AHEAD_M = 10, 0.1


@dataclass(frozen=True)
class RunWithLaser(bag.Run):
    def messages(self):
        return heapq.merge(super().messages(), self.scans(), key=itemgetter(0))

    def scans(self):
        """Cast afresh near each goal's start and end. In between, the last one is repeated."""
        grid, rng = navmetrics_ros.load_map(self.map_file), np.random.default_rng(self.seed)
        geometry = struct.pack("<7fI", *ANGLES[[0, -1]], math.tau / 720, 0, 0.1, 0.1, 12, 720)
        for leg in self.legs():
            ticks = np.arange(math.ceil(leg.rest_s * LASER_HZ), math.ceil(leg.end_s * LASER_HZ))
            place = None
            for tick, pose in zip(ticks.tolist(), leg.poses(ticks / LASER_HZ), strict=True):
                yaw, time_s = 2 * math.atan2(pose[5], pose[6]), tick / LASER_HZ
                here = (*pose[:2] + LASER_AHEAD_M * np.array([math.cos(yaw), math.sin(yaw)]), yaw)
                if here != place and not leg.start_s + 1.5 < time_s < leg.end_s - 1.5:
                    place, ranges_m = here, lasers.cast(grid, here, ANGLES)
                noisy = (ranges_m + rng.normal(0, 0.02, 720)).astype("<f4").tobytes()
                time_ns = bag.START_S * 10**9 + tick * 10**9 // LASER_HZ
                header = struct.pack("<iII8s", *divmod(time_ns, 10**9), 6, b"laser")
                yield time_ns, SCAN, SCAN_TYPE, bag.CDR + header + geometry + noisy + bytes(4)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    with tempfile.TemporaryDirectory() as folder:
        path = bag.write(Path(folder, "bag"), RunWithLaser(options.minutes * 60, seed=options.seed))
        navmetrics_ros.evaluate(path)  # Imports, and the map's preparation.
        costs_s = {}
        for setting in ("off", "on"):
            started_s = time.process_time()
            episodes = navmetrics_ros.evaluate(path, scan_check=setting)
            costs_s[setting] = time.process_time() - started_s
            sources = dict(Counter(each.pose_source for each in episodes))
            print(f"scan_check {setting}: {costs_s[setting]:.2f} s, episodes {sources}")
    print(f"{1000 * (costs_s['on'] - costs_s['off']) / len(episodes):.0f} ms more an episode")


if __name__ == "__main__":
    main()
