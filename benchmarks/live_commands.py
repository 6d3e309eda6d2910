"""CPU time and peak memory of the commands that need a robot, at a size and at ten times it.

run     --trials of a metre each beside the node, into a folder that holds --episodes already
record  --seconds of live.py's busy load without /clock, among 200 other topics, with a bumper that
        comes late and has to be joined to the bag. It needs `ros2 bag`, which is not counted

python benchmarks/live_commands.py [--case run] [--trials 5] [--episodes 1000] [--seconds 10]

It needs ROS: in bash, `source scripts/environment.sh` first.
"""

import argparse
import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import synthetic_bag as bag
import yaml
from folder import ROOT, apart, cost, show, start, write_folder
from rclpy.qos import QoSProfile
from std_msgs.msg import Bool

from navmetrics_ros.ros.message_types import message_class
from navmetrics_ros.ros.qos import latched
from support.corridor import CORRIDOR_Y, Robot
from support.domain import private_domain
from support.live import Ros, wait_until

OFFICE = ROOT / "sample/office.yaml"


def own_cost(process):
    """Its CPU seconds and its peak memory in MB once it has ended, without its children's."""
    status, peak_mb = Path(f"/proc/{process.pid}/status"), 0.0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        with suppress(TypeError):  # It has just ended.
            peak_mb = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1024
        time.sleep(0.02)
    times = psutil.Process(process.pid).cpu_times()
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return times.user + times.system, peak_mb


def run_case(stack, ros, root, times, options):
    folder, suite = root / "results", root / "suite.yaml"
    cost("eval", ROOT / "sample/office_rough", "--out", root / "seed")
    apart(write_folder, root / "seed", folder, times * options.episodes, True)
    cost("refresh", folder)
    robot = Robot(ros)
    stack.callback(setattr, robot, "closed", True)
    settings = ("-p", f"out:={folder}", "-p", f"map:={OFFICE}")
    node = start("--ros-args", *settings, module="navmetrics_ros.node.main")
    stack.callback(node.wait)
    stack.callback(node.terminate)
    ends = [1, CORRIDOR_Y, 0], [2, CORRIDOR_Y, 0]
    routes = [
        {"id": f"r{index}", "start": [*ends[index % 2]], "goal": [*ends[1 - index % 2]]}
        for index in range(times * options.trials)
    ]
    suite.write_text(yaml.safe_dump({"name": "hall", "map": str(OFFICE), "routes": routes}))
    return own_cost(start("run", suite, "--trials", 1, "--yes"))


def record_case(stack, ros, root, times, options):
    node, out = ros.node, root / "bag"
    for index in range(200):
        node.create_publisher(Bool, f"/other/topic_{index}", 1)
    publishers = {
        topic: node.create_publisher(
            message_class(type_name),
            topic,
            latched(1) if topic in bag.LATCHED else QoSProfile(depth=1000),
        )
        for topic, type_name in bag.TYPES.items()
        if topic != bag.CAMERA
    }
    recorder = start("record", "--out", out)
    stack.callback(recorder.kill)
    wait_until(publishers[bag.ODOM].get_subscription_count)
    late = node.create_publisher(Bool, "/rear/bumper", 10)
    wait_until(late.get_subscription_count)
    late.publish(Bool())
    began_s = time.monotonic() - bag.START_S
    run = bag.Run(times * options.seconds, bag.PROFILES["busy"])
    for log_ns, topic, _, data in run.messages():
        time.sleep(max(0.0, began_s + log_ns / 1e9 - time.monotonic()))
        publishers[topic].publish(data)
    recorder.send_signal(signal.SIGINT)
    return own_cost(recorder)


CASES = {"run": run_case, "record": record_case}


def measure(case, times, options):
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(private_domain())
        return CASES[case](stack, stack.enter_context(closing(Ros())), root, times, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    print("Ten times the size / the size")
    for case in options.case or CASES:
        show(case, *(measure(case, times, options) for times in (10, 1)))


if __name__ == "__main__":
    main()
