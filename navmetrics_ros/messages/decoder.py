"""Batches of raw messages in, observations out."""

from __future__ import annotations

import logging
from collections import Counter
from functools import partial

import numpy as np

from navmetrics_ros.messages import (
    actions,
    contacts,
    goals,
    grids,
    navigator_log,
    own,
    plans,
    poses,
    scans,
    signals,
)
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.reader import Context, Deserialize, Reader
from navmetrics_ros.messages.topics import Role, Source
from navmetrics_ros.scoring.observations import Observation, Signal
from navmetrics_ros.settings import Settings

MAX_MAP_BYTES = 128 << 20
MAX_MESSAGE_BYTES = 16 << 20
"""For anything but a map: a plan of 200,000 poses."""

_log = logging.getLogger(__name__)

_READERS: dict[Role, type[Reader]] = {
    "odom": poses.PoseReader,
    "ground_truth": poses.PoseReader,
    "amcl_pose": poses.PoseReader,
    "tf": poses.TransformReader,
    "tf_static": poses.TransformReader,
    "map": grids.GridReader,
    "plan": plans.PlanReader,
    "goal": goals.GoalReader,
    "rosout": navigator_log.LogReader,
    "status": actions.StatusReader,
    "feedback": actions.FeedbackReader,
    "introspection": actions.IntrospectionReader,
    "scan": signals.ScanReader,
    "laser": scans.LaserReader,
    "collision_monitor": signals.MonitorReader,
    "teleop": signals.TeleopReader,
    "estop": signals.EstopReader,
    "initialpose": signals.InitialPoseReader,
    "trial_goal": own.OwnReader,
    "command": own.OwnReader,
    "reference": own.OwnReader,
}
_CONTACT_READERS = contacts.BY_TYPE | contacts.BY_NAME


class Decoder:
    """Decodes one run of one robot. The result does not depend on where batches are cut.

    A bad message is never an error. It is left out and counted in `dropped`, by topic, and the
    first of each topic is logged.
    """

    def __init__(self, settings: Settings, namespace: str, deserialize: Deserialize) -> None:
        self.dropped: Counter[str] = Counter()
        self._settings = settings
        self._namespace = namespace
        self._deserialize = deserialize
        self._proven: set[Source] = set()
        self._readers: dict[tuple[Source, str], Reader] = {}

    def decode(self, source: Source, raw: RawMessages) -> list[Observation]:
        """The observations in a source's next messages. Each stream is in order of arrival."""
        raw = self._within_limit(source, raw)
        if not len(raw):
            return []
        key = (source, raw.channel.encoding)
        if key not in self._readers:
            self._readers[key] = self._make_reader(source, raw.channel)
        with np.errstate(all="ignore"):  # Damaged numbers are found by their values.
            if source.role == "contact" and source not in self._proven:
                return self._read_unproven(source, self._readers[key], raw)
            return list(self._readers[key].read(raw))

    def _read_unproven(self, source: Source, reader: Reader, raw: RawMessages) -> list[Observation]:
        """Until a sensor's first message has been understood, its silence must not mean 0."""
        found: list[Observation] = []
        for row, arrival in enumerate(raw.arrivals.tolist()):
            before = self.dropped[source.topic]
            found += reader.read(raw.take(slice(row, row + 1)))
            failed = self.dropped[source.topic] > before
            if failed != bool(before):
                found.append(Signal(arrival, "unreadable_contact", source.topic, failed, held=True))
            if not failed:
                self._proven.add(source)
                rest = raw.take(slice(row + 1, None))
                return [*found, *(reader.read(rest) if len(rest) else ())]
        return found

    def _make_reader(self, source: Source, channel: Channel) -> Reader:
        role = source.role
        reader = _CONTACT_READERS[source.type_name] if role == "contact" else _READERS[role]
        drop = partial(self._drop, source.topic)
        return reader(
            Context(channel, role, self._settings, self._namespace, self._deserialize, drop)
        )

    def _within_limit(self, source: Source, raw: RawMessages) -> RawMessages:
        limit = MAX_MAP_BYTES if source.role == "map" else MAX_MESSAGE_BYTES
        if len(raw.buffer) <= limit:
            return raw
        keep = raw.sizes <= limit
        if not keep.all():
            self._drop(source.topic, int((~keep).sum()), f"it is over {limit >> 20} MiB")
        return raw.take(keep)

    def _drop(self, topic: str, count: int, reason: str) -> None:
        if topic not in self.dropped:
            _log.warning(
                "Skipped a message on %s: %s. Later bad messages there are skipped silently.",
                topic,
                reason.rstrip("."),
            )
        self.dropped[topic] += count
