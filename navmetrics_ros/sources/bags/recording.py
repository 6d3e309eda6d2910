"""A recording as batches of raw messages, whatever its storage format."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.messages.decoder import Warn
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.sources.bags.blocks import EMPTY, Block
from navmetrics_ros.sources.bags.channels import ChannelTable
from navmetrics_ros.sources.bags.compression import has_packed_messages, unpack_messages
from navmetrics_ros.sources.bags.finding import bag_path, files_of
from navmetrics_ros.sources.bags.formats import open_storage, read_error
from navmetrics_ros.sources.bags.ordering import in_playing_order
from navmetrics_ros.sources.bags.splits import FileSet
from navmetrics_ros.sources.bags.storage import (
    BATCH_BYTES,
    MAX_MESSAGE_BYTES,
    Piece,
    Storage,
    UnreadableFileError,
    check_size,
)

_FAULTS_SHOWN = 3

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """The selected messages that arrived after the previous batch's `until`, up to this one's."""

    messages: list[RawMessages]
    """At most one entry a channel, and none that is empty."""
    until: int
    progress: float
    """The fraction of the recording that has been read."""


def open_recording(path: str | Path, warn: Warn = _LOG.warning) -> Recording:
    """Open a bag folder, its metadata.yaml, or one storage file alone. Use it in a `with`."""
    path = bag_path(path)
    file_set = files_of(path)
    with ExitStack() as cleanup:
        recording = Recording(path, file_set, _open_all(file_set.files, cleanup), warn)
        recording._cleanup = cleanup.pop_all()
    return recording


def _open_all(files: tuple[Path, ...], cleanup: ExitStack) -> list[Storage]:
    storages, errors = [], []
    for file in files:
        try:
            storages.append(open_storage(file, cleanup))
        except UnreadableFileError as error:
            errors.append(error)
            storages.append(Storage(file, faults=["is empty or unreadable"]))
    if len(errors) == len(files):
        raise errors[0]
    return storages


class Recording:
    """An open bag. Nothing is ever written to it or beside it."""

    def __init__(self, path: Path, file_set: FileSet, storages: list[Storage], warn: Warn) -> None:
        self.path, self.warn = path, warn
        self.name = path.resolve().name if path.name in ("", "..") else path.name
        self._storages = storages
        self._faults = [f"{name} is missing" for name in file_set.missing]
        self._warned = False
        self._shifts: dict[int, int] = {}
        """By a pass's first arrival, what was added to its log times."""
        self._cleanup = ExitStack()
        self._refuse_if_empty()
        self._earliest_ns = min(piece.earliest_ns for each in storages for piece in each.pieces)
        self._table = ChannelTable(path, storages, warn)
        self.channels: dict[Channel, int | None] = self._table.counts
        """Every channel, with its number of messages where that is known."""
        if file_set.inferred:
            warn(
                f"No metadata lists the {len(storages)} files of {path}. They follow each other "
                "in time, so they are read as one recording."
            )

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def damaged(self) -> bool:
        """Whether anything was found missing. Some damage shows only once it has been read."""
        return bool(self._damage())

    def lacks(self, first: int, last: int) -> bool:
        """Whether messages are known to be missing between two arrivals."""
        first_ns = self._log_time(first)
        lost = (stretch for storage in self._storages for stretch in storage.lost_ns)
        return any(start <= first_ns + last - first and first_ns <= end for start, end in lost)

    def offset_s(self, arrival: int) -> float:
        """From the earliest log time on any topic to this arrival's, as rosbag2's player counts.

        It is rounded down to the millisecond, so that the message itself is played.
        """
        return max(self._log_time(arrival) - self._earliest_ns, 0) // 10**6 / 1000

    def batches(
        self, topics: Collection[str], *, batch_bytes: int = BATCH_BYTES
    ) -> Iterator[Batch]:
        """The messages of these topics in playing order, with strictly rising arrivals.

        An arrival is the log time, moved on by 1 ns where it ties with the one before, and
        shifted after a clock reset so that it goes on rising.
        """
        sources: list[tuple[Piece, dict[int, int]]] = []
        for storage in self._storages:
            numbers = self._table.numbers(storage, topics)
            sources += [(piece, numbers) for piece in storage.pieces if numbers]
        ordered = in_playing_order(
            [piece for piece, _ in sources],
            lambda index: self._load(*sources[index]),
            self.warn,
            batch_bytes=batch_bytes,
        )
        self._shifts = {}
        for block, shift_ns, progress in ordered:
            if shift_ns != next(reversed(self._shifts.values()), None):
                self._shifts[int(block.times_ns[0])] = shift_ns
            for plain in self._unpacked(block, batch_bytes):
                yield Batch(self._by_channel(plain), int(plain.times_ns[-1]), progress)
        self._warn_of_damage()

    def _log_time(self, arrival: int) -> int:
        """Of an arrival that has been read."""
        shifts = (
            shift_ns for first, shift_ns in reversed(self._shifts.items()) if first <= arrival
        )
        return arrival - next(shifts, 0)

    def _load(self, piece: Piece, numbers: dict[int, int]) -> Block:
        """A piece's messages, with the file's channel ids replaced by the recording's."""
        try:
            block = piece.load(numbers)
        except OSError as error:
            raise read_error(self.path, error) from error
        if not len(block):
            return EMPTY
        check_size(self.path, "message", int(block.sizes.max()), MAX_MESSAGE_BYTES)
        ids, own = np.array(sorted(numbers.items())).T
        return replace(block, channels=own[np.searchsorted(ids, block.channels)])

    def _unpacked(self, block: Block, batch_bytes: int) -> Iterator[Block]:
        if not has_packed_messages(block):
            yield block
            return
        for plain, lost in unpack_messages(self.path, block, batch_bytes=batch_bytes):
            if lost:
                self._faults.append("some compressed messages are damaged")
            if len(plain):
                yield plain

    def _by_channel(self, block: Block) -> list[RawMessages]:
        channels, messages = list(self._table.counts), []
        for number in np.flatnonzero(np.bincount(block.channels)):
            own = block.take(np.flatnonzero(block.channels == number))
            messages.append(
                RawMessages(channels[number], own.times_ns, own.buffer, own.starts, own.sizes)
            )
        return messages

    def _damage(self) -> list[str]:
        in_files = (f"{s.path.name} {fault}" for s in self._storages for fault in s.faults)
        return list(dict.fromkeys([*in_files, *self._faults]))

    def _warn_of_damage(self) -> None:
        faults = self._damage()
        if faults and not self._warned:
            self._warned = True
            if (more := len(faults) - _FAULTS_SHOWN) > 0:
                faults[_FAULTS_SHOWN:] = [f"and {more} more"]
            self.warn(
                f"The recording {self.path} is damaged: {'; '.join(faults)}. What is intact was "
                "read; an episode that reaches into a missing part is incomplete."
            )

    def _refuse_if_empty(self) -> None:
        if any(storage.pieces for storage in self._storages):
            return
        if self.damaged:
            raise NavmetricsError(
                f"The recording {self.path} holds no intact message: {self._damage()[0]}. "
                "Copy or record it again."
            )
        raise NavmetricsError(
            f"The recording {self.path} is empty: it holds no messages. Record it again while "
            "the robot runs; with --use-sim-time, nothing is recorded until /clock is published."
        )
