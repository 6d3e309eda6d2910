"""Recording what the node reads: one `ros2 bag record`, and a watch on what it would miss.

A running recorder cannot be given another topic. So a sensor that turns up later under a name that
nobody could guess gets a recorder of its own, and the bags are joined at the end.
"""

from __future__ import annotations

import logging
import os
import shutil
import signal
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from rclpy.node import Node
from std_msgs.msg import String

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.own import REFERENCE_TOPIC
from navmetrics_ros.messages.topics import POSE_ROLES, Source, resolve
from navmetrics_ros.record.command import Selection, is_covered, of_published, select
from navmetrics_ros.record.merge import append_to, merge_into, message_counts
from navmetrics_ros.record.process import RecorderProcess
from navmetrics_ros.ros.context import quiet_node
from navmetrics_ros.ros.graph import survey
from navmetrics_ros.ros.message_types import is_installed
from navmetrics_ros.ros.qos import qos_for
from navmetrics_ros.ros.raw_subscription import RawSubscription

_LOG = logging.getLogger(__name__)
_DISCOVERY_S = 1.0
_TICK_S = 0.5


def record(bag: Path, settings: Settings) -> None:
    """Record into a new folder until a signal comes or the parent process dies."""
    stop = _Stop()
    with quiet_node("navmetrics_record") as node, tempfile.TemporaryDirectory() as scratch:
        recording = _Recording(node, settings, bag, Path(scratch), stop)
        stop.wait(_DISCOVERY_S)
        try:
            while not stop.is_set:
                recording.watch()
                stop.wait(_TICK_S)
        finally:
            recording.close()
    _report(bag, settings, recording.published)


class _Stop:
    """Further signals change nothing: `ros2 launch` may pass on a Ctrl-C that we already had."""

    def __init__(self) -> None:
        self.is_set, self._parent = False, os.getppid()
        self.processes: list[RecorderProcess] = []
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self.set())

    def set(self) -> None:
        """The recorders stop at the same moment as the node, so its open episode ends alike."""
        self.is_set = True
        while self.processes:
            self.processes.pop(0).interrupt()

    def wait(self, seconds: float) -> None:
        if not self.is_set:
            time.sleep(seconds)
        if os.getppid() != self._parent:
            self.set()


class _Recording:
    """The recorders of one bag. The first writes the bag itself."""

    def __init__(self, node: Node, settings: Settings, bag: Path, scratch: Path, stop: _Stop):
        self.published: set[Source] = set()
        self._node, self._settings, self._stop = node, settings, stop
        self._bag, self._scratch = bag, scratch
        self._processes: list[RecorderProcess] = []
        self._late_folder: Path | None = None
        self._answer_topic = resolve(REFERENCE_TOPIC, settings.namespace)
        self._answers = RawSubscription(node, String, self._answer_topic, qos_for("reference", []))

    def watch(self) -> None:
        """Start recording whatever is published and not yet recorded."""
        self._answers.drain()
        for process in list(self._stop.processes):
            process.check()
        found = survey(self._node, self._settings)
        self.published.update(found.published)
        if not self._processes:
            self._start(select(found, self._settings), self._bag)
        for message in found.problems("recorded"):
            _say(logging.WARNING, message)
        missed = {
            source: offered
            for source, offered in found.published.items()
            if is_installed(source.type_name)
            and not any(is_covered(p.selection, source.topic, offered) for p in self._processes)
        }
        if missed:
            name, parent = self._bag.name, self._bag.parent
            self._late_folder = self._late_folder or Path(tempfile.mkdtemp("", f"{name}.", parent))
            self._start(of_published(missed), self._late_folder / f"late_{len(self._processes)}")
            _say(logging.INFO, f"Also recording {', '.join(of_published(missed))}.")
        if self._bag.exists():
            _say(logging.INFO, f"Recording to {self._bag}. Ctrl-C stops it.")

    def close(self) -> None:
        """Close every bag, and join them."""
        self._stop.set()
        for process in self._processes:
            process.wait()
        closed = [each.bag for each in self._processes if (each.bag / "metadata.yaml").exists()]
        if self._bag not in closed:
            return
        answers = self._last_answers()
        try:
            if closed[1:]:
                _say(logging.INFO, "Adding the topics that came late to the bag.")
                merge_into(self._bag, closed[1:])
            if answers and self._answer_topic in message_counts(self._bag):
                append_to(self._bag, self._answer_topic, answers)
        except (OSError, RuntimeError) as error:
            kept = f" See {self._late_folder}." if self._late_folder else ""
            raise NavmetricsError(
                f"{self._bag} is saved, but without the messages that came late: {error}.{kept}"
            ) from error
        for part in closed[1:]:
            shutil.rmtree(part)
        if self._late_folder and any(self._late_folder.iterdir()):
            _LOG.warning("%s was not closed, so it is not in the bag.", self._late_folder)
        elif self._late_folder:
            self._late_folder.rmdir()

    def _start(self, selection: Selection, bag: Path) -> None:
        process = RecorderProcess(selection, bag, self._scratch / str(len(self._processes)))
        self._processes.append(process)
        self._stop.processes.append(process)

    def _last_answers(self) -> list[bytes]:
        """A node that stops with us may still be asking its planner about the last episode."""
        waits = self._settings.shortest_path != "geodesic"
        deadline_s = time.monotonic() + self._settings.planner_timeout * waits
        while self._node.count_publishers(self._answer_topic) and time.monotonic() < deadline_s:
            time.sleep(0.05)
        return self._answers.drain().messages


@cache
def _say(level: int, message: str) -> None:
    """Once only."""
    with suppress(OSError):  # The terminal may have gone, and the bag is still to be saved.
        _LOG.log(level, message)


def _report(bag: Path, settings: Settings, published: set[Source]) -> None:
    if not (bag / "metadata.yaml").exists():
        if bag.exists():
            raise NavmetricsError(
                f"The recorder did not close {bag}. `navmetrics eval` still reads what it wrote."
            )
        raise NavmetricsError("Stopped before the recorder had started, so there is no bag.")
    counts = message_counts(bag)
    _LOG.info("Saved %d messages on %d topics in %s.", sum(counts.values()), len(counts), bag)
    if lost := {each.topic for each in published if is_installed(each.type_name)} - set(counts):
        _LOG.warning(
            "Published, but not recorded: %s. The recorder leaves out a topic that has two types, "
            "and can miss one that is there only for a moment.",
            ", ".join(sorted(lost)),
        )
    if not any(counts.get(each.topic) for each in published if each.role in POSE_ROLES):
        _LOG.warning("It holds no odometry, so it cannot be scored. Run `navmetrics doctor`.")
