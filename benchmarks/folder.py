"""What a large results folder costs, against a small one or an earlier release.

annotate  one episode, against a folder of 100
eval      one more bag, likewise
node      from its start until it listens to /tf, against an empty folder (needs ROS)
writers   two that add 30 bags each to a tenth of the episodes, against one alone;
          then the same with a folder each, which shows what the machine allows
csv       a row for a tenth of the episodes, keyed by goal_id, against a quarter of those rows
reading   summary, gate (also with a baseline as large) and report, against --release;
          then the first reading of a copy, which has no index, and the second

python benchmarks/folder.py [--episodes 100000] [--case eval]... [--release TREE] [--no-goal-ids]

The folder repeats the sample's rough run with new ids and other numbers, on 1,000 routes, with
events, paths and origins. Every bag is on one simulated clock. Each command is a whole process.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test"))

FILES = ("episodes", "trajectories", "origins", "recordings")
NOISY = ("ne_m", "path_length_m", "dtw_m", "min_clearance_m", "plan_deviation_m")
MOTION = ("mean_speed_mps", "stalled_s", "turning_rad", "turn_reversals_per_m", "jerk_rms")


def start(*arguments, tree=ROOT, module="navmetrics_ros"):
    path = os.pathsep.join([str(tree), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=tree,
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def finish(process):
    """Its CPU seconds and its peak memory in MB."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cost(*arguments, **options):
    return finish(start(*arguments, **options))


