"""Finds where the recorder's clock was reset, as when a simulator restarts."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.messages.decoder import Warn
from navmetrics_ros.sources.bags.blocks import Block

RESET_NS = 2 * 10**9
"""Above the one second by which localisers date their transforms ahead."""


class ResetFinder:
    """Takes messages in file order, and numbers them from 0.

    A reset shows when a channel's log time falls over RESET_NS below its previous one in the same
    pass. A file written topic by topic therefore has none. The new pass starts where the file's
    log time last fell that far, since its first messages may be on channels that show nothing.
    """

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self.rows = 0
        self._pass_start = 0
        self._last_fall = 0
        self._previous_ns = 0
        self._highest_ns = 0
        self._last_by_channel: dict[int, tuple[int, int]] = {}

    def feed(self, block: Block) -> list[int]:
        """The numbers of the messages that start a new pass, which may precede this block."""
        if not len(block):
            return []
        times_ns = block.times_ns
        highest_ns = np.maximum(np.maximum.accumulate(times_ns), self._highest_ns)
        resets = self._search(block) if np.any(times_ns < highest_ns - RESET_NS) else []
        last_rows = np.full(int(block.channels.max()) + 1, -1)
        last_rows[block.channels] = np.arange(len(block))
        for channel, row in enumerate(last_rows.tolist()):
            if row >= 0:
                self._last_by_channel[channel] = (self.rows + row, int(times_ns[row]))
        self._previous_ns, self._highest_ns = int(times_ns[-1]), int(highest_ns[-1])
        self.rows += len(block)
        return resets

    def _search(self, block: Block) -> list[int]:
        fell = np.diff(block.times_ns, prepend=self._previous_ns) < -RESET_NS
        rows = self.rows + np.arange(len(block))
        last_falls = np.maximum.accumulate(np.where(fell, rows, self._last_fall))
        self._last_fall = int(last_falls[-1])
        earlier_rows, earlier_ns = self._predecessors(block)
        resets = []
        for at in np.flatnonzero(block.times_ns < earlier_ns - RESET_NS):
            if earlier_rows[at] >= self._pass_start:
                if not self._pass_start:
                    self._warn(
                        f"The log time jumps back from {earlier_ns[at] / 1e9:.1f} s to "
                        f"{block.times_ns[at] / 1e9:.1f} s, as after a simulator reset. What "
                        "follows each such jump is read as a new pass."
                    )
                start = last_falls[at] if last_falls[at] > earlier_rows[at] else rows[at]
                self._pass_start = int(start)
                resets.append(self._pass_start)
        return resets

    def _predecessors(self, block: Block) -> tuple[Ints, Ints]:
        """The number and log time of each message's predecessor on its channel, or -1 and 0."""
        rows, times_ns = np.empty((2, len(block)), np.int64)
        for channel in np.flatnonzero(np.bincount(block.channels)).tolist():
            own = np.flatnonzero(block.channels == channel)
            rows[own[0]], times_ns[own[0]] = self._last_by_channel.get(channel, (-1, 0))
            rows[own[1:]], times_ns[own[1:]] = self.rows + own[:-1], block.times_ns[own[:-1]]
        return rows, times_ns
