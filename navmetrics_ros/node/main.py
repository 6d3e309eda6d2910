"""The `eval_node` executable."""

from __future__ import annotations

import argparse
import logging
import signal
import sys
import threading
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.node.process import run_in_background


class _RosLog(logging.Handler):
    """Passes the package's log on to the node's."""

    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each line of source, so there is one line for each.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))


def main() -> None:
    """Run the node. Bad input gives one message and exit code 2."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Set from another thread, since the one that is interrupted may hold the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    run_in_background()
    try:
        _run(stop)
    except NavmetricsError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def _run(stop: threading.Event) -> None:
    try:
        import rclpy
    except ImportError as error:
        raise NavmetricsError(
            "eval_node needs ROS 2: source its setup.bash. `navmetrics eval` needs none."
        ) from error
    from rclpy.utilities import remove_ros_args

    from navmetrics_ros.node.node import create_node, run_node
    from navmetrics_ros.node.parameters import split_parameter_files
    from navmetrics_ros.ros.context import join_ros

    argv, files = split_parameter_files(sys.argv)
    try:
        options = _parser().parse_args(remove_ros_args(argv)[1:])
        join_ros(argv)
    except RuntimeError as error:
        raise NavmetricsError(f"The ROS arguments cannot be read: {error}") from error
    if not options.rate >= 0:
        raise NavmetricsError(f"The rate is {options.rate}. Give 0 or more.")
    node = create_node()
    logger = logging.getLogger("navmetrics_ros")
    logger.addHandler(_RosLog(node.get_logger()))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        run_node(node, stop, files=files, bag=options.bag, rate=options.rate)
    finally:
        node.destroy_node()
        rclpy.shutdown()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eval_node",
        description="Score a robot's navigation as it runs. Settings are ROS parameters: "
        "--ros-args -p out:=results, or --ros-args --params-file FILE.",
    )
    parser.add_argument("--bag", help="score this recording instead, then exit")
    parser.add_argument(
        "--rate", type=float, default=0.0, help="its speed; 0 is as fast as possible"
    )
    return parser


if __name__ == "__main__":
    main()
