"""The node: wires a source, the evaluator and the outputs together."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import NODE_NAME
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.node import parameters
from navmetrics_ros.node.live import LiveLoop
from navmetrics_ros.node.outputs import Outputs
from navmetrics_ros.node.planner import ReferencePlanner
from navmetrics_ros.node.services import offer_services
from navmetrics_ros.node.session import Session
from navmetrics_ros.node.worker import Worker
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.ros.intake import Intake
from navmetrics_ros.scoring.in_scene import load_named_place
from navmetrics_ros.scoring.observations import Command
from navmetrics_ros.summary import text

_LOG = logging.getLogger(__name__)
_PLANNER_START_S = 30.0


def create_node() -> Node:
    """The node keeps time by odometry. Following /clock would cost more than all its work."""
    return Node(
        NODE_NAME,
        parameter_overrides=[Parameter("use_sim_time", value=False)],
        automatically_declare_parameters_from_overrides=True,
    )


def run_node(
    node: Node, stop: threading.Event, *, files: Sequence[str], bag: str | None, rate: float
) -> None:
    """Score until `stop` is set or the bag ends, then print the summary."""
    settings = parameters.read_settings(node, files, bag)
    grid, folder = load_named_place(settings), ResultsFolder(settings.out, settings)
    outputs = Outputs(node, settings)
    parameters.declare(
        node, settings, lambda new: outputs.command(Command(0, "labels", labels=new))
    )
    worker = Worker(settings, folder, outputs, _planner(node, settings, stop), stop)
    _LOG.info("Results go to %s, which holds %d episodes.", folder.path.absolute(), len(folder))
    try:
        with ExitStack() as stack:
            if bag:
                from navmetrics_ros.node.playback import play
                from navmetrics_ros.sources.bags.observing import RecordedRun
                from navmetrics_ros.sources.bags.recording import open_recording

                run = RecordedRun(stack.enter_context(open_recording(bag)), settings)
                patience_s = _PLANNER_START_S if settings.shortest_path == "nav2" else 0.0
                session = Session(
                    run.settings, grid, worker, outputs, planner_patience_s=patience_s
                )
                stack.enter_context(_spinning(node))
                worker.publish_summary()
                play(run, session, worker, stop, rate=rate)
            else:
                session = Session(settings, grid, worker, outputs)
                loop = LiveLoop(settings, Intake(node, settings), session, worker, outputs)
                at_home = settings.namespace == node.get_namespace().rstrip("/")
                prefix = "~" if at_home else f"{settings.namespace}/{node.get_name()}"
                offer_services(node, prefix, loop, worker, outputs)
                stack.enter_context(_spinning(node))
                worker.publish_summary()
                loop.run(stop)
    finally:
        saved = worker.close()
    outputs.flush()
    text.print_summary(text.plain_console(), folder.summary(), title=str(folder.path))
    if not saved:
        raise NavmetricsError(f"Some episodes could not be written to {folder.path}; see above.")
    if worker.failures:
        raise NavmetricsError(
            f"An internal error struck {count_of(worker.failures, 'episode')}, stored with the "
            "flag scoring_failed; see above."
        )


def _planner(node: Node, settings: Settings, stop: threading.Event) -> ReferencePlanner | None:
    if settings.shortest_path == "geodesic":
        return None
    try:
        return ReferencePlanner(node, settings, stop)
    except ImportError:
        _LOG.warning("nav2_msgs is not installed, so the shortest path is the geodesic.")
        return None


@contextmanager
def _spinning(node: Node) -> Iterator[None]:
    """Serve parameters and services on a thread that sleeps until one is called."""
    executor, done = SingleThreadedExecutor(), threading.Event()
    executor.add_node(node)
    alarm = node.create_guard_condition(done.set)

    def spin() -> None:
        while not done.is_set():
            try:
                executor.spin_once()
            except Exception:  # A failed service call must not take the others with it.
                _LOG.exception("A service call failed.")

    thread = threading.Thread(target=spin, name="services", daemon=True)
    thread.start()
    try:
        yield
    finally:
        alarm.trigger()
        thread.join()
        executor.shutdown()
