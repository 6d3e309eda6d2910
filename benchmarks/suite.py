"""The time to choose 1,000 routes, and whether a seed gives the same file again.

Usage: python benchmarks/suite.py MAP.yaml [--count N] [--seed N]

`navmetrics suite` runs twice as a whole process, imports and preview picture included.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map")
    parser.add_argument("--count", default="1000")
    parser.add_argument("--seed", default="0")
    options = parser.parse_args()
    command = [sys.executable, "-m", "navmetrics_ros", "suite", options.map]
    command += ["--count", options.count, "--seed", options.seed]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("a.yaml", "b.yaml")]
        print("routes  elapsed s  CPU s")
        for file in files:
            started_s, used_s = time.perf_counter(), cpu_s()
            subprocess.run([*command, "--out", file], check=True, stdout=subprocess.DEVNULL)
            elapsed_s = time.perf_counter() - started_s
            print(f"{options.count:>6}  {elapsed_s:9.1f}  {cpu_s() - used_s:5.1f}")
        print("The two files are the same:", files[0].read_bytes() == files[1].read_bytes())


if __name__ == "__main__":
    main()
