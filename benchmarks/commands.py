"""CPU time and peak memory of each command that ends by itself, at a size and at ten times it.

    python benchmarks/commands.py [--episodes 1000] [--minutes 6] [--seed N]

Each is a whole process. The folders are those of folder.py, and the bags those of synthetic_bag.py.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import folder
from folder import ROOT, apart, cost, show, start

OFFICE = ROOT / "sample/office.yaml"


def jobs(root, episodes, minutes, seed):
    one, other, bag = (root / f"{name}{episodes}" for name in ("one", "other", "bag"))
    for each in (one, other):
        apart(folder.write_folder, root / "seed", each, episodes, True)
    making = [ROOT / "benchmarks/synthetic_bag.py", bag, "--minutes", minutes, "--seed", seed]
    subprocess.run([sys.executable, *map(str, making)], check=True, stdout=subprocess.DEVNULL)
    scored, out = root / f"scored{episodes}", root / f"out{episodes}"
    out.mkdir()
    return {
        "eval": (bag, "--out", scored),
        "doctor": (bag,),
        "clip": (scored, "last", "--out", out / "clip.mcap"),
        "refresh": (one,),
        "annotate": (one, 50, "--note", "by tape"),
        "summary": (one,),
        "explain": (one,),
        "compare": (one, other),
        "gate": (one, "--baseline", other),
        "report": (one, other, "--out", out / "report.html"),
        "predict": ("--sim", one, "--real", other),
        "decide": (one, other, "--budget", min(episodes, 10_000)),
        "suite": (OFFICE, "--count", episodes // 10, "--seed", seed, "--out", out / "suite.yaml"),
        "world": (OFFICE, "--out", out / "world.sdf"),
    }


def any_verdict(*arguments):
    """`gate` and `decide` may end undecided, which is no fault."""
    _, status, usage = os.wait4(start(*arguments).pid, 0)
    if (code := os.waitstatus_to_exitcode(status)) and arguments[0] not in ("gate", "decide"):
        sys.exit(f"{arguments[0]} ended with {code}.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--minutes", type=float, default=6)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        cost("eval", ROOT / "sample/office_rough", "--out", root / "seed")
        large, usual = (
            jobs(root, times * options.episodes, times * options.minutes, options.seed)
            for times in (10, 1)
        )
        print(f"Ten times the size / the size, seed {options.seed}")
        for command in usual:
            show(command, *(any_verdict(command, *each[command]) for each in (large, usual)))


if __name__ == "__main__":
    main()
