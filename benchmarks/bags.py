"""`navmetrics eval` on long bags, beside what reading them otherwise costs.

Every bag is generated afresh (see synthetic_bag.py), read from the page cache, and deleted. Each
side is a whole process, imports included; the best of `--repeats` alternating runs counts.
`eval` takes two cores for such a bag: `--cpu-time` adds them up, and memory is the larger one's.

    speed   against rosbags decoding the same topics and computing nothing
    images  a bag with 20 times its size in camera images, against reading that file once,
            and its peak memory against that of the same run without images
    growth  ten times the duration: time and peak memory

    python benchmarks/bags.py [--case speed] [--storage mcap] [--profile stock] [--minutes 10]

The light profile has about 400,000 messages an hour. At the full hour,
the images case needs about 6 GB in the temporary folder.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import synthetic_bag
from synthetic_bag import PROFILES, Run

DECODE_WITH_ROSBAGS = """
import sys
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

store = get_typestore(Stores.ROS2_JAZZY)
with Reader(sys.argv[1]) as reader:
    names = {}
    for connection in reader.connections:
        names[connection.id] = name = connection.msgtype.replace("/action/", "/msg/")
        if name not in store.types:
            store.register(get_types_from_msg(connection.msgdef.data, name))
    for connection, _, data in reader.messages():
        store.deserialize_cdr(data, names[connection.id])
"""
READ_ONCE = """
import pathlib, sys
buffer = bytearray(2**20)
for path in pathlib.Path(sys.argv[1]).iterdir():
    with path.open("rb", buffering=0) as stream:
        while stream.readinto(buffer):
            pass
"""
# A child's peak memory starts from its parent's, so a small process stands between the two.
MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Bench:
    folder: Path
    storage: str
    repeats: int
    cpu_time: bool

    @contextmanager
    def bag(self, run):
        with tempfile.TemporaryDirectory(dir=self.folder) as parent:
            yield synthetic_bag.write(Path(parent, "bag"), run, storage=self.storage)

    def python(self, *arguments):
        began = time.perf_counter()
        command = [sys.executable, "-c", MEASURE, *map(os.fspath, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=synthetic_bag.ROOT)
        wall_s = time.perf_counter() - began
        if done.returncode:
            sys.exit(done.stderr)
        cpu_s, peak_mb = map(float, done.stdout.split())
        return Cost(cpu_s if self.cpu_time else wall_s, peak_mb)

    def score(self, bag, run):
        out = self.folder / "results"
        cost = self.python("-m", "navmetrics_ros", "eval", bag, "--out", out)
        scored = len((out / "episodes.jsonl").read_text().splitlines())
        if scored != (driven := len(list(run.legs()))):
            sys.exit(f"{scored} episodes were scored, but {driven} were driven.")
        shutil.rmtree(out)
        return cost

    def best(self, *jobs):
        rounds = [[job() for job in jobs] for _ in range(self.repeats)]
        return [min(costs) for costs in zip(*rounds, strict=True)]


def speed(bench, run):
    with bench.bag(run) as bag:
        ours, theirs = bench.best(
            lambda: bench.score(bag, run), lambda: bench.python("-c", DECODE_WITH_ROSBAGS, bag)
        )
    target = "0.33"
    if (bench.storage, run.rates) == ("mcap", PROFILES["light"]):
        target = {3600: "0.2", 36000: "0.083"}.get(run.duration_s, "")
    yield "time / rosbags (s)", ours.seconds, theirs.seconds, target


def images(bench, run):
    with bench.bag(run) as plain:
        size_bytes = sum(file.stat().st_size for file in plain.iterdir())
        image_bytes = synthetic_bag.IMAGE_ROWS * synthetic_bag.IMAGE_COLUMNS * 3
        rates = replace(run.rates, camera_hz=20 * size_bytes / image_bytes / run.duration_s)
        with bench.bag(replace(run, rates=rates)) as laden:
            ours, reading, without = bench.best(
                lambda: bench.score(laden, run),
                lambda: bench.python("-c", READ_ONCE, laden),
                lambda: bench.score(plain, run),
            )
    yield "time / one read (s)", ours.seconds, reading.seconds, ""
    yield "added time / one read (s)", ours.seconds - without.seconds, reading.seconds, "1"
    yield "memory / no images (MB)", ours.peak_mb, without.peak_mb, "1"


def growth(bench, run):
    longer = replace(run, duration_s=10 * run.duration_s)
    with bench.bag(run) as short_bag, bench.bag(longer) as long_bag:
        long, short = bench.best(
            lambda: bench.score(long_bag, longer), lambda: bench.score(short_bag, run)
        )
    yield "time, 10x / 1x (s)", long.seconds, short.seconds, "11"
    yield "memory, 10x / 1x (MB)", long.peak_mb, short.peak_mb, "1.2"


CASES = {"speed": speed, "images": images, "growth": growth}
STORAGES = ["mcap", "sqlite3"]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--case", action="append", choices=CASES)
    parser.add_argument("--storage", action="append", choices=STORAGES)
    parser.add_argument(
        "--profile",
        action="append",
        choices=PROFILES,
        help="default: all for speed, stock for the other cases",
    )
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--cpu-time", action="store_true", help="in place of wall time")
    return parser.parse_args()


def main():
    options = parse_options()
    clock = "CPU" if options.cpu_time else "wall"
    print(f"{options.minutes:g} minutes, seed {options.seed}, {clock} time")
    row = "{:8}{:9}{:7}{:28}{:>9}{:>9}{:>7}{:>8}".format
    print(row("case", "storage", "rates", "measure", "ours", "other", "ratio", "target"))
    with tempfile.TemporaryDirectory() as folder:
        for case in options.case or CASES:
            for storage in options.storage or STORAGES:
                bench = Bench(Path(folder), storage, options.repeats, options.cpu_time)
                for profile in options.profile or (PROFILES if case == "speed" else ["stock"]):
                    run = Run(options.minutes * 60, PROFILES[profile], options.seed)
                    for measure, ours, other, target in CASES[case](bench, run):
                        figures = (f"{value:.2f}" for value in (ours, other, ours / other))
                        print(row(case, storage, profile, measure, *figures, target), flush=True)


if __name__ == "__main__":
    main()
