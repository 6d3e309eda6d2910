"""Usage: replay_into_node.py BAG COMMAND...

Starts the command in a private ROS domain, replays the bag into it, then presses Ctrl-C.
"""

import signal
import subprocess
import sys
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from navmetrics_ros.core.errors import NavmetricsError

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))

from support.domain import private_domain
from support.replay import replay

RATE = 15.0
EXIT_PATIENCE_S = 60.0


def play(bag):
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    replay(rclpy.create_node("replay"), bag, rate=RATE)


def main(bag, *command):
    # Also in a shell's background job, which would pass on an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with private_domain(), subprocess.Popen(command) as listener:
        try:
            play(bag)
        finally:
            listener.send_signal(signal.SIGINT)
            try:
                listener.wait(EXIT_PATIENCE_S)
            finally:
                listener.kill()
                rclpy.try_shutdown()
    return listener.returncode


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except (NavmetricsError, subprocess.TimeoutExpired) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
