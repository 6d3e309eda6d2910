"""The runner's node, and its one way of waiting: on one thread, and never without a bound."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from navmetrics_ros.messages.topics import resolve
from navmetrics_ros.ros.context import hidden_node, join_ros
from navmetrics_ros.ros.server_watch import STALL_S

_TICK_S = 0.05
_DISCOVERY_S = 10.0
_LEASE_S = 25.0
"""A Discovery Server tells newcomers of a process for 20 s after it was killed."""


class SignalError(Exception):
    """Ctrl-C or its like, raised only from a wait, so that no step is left half done."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number


class Connection:
    """`patience_s` is how long another process may take to appear or to answer."""

    def __init__(self, node: Node, *, namespace: str, patience_s: float) -> None:
        self.node, self.namespace, self.patience_s = node, namespace, patience_s
        self.side_node = hidden_node("navmetrics_run")
        """For code that spins an executor of its own."""
        self.meeting_s = max(patience_s, _DISCOVERY_S)
        """The same at first contact, which can take DDS itself several seconds."""
        self.pollers: list[Callable[[], None]] = []
        """Called throughout every wait."""
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._signal: int | None = None
        self._spun_s = self._woke_s = time.time()

    @property
    def awake_s(self) -> float:
        """For how long we have been listening, since this process or its computer last stalled."""
        now_s = time.time()
        return now_s - self._woke_s if 0 <= now_s - self._spun_s < STALL_S else 0.0

    def name(self, relative: str) -> str:
        """A topic or service of our robot."""
        return resolve(relative, self.namespace)

    def publishers(self, topic: str) -> set[str]:
        """The identities of a topic's publishers. A process that restarts has a new one."""
        found = self.node.get_publishers_info_by_topic(topic)
        return {bytes(each.endpoint_gid).hex() for each in found}

    def on_signal(self, number: int, _frame: object) -> None:
        """Have the next wait raise."""
        self._signal = self._signal or number

    def wait(
        self,
        condition: Callable[[], object],
        timeout_s: float | None = None,
        *,
        urgent: bool = False,
    ) -> bool:
        """Whether the condition came true in time. No signal cuts an `urgent` wait short."""
        deadline_s = time.monotonic() + (self.patience_s if timeout_s is None else timeout_s)
        while True:
            if self._signal and not urgent:
                raise SignalError(self._signal)
            if condition():
                return True
            if time.monotonic() >= deadline_s:
                return False
            self._executor.spin_once(timeout_sec=_TICK_S)
            awake_s, self._spun_s = self.awake_s, time.time()
            self._woke_s = self._spun_s - awake_s
            for poll in self.pollers:
                poll()

    def meet(self, is_ready: Callable[[], bool], topic: str) -> bool:
        """Whether the one process that publishes the topic became ready in time."""

        def is_met() -> bool:
            return len(self.publishers(topic)) == 1 and is_ready()

        return self.wait(is_met, self.meeting_s) or (
            len(self.publishers(topic)) > 1 and self.wait(is_met, _LEASE_S)
        )

    def pause(self, duration_s: float, *, urgent: bool = False) -> None:
        """Listen for a while."""
        self.wait(lambda: False, duration_s, urgent=urgent)

    def call(
        self, client: Any, request: Any, timeout_s: float | None = None, *, urgent: bool = False
    ) -> Any:
        """A service's response, or None if there was none in time."""
        future = client.call_async(request)
        return future.result() if self.wait(future.done, timeout_s, urgent=urgent) else None

    def close(self) -> None:
        """Leave ROS."""
        self._executor.shutdown()
        self.side_node.destroy_node()
        self.node.destroy_node()
        rclpy.shutdown()


@contextmanager
def open_connection(*, namespace: str, patience_s: float) -> Iterator[Connection]:
    """Join ROS. The context outlives Ctrl-C, because the goal is cancelled after it."""
    join_ros()
    node = Node(f"navmetrics_run_{os.getpid()}", start_parameter_services=False)
    connection = Connection(node, namespace=namespace, patience_s=patience_s)
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup asks to outlive the terminal.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, connection.on_signal) for number in numbers}
    try:
        yield connection
    finally:
        connection.close()
        for number, handler in before.items():
            signal.signal(number, handler)
