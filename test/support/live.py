"""The test's own side of ROS, which the fixture `ros` hands out, and waiting on it."""

import os
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from functools import partial
from unittest import mock

PATIENCE_S = 30.0


def wait_until(condition, *, timeout_s=PATIENCE_S, describe=lambda: "the condition"):
    """The first true value that `condition()` gives; fails the test if none comes in time."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"Waited {timeout_s:g} s for {describe()}"
        time.sleep(0.02)
    return value


class Ros:
    """An rclpy context whose nodes spin in the background. `node` is the first of them."""

    def __init__(self, *, super_client=True):
        """Under a Discovery Server, only a super client can inspect the graph."""
        import rclpy
        from rclpy.executors import MultiThreadedExecutor

        # This executor polls while a callback waits for the GIL, which by default takes 5 ms.
        self._switch_interval_s = sys.getswitchinterval()
        sys.setswitchinterval(1e-4)
        self.context = rclpy.Context()
        self.context.init(args=[])
        self.executor = MultiThreadedExecutor(4, context=self.context)
        self._nodes, self._errors = [], []
        self._closing, self._chores = threading.Event(), deque()
        # Fast DDS keeps the last server that it was told of until it finds the variable empty.
        server = os.environ.get("ROS_DISCOVERY_SERVER", "")
        with mock.patch.dict(
            os.environ, ROS_DISCOVERY_SERVER=server, ROS_SUPER_CLIENT=str(super_client)
        ):
            self.node = self.create_node("test")
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def create_node(self, name, **options):
        from rclpy.node import Node

        node = Node(name, context=self.context, **options)
        self._nodes.append(node)
        self.executor.add_node(node)
        return node

    def collect(self, message_type, topic, *, latched=False):
        """A list that fills with the topic's messages."""
        from rclpy.qos import DurabilityPolicy, QoSProfile

        messages, qos = [], QoSProfile(depth=5000)
        if latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def between_spins(self, function, *arguments):
        """Call it on the spinning thread. Nothing may be destroyed while a wait set is filled."""
        done = threading.Event()
        self._chores += [partial(function, *arguments), done.set]
        self.executor.wake()
        assert done.wait(PATIENCE_S)

    def close(self):
        """Stop everything, and raise the first error that a callback met."""
        from rclpy.action import ActionClient, ActionServer

        self._closing.set()
        self.executor.wake()
        self._thread.join(PATIENCE_S)
        self.executor._executor.shutdown()  # Its threads, which rclpy does not wait for.
        self.executor.shutdown(timeout_sec=2.0)
        for node in self._nodes:
            # These outlive their node, and would keep it in the domain for a later test to meet.
            for waitable in list(node.waitables):
                if isinstance(waitable, ActionServer | ActionClient):
                    waitable.destroy()
            node.destroy_node()
        self.context.try_shutdown()
        sys.setswitchinterval(self._switch_interval_s)
        if self._errors:
            raise self._errors[0]

    def _spin(self):
        from rclpy.exceptions import InvalidHandle

        while not self._closing.is_set():
            try:
                while self._chores:
                    self._chores.popleft()()
                with suppress(InvalidHandle):  # A test destroyed what was being waited on.
                    self.executor.spin_once(timeout_sec=0.1)
            except Exception as error:
                self._errors.append(error)
