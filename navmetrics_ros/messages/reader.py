"""What the readers of all message types share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.wire import BadMessageError, Cursor
from navmetrics_ros.scoring.observations import Observation

Deserialize = Callable[[Channel, bytes], Any]


@dataclass(frozen=True)
class Context:
    """The channel that a reader reads, and what it may need to do so."""

    channel: Channel
    role: str
    settings: Settings
    namespace: str
    deserialize: Deserialize
    drop: Callable[[int, str], None]
    """Takes how many messages were dropped, and why."""
    shared: dict[str, Any]
    """For readers of one run that must know what another has read."""


class Reader(ABC):
    """Reads one channel. Whatever must outlast a batch is kept here."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def read(self, raw: RawMessages) -> Sequence[Observation]:
        """The observations in the next batch, which is not empty."""


class MessageReader(Reader):
    """Reads a quiet channel, message by message."""

    def read(self, raw: RawMessages) -> list[Observation]:
        found: list[Observation] = []
        starts, ends = raw.starts.tolist(), (raw.starts + raw.sizes).tolist()
        for arrival, start, end in zip(raw.arrivals.tolist(), starts, ends, strict=True):
            try:
                found += self.read_one(arrival, raw.buffer[start:end])
            except BadMessageError as error:
                self.context.drop(1, str(error))
        return found

    @abstractmethod
    def read_one(self, arrival: int, data: bytes) -> Iterable[Observation]:
        """The observations in one message. Raises BadMessageError to have it dropped."""

    def cursor(self, data: bytes) -> Cursor:
        """A cursor at the message's first field."""
        return Cursor(data, self.context.channel.encoding)


class ObjectReader(MessageReader):
    """Reads the message objects that rclpy or rosbags make."""

    skips_repeats = False
    """True where a message that equals the one before it says nothing new."""
    _previous: bytes | None = None

    def read_one(self, arrival: int, data: bytes) -> list[Observation]:
        if self.skips_repeats and data == self._previous:
            return []
        try:
            message = self.context.deserialize(self.context.channel, data)
            found = list(self.adapt(arrival, message))
        except Exception as error:  # Each library raises its own kinds, and fields may be missing.
            raise BadMessageError(str(error) or type(error).__name__) from error
        self._previous = data
        return found

    @abstractmethod
    def adapt(self, arrival: int, message: Any) -> Iterable[Observation]:
        """The observations in one message object."""
