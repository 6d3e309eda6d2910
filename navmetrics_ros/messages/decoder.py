"""Batches of raw messages in, observations out."""

from __future__ import annotations

import logging
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages import (
    actions,
    contacts,
    footprints,
    goals,
    grids,
    keepout,
    move_base,
    navigator_log,
    own,
    plans,
    poses,
    scans,
    signals,
    tree_log,
)
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.reader import Context, Deserialize, Reader
from navmetrics_ros.messages.topics import COUNTED_ROLES, Role, Source, unreadable
from navmetrics_ros.scoring.observations import Observation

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
    "robot": own.OwnReader,
    "goal_update": goals.GoalReader,
    "footprint": footprints.FootprintReader,
    "mask": keepout.MaskReader,
    "filter_info": keepout.FilterInfoReader,
    "tree": tree_log.TreeLogReader,
}
_ROS1_READERS: dict[str, type[Reader]] = {
    move_base.STATUS: move_base.StatusReader,
    move_base.GOAL: move_base.GoalReader,
}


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
        self._shared: dict[str, Any] = {}
        self._failing: set[Source] = set()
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
            if source.role in COUNTED_ROLES and source not in self._proven:
                return self._read_unproven(source, self._readers[key], raw)
            return list(self._readers[key].read(raw))

    def _read_unproven(self, source: Source, reader: Reader, raw: RawMessages) -> list[Observation]:
        """Until a sensor's first message has been understood, its silence must not mean 0."""
        found: list[Observation] = []
        for row, arrival in enumerate(raw.arrivals.tolist()):
            before = self.dropped[source.topic]
            found += reader.read(raw.take(slice(row, row + 1)))
            failed = self.dropped[source.topic] > before
            if failed != (source in self._failing):
                self._failing ^= {source}
                found.append(unreadable(source, arrival, on=failed))
            if not failed:
                self._proven.add(source)
                rest = raw.take(slice(row + 1, None))
                return [*found, *(reader.read(rest) if len(rest) else ())]
        return found

    def _make_reader(self, source: Source, channel: Channel) -> Reader:
        if source.role == "contact":
            reader = contacts.reader_for(source.type_name)
        else:
            reader = _ROS1_READERS.get(source.type_name) or _READERS[source.role]
        drop = partial(self._drop, source.topic)
        given = self._settings, self._namespace, self._deserialize
        return reader(Context(channel, source.role, *given, drop, self._shared))

    def _within_limit(self, source: Source, raw: RawMessages) -> RawMessages:
        limit = MAX_MAP_BYTES if source.role in ("map", "mask") else MAX_MESSAGE_BYTES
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
