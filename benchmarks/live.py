"""The node beside an ordinary rclpy node, on a generated Nav2 run over loopback DDS.

cpu     odometry 250 Hz, TF 100 Hz, feedback 100 Hz and /clock 1 kHz, in real time. Both nodes
        listen at once; the ordinary one has empty callbacks on those four topics. CPU is that
        of the whole process, DDS threads included, once it has settled. A third process only
        subscribes to what the node reads and never wakes: it shows what DDS itself costs.
        Latency runs from the terminal status to the episode's arrival at a subscriber.
laser   as cpu, with a 10 Hz laser of 720 beams that the node checks each start and end by. The
        ordinary node does not listen to it
odom    the same listeners with odometry alone published, and an ordinary node with no other
        subscription
slam    as cpu, with the map changed and republished every second
day     --hours of driving replayed fast, with the node's memory along the way

python benchmarks/live.py [--case cpu] [--seconds 60] [--map MAP.yaml] [--seed N]

It needs ROS: in bash, `source scripts/environment.sh` first.
"""

import argparse
import heapq
import json
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import rclpy
import synthetic_bag as bag
from laser_bag import SCAN, SCAN_TYPE, RunWithLaser
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from navmetrics_ros.ros.message_types import message_class
from navmetrics_ros.ros.qos import latched
from support.domain import private_domain

CLOCK = "/clock"
TYPES = {**bag.TYPES, CLOCK: "rosgraph_msgs/msg/Clock", SCAN: SCAN_TYPE}
BUSY = (bag.ODOM, bag.TF, bag.FEEDBACK, CLOCK)
SETTLE_S = 8
CASES = ("cpu", "laser", "odom", "slam", "day")

LISTENER = """
import sys, time, rclpy
from navmetrics_ros.ros.message_types import message_class
rclpy.init()
node = rclpy.create_node(sys.argv[1])
for pair in sys.argv[2:]:
    topic, type_name = pair.split("=")
    node.create_subscription(message_class(type_name), topic, lambda message: None, 100)
rclpy.spin(node) if "ordinary" in sys.argv[1] else time.sleep(1e6)
"""


def cpu_s(process):
    """By kind of thread and to the nanosecond, which /proc/PID/stat is not."""
    found = Counter()
    for task in Path(f"/proc/{process.pid}/task").iterdir():
        kind = "DDS" if (task / "comm").read_text().startswith("dds") else "other threads"
        kind = "main thread" if task.name == str(process.pid) else kind
        found[kind] += int((task / "schedstat").read_text().split()[0]) / 1e9
    return found


def start(stack, arguments, **options):
    process = subprocess.Popen([sys.executable, *map(str, arguments)], **options)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def listener(stack, name, topics):
    return start(stack, ["-c", LISTENER, name, *(f"{topic}={TYPES[topic]}" for topic in topics)])


