"""Batches of raw messages in, observations out."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.reader import Context, Deserialize, Reader
from navmetrics_ros.messages.topics import Source, roles, unreadable
from navmetrics_ros.scoring.observations import Observation

Warn = Callable[[str], None]
"""Takes a sentence for the user."""

_LOG = logging.getLogger(__name__)


class Decoder:
    """Decodes one run of one robot. The result does not depend on where batches are cut.

    A bad message is never an error. It is left out and counted in `dropped`, by topic, and the
    first of each topic is warned of.
    """

    def __init__(
        self,
        settings: Settings,
        namespace: str,
        deserialize: Deserialize,
        warn: Warn = _LOG.warning,
    ) -> None:
        self.dropped: Counter[str] = Counter()
        self._given, self._warn = (settings, namespace, deserialize), warn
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
            if roles()[source.role].is_counted and source not in self._proven:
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
        reader = roles()[source.role].reader(source.type_name)
        assert reader, "a source is of a type that its role can read"
        drop = partial(self._drop, source.topic)
        return reader(Context(channel, source.role, *self._given, drop, self._shared))

    def _within_limit(self, source: Source, raw: RawMessages) -> RawMessages:
        limit = roles()[source.role].max_bytes
        if len(raw.buffer) <= limit:
            return raw
        keep = raw.sizes <= limit
        if not keep.all():
            self._drop(source.topic, int((~keep).sum()), f"it is over {limit >> 20} MiB")
        return raw.take(keep)

    def _drop(self, topic: str, count: int, reason: str) -> None:
        if topic not in self.dropped:
            self._warn(
                f"Skipped a message on {topic}: {reason.rstrip('.')}. Later bad messages there "
                "are skipped silently."
            )
        self.dropped[topic] += count
