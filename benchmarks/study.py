"""How long a study takes to become a table and a report, and how that grows.

    python benchmarks/study.py [--episodes 100000] [--seed 0]

The study has 3 planners x 30 routes x 3 trials on each side, with uneven cells and drives on the
sample office map. The large set has 1,000 routes and no paths. It is compared as it is, then with
no route labels and at another radius, so that every episode is clustered and rescored.

Each command is a whole process. The last column is its CPU time over that of a process which only
parses the same episodes.jsonl files, in the same run.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from navmetrics_ros.results import layout
from navmetrics_ros.results.journal import to_json
from support.studies import Robot, simulate, write_office_study

PARSE = "import json, sys; [json.loads(line) for name in sys.argv[1:] for line in open(name)]"
ROUTES = 1000


def timed(*arguments):
    """Wall and CPU seconds of a Python process."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    wall_s, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(folders, commands):
    parse_s = timed("-c", PARSE, *(folder / layout.EPISODES for folder in folders))[1]
    for name, (limit_s, *arguments) in commands.items():
        wall_s, cpu_s = timed("-m", "navmetrics_ros", *arguments)
        print(f"{name:<36}{limit_s:>8}{wall_s:8.2f}{cpu_s:8.2f}{cpu_s / parse_s:9.1f}", flush=True)


def write_large(root, count, seed):
    """Two folders with route labels, and the same two without."""
    rng = np.random.default_rng(seed)
    ends = rng.uniform(0, 50, (ROUTES, 2, 3))
    runs = simulate(rng, (Robot(0.9), Robot(0.7)), routes=ROUTES, trials=count // ROUTES // 2)
    for side, episodes in zip("ab", runs, strict=True):
        labelled, plain = [], []
        for episode in episodes:
            start, goal = ends[int(episode.labels["route"][1:])]
            start = start + rng.uniform(-0.3, 0.3, 3)
            line = replace(episode, start=start.tolist(), goal=goal.tolist()).to_dict()
            labelled.append(to_json(line))
            plain.append(to_json({**line, "labels": {}}))
        for name, lines in ((side, labelled), (f"{side}_plain", plain)):
            (root / name).mkdir()
            (root / name / layout.EPISODES).write_text("\n".join(lines) + "\n")
    return [root / "a", root / "b"], [root / "a_plain", root / "b_plain"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{'':<36}{'limit s':>8}{'wall s':>8}{'CPU s':>8}{'x parse':>9}")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        sim, real = write_office_study(root, seed=options.seed)
        sides = "--sim", *sim, "--real", *real, "--by", "planner", "--out"
        commands = {
            "540 episodes to LaTeX": (3, "compare", *sides, root / "table.tex"),
            "540 episodes to a report": (10, "report", *sides, root / "report.html"),
        }
        measure([*sim, *real], commands)
        print(f"  which takes {(root / 'report.html').stat().st_size / 1e6:.1f} MB, of 10")
        labelled, plain = write_large(root, options.episodes, options.seed)
        commands = {
            f"summary of {options.episodes:,}": (10, "summary", *labelled),
            f"compare of {options.episodes:,}": (10, "compare", *labelled),
            "  clustered and rescored": (10, "compare", *plain, "--success-radius", "0.25"),
        }
        measure(labelled, commands)


if __name__ == "__main__":
    main()