def with_extras(run, *, clock_hz, slam):
    """The run's messages, with /clock ticks and changed maps among them."""
    origin_ns = bag.START_S * 10**9
    first_map = next(data for _, topic, _, data in run.messages() if topic == bag.MAP)
    ticks = (
        (origin_ns + tick * 10**9 // clock_hz, CLOCK, "", bag.CDR + bytes(8))
        for tick in range(int(run.duration_s * clock_hz))
    )
    maps = (
        (origin_ns + second * 10**9, bag.MAP, "", first_map[:-1] + bytes([second % 99]))
        for second in range(1, int(run.duration_s) if slam else 0)
    )
    return heapq.merge(run.messages(), ticks, maps, key=lambda message: message[0])


class Bench:
    """Publishers, the node, and a subscriber that notes when episodes come."""

    def __init__(self, stack, topics):
        self.node = rclpy.create_node("robot")
        stack.callback(self.node.destroy_node)
        self.publishers = {
            topic: self.node.create_publisher(
                message_class(TYPES[topic]),
                topic,
                latched(1) if topic in bag.LATCHED else QoSProfile(depth=1000),
            )
            for topic in topics
        }
        self.sent, self.endings, self.verdicts, self.latencies_s = Counter(), Counter(), [], []
        self.node.create_subscription(String, "/navmetrics/episode", self.on_episode, 100)
        self.done = threading.Event()
        spinner = threading.Thread(target=self.spin)
        spinner.start()
        stack.callback(spinner.join)
        stack.callback(self.done.set)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.log = folder / "log"
        command = ["-m", "navmetrics_ros.node.main", "--ros-args", "-p", f"out:={folder}/out"]
        log = stack.enter_context(self.log.open("w"))
        self.ours = start(stack, [*command, "-p", "use_sim_time:=true"], stdout=log, stderr=log)

    def spin(self):
        while not self.done.is_set():
            rclpy.spin_once(self.node, timeout_sec=0.2)

    def on_episode(self, message):
        episode = json.loads(message.data)
        other = " ".join(["other:", episode["end_reason"], *episode["flags"]])
        success = f"success by {episode['pose_source']}"
        self.endings[success if episode["success"] else other] += 1
        goal_id, now_s = bytes.fromhex(episode["goal_id"]), time.monotonic()
        self.latencies_s += [now_s - sent_s for entry, sent_s in self.verdicts if goal_id in entry]

    def play(self, messages, *, rate):
        """Publish in step with the clock, and yield the run's time at each message."""
        time.sleep(SETTLE_S)
        started_s = time.monotonic()
        for log_ns, topic, _, data in messages:
            now_s = log_ns / 1e9 - bag.START_S
            if (early_s := started_s + now_s / rate - time.monotonic()) > 0.0002:
                time.sleep(early_s)
            elif early_s < -0.05:
                started_s -= early_s
            if topic in self.publishers:
                self.publishers[topic].publish(data)
                self.sent[topic] += 1
                if topic == bag.STATUS and data[-1] == bag.SUCCEEDED:
                    self.verdicts.append((data[-28:], time.monotonic()))  # The last entry.
            yield now_s

    def conclude(self):
        time.sleep(2)
        self.ours.send_signal(signal.SIGINT)
        self.ours.wait()
        log = self.log.read_text()
        line = re.search(r"Messages heard: .*", log)[0]
        heard = {topic: int(count) for count, topic in re.findall(r"(\d+) on ([\w/]+)", line)}
        topics = [topic for topic in BUSY[:3] if topic in self.sent]
        lost = sum(self.sent[topic] - heard.get(topic, 0) for topic in topics)
        print(f"  lost {lost} of {sum(self.sent[topic] for topic in topics)} messages")
        if self.verdicts:
            print(f"  {len(self.verdicts)} goals were reached; episodes: {dict(self.endings)}")
            print(f"  {log.count('has no episode')} goals came and went between two statuses")
            waits_s = self.latencies_s
            print(
                f"  latency: median {statistics.median(waits_s):.2f} s, worst {max(waits_s):.2f} s"
            )


def cpu_case(case, options):
    kind, unused = (RunWithLaser, ()) if case == "laser" else (bag.Run, (SCAN,))
    run = kind(options.seconds + SETTLE_S, bag.PROFILES["busy"], options.seed, options.map)
    topics = [bag.ODOM] if case == "odom" else [t for t in TYPES if t not in (bag.CAMERA, *unused)]
    messages = with_extras(run, clock_hz=1000, slam=case == "slam")
    if case == "laser":
        messages = list(messages)  # Casting is too slow to keep in step.
    with ExitStack() as stack:
        bench = Bench(stack, topics)
        processes = {
            "ordinary": listener(stack, "ordinary", BUSY),
            "ours": bench.ours,
            "DDS alone": listener(stack, "asleep", BUSY[:3]),
        }
        if case == "odom":
            processes["ordinary, one subscription"] = listener(stack, "ordinary_one", topics)
        marks = []
        for now_s in bench.play(messages, rate=1):
            if now_s >= (SETTLE_S, run.duration_s)[len(marks)]:
                marks.append((time.monotonic(), {k: cpu_s(p) for k, p in processes.items()}))
                if len(marks) == 2:
                    break
        (first_s, before), (last_s, after) = marks
        used_s = {name: after[name] - before[name] for name in processes}
        shares = {name: each.total() / (last_s - first_s) for name, each in used_s.items()}
        print(f"{case}:")
        for name, share in shares.items():
            print(f"  {name}: {share:.2%} of a core, {share / shares['ours']:.1f} times ours")
        for kind, seconds in used_s["ours"].most_common():
            print(f"  ours, {kind}: {seconds / (last_s - first_s):.2%}")
        print(f"  peak memory {peak_mb(bench.ours):.0f} MB")
        bench.conclude()


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def day_case(options):
    rates = replace(bag.PROFILES["stock"], odometry_hz=20, tf_hz=30, feedback_hz=10)
    run = bag.Run(options.hours * 3600, rates, options.seed, options.map)
    with ExitStack() as stack:
        bench = Bench(stack, [topic for topic in TYPES if topic not in (bag.CAMERA, CLOCK, SCAN)])
        readings = []
        for now_s in bench.play(run.messages(), rate=options.rate):
            if now_s >= (len(readings) + 1) * run.duration_s / 8 - 60:
                readings.append(psutil.Process(bench.ours.pid).memory_info().rss / 1e6)
        print(f"day: MB at each eighth of {options.hours:g} h:", *(f"{mb:.0f}" for mb in readings))
        print(f"  peak memory {peak_mb(bench.ours):.0f} MB")
        bench.conclude()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--rate", type=float, default=200, help="the replay's speed in `day`")
    parser.add_argument("--map", type=Path, default=bag.Run.map_file)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}, map {options.map.name}")
    with private_domain():
        rclpy.init()
        for case in options.case or CASES:
            day_case(options) if case == "day" else cpu_case(case, options)
        rclpy.shutdown()


if __name__ == "__main__":
    main()