def apart(function, *arguments):
    """In another process, as a child's peak memory begins at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def show(name, ours, other, units=("CPU s", "MB")):
    parts = zip(ours, other, units, strict=True)
    cells = (f"{a:8.2f} /{b:8.2f} {unit} = {a / b:5.2f}" for a, b, unit in parts)
    print(f"{name:<10}", *cells, flush=True)


def write_folder(seed, folder, count, goal_ids):
    shutil.copytree(seed, folder, ignore=shutil.ignore_patterns(".*", "*.csv", "*.json"))
    lines = {name: (seed / f"{name}.jsonl").read_text().splitlines() for name in FILES}
    streams = {name: (folder / f"{name}.jsonl").open("w") for name in FILES}
    chance, size = random.Random(folder.name), len(lines["episodes"])

    def write(name, line):
        print(json.dumps(line, separators=(",", ":")), file=streams[name])

    for number in range(count):
        bag, row = divmod(number, size)
        name, source = f"ep{chance.getrandbits(56):014x}", f"bag_{bag}"
        for entry in map(json.loads, () if row else lines["recordings"]):
            write("recordings", entry | {"path": source, "fingerprint": f"{bag:032x}"})
        line = json.loads(lines["episodes"][row])
        line |= {key: line[key] and line[key] * chance.uniform(0.99, 1.01) for key in NOISY}
        line |= {key: line[key] or chance.random() for key in MOTION}
        event = {"time": line["start_time"] + chance.random(), "x": chance.random(), "y": 2.5}
        event |= {"kind": "recovery", "evidence": "The navigator cleared its costmaps."}
        line["events"] = line["events"] or [event] * chance.choice((0, 0, 1, 3))
        line["labels"] = {"planner": chance.choice(("navfn", "smac")), "route": f"r{number % 1000}"}
        line["goal_id"] = f"{chance.getrandbits(128):032x}" if goal_ids else None
        write("episodes", line | {"episode_id": name, "source": source})
        write("origins", {"episode_id": name, "fingerprint": f"{bag:032x}", "namespace": ""})
        paths = lines["trajectories"][row].replace(line["episode_id"], name)
        print(paths, file=streams["trajectories"])
    for stream in streams.values():
        stream.close()


class Folders:
    """Each is written, and opened once, when it is first asked for."""

    def __init__(self, root, options):
        self.root, self.count, self.release = root, options.episodes, options.release
        self._goal_ids = not options.no_goal_ids
        cost("eval", ROOT / "sample/office_rough", "--out", root / "seed")

    def of(self, count, name=""):
        folder = self.root / f"{count}{name}"
        if not folder.exists():
            write_folder(self.root / "seed", folder, count, self._goal_ids)
            cpu_s, memory_mb = cost("refresh", folder)
            print(f"  ({count:,} indexed and exported in {cpu_s:.1f} CPU s, {memory_mb:.0f} MB)")
        return folder


def annotate_case(folders):
    both = folders.of(folders.count), folders.of(100)
    show("annotate", *(cost("annotate", each, 50, "--ne", "12cm") for each in both))


def eval_case(folders):
    both = folders.of(folders.count), folders.of(100)
    show("eval", *(cost("eval", ROOT / "sample/office_clean", "--out", each) for each in both))


def time_to_listen(folder):
    """CPU seconds of the main thread, and elapsed ones."""
    import rclpy

    from support.domain import private_domain

    with private_domain():
        rclpy.init()
        probe, started_s = rclpy.create_node("probe"), time.perf_counter()
        node = start("--ros-args", "-p", f"out:={folder}", module="navmetrics_ros.node.main")
        try:
            while not probe.count_subscribers("/tf"):
                if node.poll() is not None:
                    raise subprocess.CalledProcessError(node.returncode, node.args)
                time.sleep(0.02)
            busy_ns = Path(f"/proc/{node.pid}/schedstat").read_text().split()[0]
            return int(busy_ns) / 1e9, time.perf_counter() - started_s
        finally:
            node.kill()
            node.wait()
            rclpy.shutdown()


def node_case(folders):
    both = folders.of(folders.count), folders.root / "empty"
    # The probe's own discovery of the node takes 3 s in about half of all starts.
    starts = ([apart(time_to_listen, each) for _ in range(5)] for each in both)
    show("node", *(min(each, key=lambda start: start[1]) for each in starts), units=("CPU s", "s"))


def write_bags(root):
    from support.scenario import Scenario

    for number in range(90):
        robot = Scenario(grid=False, t=1.7e9 + 100 * number).navigate(1, 2, 0).navigate(2, 2, 2)
        robot.write(root / str(number // 30) / str(number))


def writers_case(folders):
    folder, bags = folders.of(folders.count // 10, "_shared"), folders.root / "bags"
    apart(write_bags, bags)

    others = [folders.of(folders.count // 10, name) for name in ("_a", "_b")]

    def slowest(*jobs):
        started_s = time.perf_counter()
        writers = [start("eval", bags / name, "--out", out) for name, out in jobs]
        return max(finish(each)[0] for each in writers), time.perf_counter() - started_s

    alone, together = slowest(("0", folder)), slowest(("1", folder), ("2", folder))
    show("writers", together, alone, units=("CPU s", "s"))
    show("  unshared", slowest(*zip("12", others, strict=True)), alone, units=("CPU s", "s"))


def csv_case(folders):
    folder, table, costs = folders.of(folders.count), folders.root / "tape.csv", []
    with (folder / "episodes.jsonl").open() as stream:
        lines = (json.loads(next(stream)) for _ in range(folders.count // 10))
        rows = [f"{line['goal_id'] or line['episode_id']},0.1\n" for line in lines]
    for some in (rows, rows[::4]):
        table.write_text("goal_id,ne_m\n" + "".join(some))
        costs.append(cost("annotate", folder, "--csv", table))
    show("csv", *costs)


def reading_case(folders):
    if not folders.release:
        print("reading needs --release.")
        return
    indexed = [folders.of(folders.count, name) for name in ("", "_before")]
    options = {"ignore": shutil.ignore_patterns(".*"), "copy_function": os.symlink}
    plain = [shutil.copytree(each, f"{each}_plain", **options) for each in indexed]

    def commands(folder, before):
        return (
            ("summary", folder),
            ("gate", folder, "--min-sr", 0.5),
            ("gate", folder, "--baseline", before),
            ("report", folder, "--out", folders.root / "report.html"),
        )

    names = "summary", "gate", "baseline", "report"
    for name, command, without in zip(names, commands(*indexed), commands(*plain), strict=True):
        release = cost(*command, tree=folders.release)
        show(name, cost(*command), release)
        for each in plain:
            Path(each, ".index.sqlite").unlink(missing_ok=True)
        show("  no index", cost(*without), release)
        show("  again", cost(*without), release)


CASES = {
    "reading": reading_case,
    "annotate": annotate_case,
    "eval": eval_case,
    "node": node_case,
    "writers": writers_case,
    "csv": csv_case,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--release", type=lambda text: Path(text).resolve())
    parser.add_argument("--no-goal-ids", action="store_true", help="as `ros2 bag record -a` gives")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        folders = Folders(Path(root), options)
        for name in options.case or CASES:
            CASES[name](folders)


if __name__ == "__main__":
    main()
