"""Puts a recording's messages in playing order, in bounded memory.

A recording is one or more passes, with a reset of the clock between each and the next. Passes
keep their order in the file. Within a pass, messages go by log time, and ties by file order.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from navmetrics_ros.messages.decoder import Warn
from navmetrics_ros.scoring.tracking.series import rising
from navmetrics_ros.sources.bags.blocks import Block
from navmetrics_ros.sources.bags.resets import RESET_NS, ResetFinder
from navmetrics_ros.sources.bags.storage import Piece

_END_OF_PASS = 2**63 - 1
_BYTES_PER_ROW = 64

Load = Callable[[int], Block]


@dataclass(frozen=True)
class _Part:
    """The messages of one piece that belong to one pass."""

    piece: int
    block: Block
    floor_ns: int
    """No later part of this pass holds a message that goes before those logged earlier."""
    progress: float


def in_playing_order(
    pieces: Sequence[Piece], load: Load, warn: Warn, *, batch_bytes: int
) -> Iterator[tuple[Block, int, float]]:
    """Blocks whose times are arrivals, each with its pass's shift and the fraction done.

    `load(i)` gives the wanted messages of `pieces[i]`.
    """
    if not pieces:
        return iter(())
    earliest = np.array([piece.earliest_ns for piece in pieces], np.int64)
    latest = np.maximum.accumulate(np.array([piece.latest_ns for piece in pieces], np.int64))
    if np.all(earliest[1:] >= latest[:-1] - RESET_NS):
        floors = np.minimum.accumulate(earliest[::-1])[::-1]
        # What ties with a later piece goes before it, and need not wait for it.
        floors_ns = [*(each + 1 for each in floors[1:].tolist()), _END_OF_PASS]
        parts = _parts_in_file_order(floors_ns, load, ResetFinder(warn))
    else:
        parts = _parts_by_time(len(pieces), load, ResetFinder(warn))
    return _merged(parts, batch_bytes)


def _parts_in_file_order(floors_ns: list[int], load: Load, finder: ResetFinder) -> Iterator[_Part]:
    """For pieces that follow each other in time, so that no reset shows between two of them."""
    for piece, floor_ns in enumerate(floors_ns):
        block, first_row, start = load(piece), finder.rows, 0
        for row in finder.feed(block):
            before = block.take(slice(start, row - first_row))
            yield _Part(piece, before, _END_OF_PASS, piece / len(floors_ns))
            start = row - first_row
        yield _Part(piece, block.take(slice(start, None)), floor_ns, (piece + 1) / len(floors_ns))


def _parts_by_time(count: int, load: Load, finder: ResetFinder) -> Iterator[_Part]:
    """For any other file: read it once to find the passes, then again in order of time."""
    resets, extents = [], []
    for piece in range(count):
        block, first_row = load(piece), finder.rows
        resets += finder.feed(block)
        if len(block):
            extents.append((piece, int(block.times_ns.min()), first_row, finder.rows))
    bounds = [0, *resets, finder.rows]
    visits = sorted(
        (number, earliest_ns, piece, max(bounds[number] - first, 0), bounds[number + 1] - first)
        for piece, earliest_ns, first, end in extents
        for number in range(bisect_right(resets, first), bisect_right(resets, end - 1) + 1)
    )
    loaded = None
    for done, (number, _, piece, start, stop) in enumerate(visits, 1):
        if piece != loaded:
            loaded, block = piece, load(piece)
        continues = done < len(visits) and visits[done][0] == number
        floor_ns = visits[done][1] if continues else _END_OF_PASS
        yield _Part(piece, block.take(slice(start, stop)), floor_ns, done / len(visits))


def _merged(parts: Iterator[_Part], batch_bytes: int) -> Iterator[tuple[Block, int, float]]:
    clock = _ArrivalClock()
    waiting: dict[int, Block] = {}
    new_bytes = 0
    for part in parts:
        if len(part.block):
            waiting[part.piece] = block = part.block.trimmed()
            new_bytes += len(block.buffer) + _BYTES_PER_ROW * len(block)
        if new_bytes >= batch_bytes or part.floor_ns == _END_OF_PASS:
            new_bytes = 0
            if due := _take_before(waiting, part.floor_ns):
                yield *clock.stamp(_sorted(due)), part.progress
        if part.floor_ns == _END_OF_PASS:
            clock.start_pass()


def _take_before(waiting: dict[int, Block], floor_ns: int) -> list[Block]:
    """Remove the messages logged before `floor_ns`, and return them in file order."""
    due = []
    for piece in sorted(waiting):
        early = waiting[piece].times_ns < floor_ns
        if early.all():
            due.append(waiting.pop(piece))
        elif early.any():
            due.append(waiting[piece].take(early).trimmed())
            waiting[piece] = waiting[piece].take(~early).trimmed()
    return due


def _sorted(blocks: list[Block]) -> Block:
    """Join the blocks by log time. Empties the list, which frees their buffers."""
    block = Block.join(blocks)
    blocks.clear()
    if np.all(block.times_ns[1:] >= block.times_ns[:-1]):
        return block
    return block.take(np.argsort(block.times_ns, kind="stable"))


class _ArrivalClock:
    """Turns sorted log times into strictly rising arrivals."""

    def __init__(self) -> None:
        self._last_ns: int | None = None
        self._shift_ns: int | None = None

    def start_pass(self) -> None:
        self._shift_ns = None

    def stamp(self, block: Block) -> tuple[Block, int]:
        """Each arrival is max(log time + the pass's shift, the previous arrival + 1 ns)."""
        first_ns = int(block.times_ns[0])
        next_ns = first_ns if self._last_ns is None else self._last_ns + 1
        if self._shift_ns is None:
            self._shift_ns = next_ns - first_ns
        arrivals = rising(block.times_ns + self._shift_ns, earliest=next_ns)
        self._last_ns = int(arrivals[-1])
        return replace(block, times_ns=arrivals), self._shift_ns
