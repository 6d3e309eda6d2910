"""The live source: finds the robot's topics and hands over their messages in batches."""

from __future__ import annotations

import logging
from collections import deque

from rclpy.node import Node
from rclpy.qos import QoSProfile

from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.topics import Source, availability, standard_sources, wrong_types
from navmetrics_ros.ros.clock import ArrivalClock
from navmetrics_ros.ros.graph import survey
from navmetrics_ros.ros.message_types import deserialize
from navmetrics_ros.ros.overtaking import Passage
from navmetrics_ros.ros.tap import Tap
from navmetrics_ros.scoring.observations import Observation
from navmetrics_ros.settings import Settings

_LOG = logging.getLogger(__name__)
_BORDERS = {"status", "goal", "trial_goal", "command"}
"""These may start or end an episode."""
_URGENT = {*_BORDERS, "map"}
"""A map is too large to keep waiting."""
_POSES = {"odom", "tf", "ground_truth"}
_KEPT_BORDERS = 32
_FALLBACKS = ("/tf", "/tf_static")
_ANNOUNCED = {
    "contact": "Collisions are taken from",
    "teleop": "Takeovers are taken from",
    "ground_truth": "Ground truth is taken from",
}


class Intake:
    """Subscribes to nothing that it does not need, and never to /clock."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self._decoder = Decoder(settings, settings.namespace, deserialize)
        self._taps: dict[str, Tap] = {}
        self._events: list[Observation] = []
        self._borders: deque[Passage] = deque(maxlen=_KEPT_BORDERS)
        self._said: set[str] = set()
        self._signature: object = None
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
        taps = self._taps.values()
        return sum(tap.count for tap in taps if any(each.role == role for each in tap.sources))

    def counts(self) -> dict[str, int]:
        """How many messages have come on each topic that has had any."""
        return {topic: tap.count for topic, tap in self._taps.items() if tap.count}

    def drain(self) -> float:
        """Empty every queue, and return the load of the fullest: up to 1 is easy."""
        now, load = self.clock.now(), 0.0
        for tap in self._taps.values():
            before = tap.count
            load = max(load, tap.drain(self.clock, after=self.until))
            self.is_urgent |= tap.count > before and tap.sources[0].role in _URGENT
        self.until = now
        return load

    def decode(self) -> list[Observation]:
        """The observations in what has been drained since the last call."""
        for tap in self._taps.values():
            if tap.sources[0].role in _BORDERS:
                self._borders += tap.passages
        for tap in self._taps.values():
            self._decode(tap)
        found, self._events, self.is_urgent = self._events, [], False
        return found

    def discover(self) -> None:
        """Follow the graph. It is looked at closely only when it has changed."""
        node = self._node
        signature = node.get_topic_names_and_types(), [node.count_publishers(t) for t in self._taps]
        if signature == self._signature:
            return
        self._signature = signature
        found = survey(node, self._settings, subscribed=self._taps)
        self.topics = found.topics
        self.published = [source for source, offered in found.sources.items() if offered]
        for message in wrong_types(found.topics, self._settings, self._settings.namespace):
            self._say(logging.WARNING, message)
        taken = {source.topic for source in self.published}
        for source, offered in found.sources.items():
            if offered or source.topic not in taken:
                self._follow(source, offered)
        needed = {source.topic for source in (*found.sources, *self._standard)}
        for topic in _FALLBACKS:
            if topic in self._taps and topic not in needed:
                self._drop(topic)

    def _follow(self, source: Source, offered: list[QoSProfile]) -> None:
        tap = self._taps.get(source.topic)
        if tap and tap.channel.type_name != source.type_name:
            if not offered or any(each in self.published for each in tap.sources):
                return
            self._drop(source.topic)
            tap = None
        if tap is None:
            try:
                tap = self._taps[source.topic] = Tap(self._node, source, offered)
            except ImportError:
                if offered:
                    package = source.type_name.split("/")[0]
                    self._say(logging.WARNING, f"{source.topic} is not read: install {package}.")
                return
        elif source not in tap.sources:
            tap.sources.append(source)
        tap.adapt(offered)
        if offered and source.role in _ANNOUNCED:
            self._say(logging.INFO, f"{_ANNOUNCED[source.role]} {source.topic}.")
        if offered and (event := availability(source, self.until + 1)):
            self._events.append(event)

    def _drop(self, topic: str) -> None:
        tap = self._taps.pop(topic)
        self._decode(tap)
        tap.close()

    def _decode(self, tap: Tap) -> None:
        if raw := tap.take(self._borders if tap.sources[0].role in _POSES else ()):
            for source in tap.sources:
                self._events += self._decoder.decode(source, raw)

    def _say(self, level: int, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _LOG.log(level, "%s", message)
