"""Many bags, many episodes, and start-up.

jobs     200 generated bags, each of --minutes, with --jobs 1 and --jobs 2, best of two runs each
dask     the same on a local Dask cluster of two workers, one of which is killed midway
folder   the cost of storing an episode in an empty folder, and in one of 10,000
help     `navmetrics --help`, beside an empty Python

python benchmarks/fleet.py [--case jobs] [--bags 200] [--minutes 3]
"""

import argparse
import math
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import replace
from pathlib import Path

import synthetic_bag
from synthetic_bag import Run

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.pipeline.evaluate import score_recording
from navmetrics_ros.results.folder import ResultsFolder

NAVMETRICS = [sys.executable, "-m", "navmetrics_ros"]


def seconds_for(command):
    started_s = time.perf_counter()
    subprocess.run([*map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - started_s


def record_of(folder):
    return (folder / "episodes.jsonl").read_bytes()


def jobs_case(root):
    best_s = {}
    for jobs in (2, 1, 2, 1):
        shutil.rmtree(root / str(jobs), ignore_errors=True)
        command = [*NAVMETRICS, "eval", root / "bags", "--out", root / str(jobs), "--jobs", jobs]
        best_s[jobs] = min(seconds_for(command), best_s.get(jobs, math.inf))
    one, two = best_s[1], best_s[2]
    episodes = len(record_of(root / "1").splitlines())
    print(f"jobs: {episodes} episodes, {one:.1f} s on 1, {two:.1f} s on 2: {one / two:.2f} times")
    print("  identical:", record_of(root / "1") == record_of(root / "2"))
    again = seconds_for([*NAVMETRICS, "eval", root / "bags", "--out", root / "1"])
    print(f"  a second run takes {again:.1f} s")


def dask_case(root):
    from distributed import Client, LocalCluster

    if not (root / "1").exists():
        seconds_for([*NAVMETRICS, "eval", root / "bags", "--out", root / "1"])
    half = len(record_of(root / "1")) / 2
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        worker += ["--nthreads", "1", "--no-dashboard", "--host", "127.0.0.1"]
        workers = [subprocess.Popen(worker, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2)
            command = [*NAVMETRICS, "eval", root / "bags", "--out", root / "dask"]
            run = subprocess.Popen([*command, "--scheduler", address], stdout=subprocess.DEVNULL)
            record = root / "dask/episodes.jsonl"
            while run.poll() is None and not (record.exists() and record.stat().st_size > half):
                time.sleep(0.05)
            midway = run.poll() is None
            os.kill(workers[0].pid, signal.SIGKILL)
            code = run.wait()
        finally:
            for each in workers:
                each.kill()
    same = record_of(root / "dask") == record_of(root / "1")
    print(f"dask: exit code {code}, a worker killed midway: {midway}, identical: {same}")


def folder_case(root):
    (first, *_) = next(score_recording(next((root / "bags").iterdir()), Settings()))
    folder, costs = ResultsFolder(root / "long"), []
    for number in range(10_000):
        own = {"goal_id": uuid.uuid4().hex, "start_time": first.episode.start_time + 60 * number}
        scored = replace(first, episode=first.episode.changed(episode_id=f"ep{number}", **own))
        started_s = time.process_time()
        folder.add([scored], Settings())
        folder.summary()
        costs.append(time.process_time() - started_s)
    early, late = statistics.median(costs[:200]), statistics.median(costs[-200:])
    print(f"folder: the first episodes {1e3 * early:.2f} ms, the 10,000th {1e3 * late:.2f} ms")


def help_case(_):
    ours, bare = (
        statistics.median(seconds_for(command) for _ in range(15))
        for command in ([*NAVMETRICS, "--help"], [sys.executable, "-c", ""])
    )
    print(f"help: {ours:.3f} s; an empty Python takes {bare:.3f} s")


def main():
    cases = {"help": help_case, "jobs": jobs_case, "dask": dask_case, "folder": folder_case}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--case", choices=cases, action="append")
    parser.add_argument("--bags", type=int, default=200)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(options.bags):
            run = Run(options.minutes * 60, seed=options.seed + number)
            storage = ("mcap", "sqlite3")[number % 2]
            synthetic_bag.write(Path(folder, "bags", f"run_{number}"), run, storage=storage)
        os.sync()  # Or the first run would wait for these bags to reach the disk.
        for name in options.case or cases:
            cases[name](Path(folder))


if __name__ == "__main__":
    main()
