"""The live source: finds the robot's topics and hands over their messages in batches."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from functools import cache

from rclpy.node import Node
from rclpy.qos import QoSProfile

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.decoder import Decoder, Warn
from navmetrics_ros.messages.topics import (
    Source,
    announcements,
    availability,
    roles,
    standard_sources,
    unreadable,
)
from navmetrics_ros.ros.clock import ArrivalClock
from navmetrics_ros.ros.graph import live_robots, needs_publisher, survey
from navmetrics_ros.ros.late_poses import Timing
from navmetrics_ros.ros.message_types import deserialize
from navmetrics_ros.ros.robot_parameters import RobotParameters
from navmetrics_ros.ros.topic_queue import TopicQueue
from navmetrics_ros.scoring.observations import Observation
from navmetrics_ros.scoring.tracking.series import SECOND

_LOG = logging.getLogger(__name__)
_POSES = {"odom", "tf", "ground_truth"}
_KEPT_BORDERS = 32
_DISCOVERY = 2 * SECOND
"""A namespaced robot must be the only one for this long, as DDS shows nodes one by one."""


class Intake:
    """Subscribes to nothing that it does not need, and never to /clock."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        *,
        only_listens: bool = False,
        only_roles: Collection[str] = (),
        warn: Warn = _LOG.warning,
    ) -> None:
        """One that `only_listens` neither asks for Nav2's parameters nor says what it reads."""
        self._node, self._warn = node, warn
        self._roles = only_roles or roles()
        self._parameters = None if only_listens else RobotParameters(node, settings)
        self.settings = settings
        """With the robot's namespace, once that has been found."""
        self.robots: list[str] = []
        """The namespaces to choose from."""
        self._robots_since, self._is_located = 0, bool(settings.namespace)
        self._decoder = Decoder(settings, settings.namespace, deserialize, self._warn)
        self._queues: dict[str, TopicQueue] = {}
        self._events: list[Observation] = []
        self._borders: deque[Timing] = deque(maxlen=_KEPT_BORDERS)
        self._say = cache(lambda level, text: None if only_listens else _LOG.log(level, text))
        """Says each thing once."""
        self._graph_state: object = None
        self.clock = ArrivalClock()
        self.until = self.clock.now()
        """Everything that arrived by then has been drained."""
        self.published: list[Source] = []
        """The sources that have a publisher."""
        self.topics: list[tuple[str, str]] = []
        self.is_urgent = False
        """Whether a message is waiting that should be decoded at once."""
        self._standard = standard_sources(settings, settings.namespace)
        for source in self._standard:
            self._follow(source, [])

    def count(self, role: str) -> int:
        """How many messages have come in this role."""
        queues = self._queues.values()
        return sum(
            queue.count for queue in queues if any(each.role == role for each in queue.sources)
        )

    def counts(self) -> dict[str, int]:
        """How many messages have come on each topic that has had any."""
        return {topic: queue.count for topic, queue in self._queues.items() if queue.count}

    def drain(self) -> float:
        """Empty every queue, and return the load of the fullest: up to 1 is easy."""
        now, load = self.clock.now(), 0.0
        for queue in self._queues.values():
            before = queue.count
            load = max(load, queue.drain(self.clock, after=self.until))
            self.is_urgent |= queue.count > before and (queue.role.is_border or queue.is_map)
        self.until = now
        return load

    def decode(self) -> list[Observation]:
        """The observations in what has been drained since the last call."""
        for queue in self._queues.values():
            if queue.role.is_border:
                self._borders += queue.timings
        for queue in self._queues.values():
            self._decode(queue)
        found, self._events, self.is_urgent = self._events, [], False
        return found

    def discover(self) -> None:
        """Follow the graph. It is looked at closely only when it has changed."""
        node = self._node
        if not self._is_located:
            self._locate()
        topics = node.get_topic_names_and_types()
        watched = [
            name for name, types in topics if name in self._queues or needs_publisher(name, types)
        ]
        graph_state = topics, [node.count_publishers(name) for name in watched]
        if has_changed := graph_state != self._graph_state:
            self._graph_state = graph_state
            self._survey()
        heard = {source.role for source in self.published}
        if self._parameters and "status" in heard:
            if has_changed:
                self._parameters.look_again(self.until)
            has_footprint = "footprint" in heard
            self._parameters.poll(self.settings.namespace, self.until, has_footprint=has_footprint)

    def _survey(self) -> None:
        node = self._node
        found = survey(node, self.settings, subscribed=self._queues, locate=False)
        self.topics = found.topics
        self.published = list(found.published)
        for message in found.problems("read"):
            self._say(logging.WARNING, message)
        taken = {source.topic for source in self.published}
        for source, offered in found.sources.items():
            if offered or source.topic not in taken:
                self._follow(source, offered)
        # A sensor's queue outlasts its publisher, so that it hears the next one from the start.
        needed = {source.topic for source in (*found.sources, *self._standard)}
        for topic in set(self._queues) - needed:
            if node.count_publishers(topic):
                self._drop(topic)

    def _locate(self) -> None:
        """Settle on a robot, for good."""
        robots, now = live_robots(self._node, self.settings), self.clock.now()
        if robots != self.robots:
            self.robots, self._robots_since = robots, now
        if robots == [""]:
            self._is_located = True
        elif len(robots) == 1 and now - self._robots_since >= _DISCOVERY:
            self._is_located = True
            self._move_to(robots[0])

    def _move_to(self, namespace: str) -> None:
        self._say(logging.INFO, f"The robot is {namespace}.")
        self.settings = replace(self.settings, namespace=namespace)
        own = [source for source in self._standard if source.is_own]
        self._standard = own + standard_sources(self.settings, namespace)
        # The log is read anew, for what its publishers have kept of this robot's navigator.
        for topic in set(self._queues) - {source.topic for source in own}:
            self._drop(topic)
        self._decoder = Decoder(self.settings, namespace, deserialize, self._warn)
        self._graph_state = None
        for source in self._standard:
            self._follow(source, [])

    def _follow(self, source: Source, offered: list[QoSProfile]) -> None:
        if source.role not in self._roles:
            return
        queue = self._queues.get(source.topic)
        if queue and queue.channel.type_name != source.type_name:
            if not offered or any(each in self.published for each in queue.sources):
                return
            self._drop(source.topic)
            queue = None
        if queue is None:
            try:
                queue = self._queues[source.topic] = TopicQueue(self._node, source, offered)
            except ImportError:
                if offered and roles()[source.role].is_counted:
                    self._events.append(unreadable(source, self.until + 1))
                return
        elif source not in queue.sources:
            queue.sources.append(source)
        queue.adapt(offered)
        for sentence in announcements([source] if offered else []):
            self._say(logging.INFO, sentence)
        if offered and (event := availability(source, self.until + 1)):
            self._events.append(event)

    def _drop(self, topic: str) -> None:
        queue = self._queues.pop(topic)
        self._decode(queue)
        queue.close()

    def _decode(self, queue: TopicQueue) -> None:
        if raw := queue.take(self._borders if queue.role.name in _POSES else ()):
            for source in queue.sources:
                self._events += self._decoder.decode(source, raw)
