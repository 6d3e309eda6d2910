"""Peak memory of `navmetrics eval` on one long episode, with and without what no figure needs.

frames  100 unrelated TF frames at 200 Hz
plans   a plan of 10,000 poses at 20 Hz

python benchmarks/memory.py [--minutes 5] [--seed N]
"""

import argparse
import heapq
import random
import struct
import sys
import tempfile
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np
import synthetic_bag as bag
from bags import Bench

sys.path.append(str(bag.ROOT / "test"))
from support.bag_writer import write_bag

FRAMES, FRAMES_HZ = 100, 200
PLAN_POSES, PLAN_HZ = 10_000, 20


@dataclass(frozen=True)
class Patrol(bag.Run):
    """Up and down one route, as a single goal."""

    def legs(self):
        first = next(super().legs())
        laps = int(self.duration_s * bag.SPEED_M_S / first.marks_m[-1] / 2)
        points = np.vstack([first.points, first.points[-2:0:-1]] * laps + [first.points])
        yield bag.Leg(first.goal_id, points, 0, first.start_s, bumps=False)


def frames(leg):
    data, stamps = bag.CDR + struct.pack("<I", FRAMES), []
    for number in range(FRAMES):
        stamps.append(len(data))
        data = bag._text(bag._text(data + bytes(8), "base_link"), f"joint_{number}")
        data = bag._aligned(data, 8) + struct.pack("<7d", number, 0, 0, 0, 0, 0, 1)
    for second in range(int(leg.end_s)):
        times_s = bag._ticks(second, second + 1, FRAMES_HZ)
        messages = bag._patched(data, dict.fromkeys(stamps, bag._stamps(times_s)))
        yield from bag._logged(bag.TF, times_s, messages)


def plans(leg):
    for time_s in bag._ticks(leg.start_s + 0.1, leg.end_s - 1, PLAN_HZ):
        poses = leg.poses(np.linspace(time_s, leg.end_s, PLAN_POSES))
        yield from bag._logged(bag.PLAN, [time_s], [bag._path(time_s, poses)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    run = Patrol(options.minutes * 60, seed=options.seed)
    (leg,) = run.legs()
    print(f"One episode of {leg.end_s:.0f} s, seed {options.seed}")
    plain_mb = None
    for name, more in {"plain": (), "frames": frames(leg), "plans": plans(leg)}.items():
        with tempfile.TemporaryDirectory() as folder:
            messages = heapq.merge(run.messages(), more, key=itemgetter(0))
            path = write_bag(Path(folder, "bag"), messages, compression="chunk")
            cost = Bench(Path(folder), "mcap", 1, cpu_time=True).score(path, run)
        plain_mb = plain_mb or cost.peak_mb
        ratio = cost.peak_mb / plain_mb
        print(f"{name:8}{cost.seconds:6.1f} s{cost.peak_mb:7.0f} MB  x{ratio:.2f}", flush=True)


if __name__ == "__main__":
    main()
