"""Messages of many channels as columns over one buffer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.core.arrays import Ints, Mask

_SMALL_GAP_BYTES = 128


@dataclass(frozen=True, eq=False)
class Block:
    """Message i is `buffer[starts[i] : starts[i] + sizes[i]]`."""

    channels: Ints
    times_ns: Ints
    starts: Ints
    sizes: Ints
    buffer: bytes

    @classmethod
    def pack(
        cls,
        channels: Sequence[int] | Ints,
        times_ns: Sequence[int] | Ints,
        messages: Sequence[bytes],
    ) -> Block:
        """From separate messages."""
        sizes = np.fromiter(map(len, messages), np.int64, len(messages))
        return cls(
            np.asarray(channels, np.int64),
            np.asarray(times_ns, np.int64),
            np.cumsum(sizes) - sizes,
            sizes,
            b"".join(messages),
        )

    @classmethod
    def join(cls, blocks: Sequence[Block]) -> Block:
        """One block after another."""
        shifts = np.cumsum([0] + [len(block.buffer) for block in blocks[:-1]])
        return cls(
            np.concatenate([block.channels for block in blocks]),
            np.concatenate([block.times_ns for block in blocks]),
            np.concatenate([b.starts + shift for b, shift in zip(blocks, shifts, strict=True)]),
            np.concatenate([block.sizes for block in blocks]),
            b"".join(block.buffer for block in blocks),
        )

    def __len__(self) -> int:
        return len(self.times_ns)

    def take(self, rows: Ints | Mask | slice) -> Block:
        """Some of the messages, over the same buffer."""
        columns = (self.channels, self.times_ns, self.starts, self.sizes)
        channels, times_ns, starts, sizes = (column[rows] for column in columns)
        return Block(channels, times_ns, starts, sizes, self.buffer)

    def trimmed(self) -> Block:
        """The same messages, on a smaller buffer if they fill under half of this one.

        The messages must be in the buffer's order.
        """
        if not len(self):
            return EMPTY
        if 2 * int(self.sizes.sum()) + _SMALL_GAP_BYTES * len(self) >= len(self.buffer):
            return self
        buffer, starts = gather(
            self.starts,
            self.starts + self.sizes,
            lambda start, end: self.buffer[start:end],
            gap_bytes=_SMALL_GAP_BYTES,
        )
        return replace(self, starts=starts, buffer=buffer)


def gather(
    starts: Ints, ends: Ints, read: Callable[[int, int], bytes], *, gap_bytes: int
) -> tuple[bytes, Ints]:
    """Copy rising spans into one buffer, and tell where each starts there.

    Spans up to `gap_bytes` apart are copied in one read, so the cost goes by the number of gaps.
    """
    opens_run = np.append(True, starts[1:] - ends[:-1] > gap_bytes)
    run_starts, run_ends = starts[opens_run], ends[np.append(opens_run[1:], True)]
    shifts = run_ends - np.cumsum(run_ends - run_starts)
    buffer = b"".join(map(read, run_starts.tolist(), run_ends.tolist()))
    return buffer, starts - shifts[np.cumsum(opens_run) - 1]


EMPTY = Block.pack([], [], [])
