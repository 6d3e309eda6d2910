"""What the readers of all storage formats have in common."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.sources.bags.blocks import Block

MAX_MESSAGE_BYTES = 256 * 2**20
MAX_CHUNK_BYTES = 512 * 2**20
BATCH_BYTES = 8 * 2**20
PIECE_BYTES = 2 * 2**20
"""How much to read at once, where the format leaves the choice."""


class UnreadableFileError(NavmetricsError):
    """Nothing can be read from a file. The other splits of its recording may still be."""


@dataclass(frozen=True)
class StoredChannel:
    """A channel as the file describes it."""

    topic: str
    type_name: str
    serialization: str
    definition: str
    count: int | None


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of a file that can be read by itself."""

    earliest_ns: int
    latest_ns: int
    load: Callable[[Collection[int]], Block]
    """Gives the messages of the channels with these ids, in file order."""


@dataclass
class Storage:
    """One storage file."""

    path: Path
    """As the user knows it, though a temporary copy may be what is read."""
    channels: dict[int, StoredChannel] = field(default_factory=dict)
    pieces: list[Piece] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """The damage found so far, each as a phrase that follows the file's name."""

    lost_ns: list[tuple[int, int]] = field(default_factory=list)
    """The stretches of log time that are known to be missing."""

    def report_cut(self) -> None:
        """Note that the end of the file is missing."""
        self.report("is cut off before its end")

    def report_hole(self, where: str) -> None:
        """Note that messages are missing from the middle of the file."""
        self.report(f"has a damaged part {where}, so messages are missing there")

    def report_lost(self, earliest_ns: int, latest_ns: int) -> None:
        """Note that messages between two log times are missing."""
        self.lost_ns.append((earliest_ns, latest_ns))
        self.report_hole(f"from log time {earliest_ns / 1e9:.1f} s to {latest_ns / 1e9:.1f} s")

    def report(self, fault: str) -> None:
        """Note damage, once however often it is met."""
        if fault not in self.faults:
            self.faults.append(fault)


def check_size(path: Path, what: str, size_bytes: int, limit_bytes: int) -> None:
    """Refuse a message or a chunk that is over its limit."""
    if size_bytes > limit_bytes:
        raise NavmetricsError(
            f"{path} holds a {what} of {size_bytes / 2**20:,.0f} MiB, over the limit of "
            f"{limit_bytes // 2**20} MiB. Rewrite the bag without it, with `ros2 bag convert`."
        )
