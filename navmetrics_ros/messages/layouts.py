"""Sorting a batch into messages that are laid out alike, so that fields can be read as columns.

One message of each kind is walked with a cursor. All others of its size that agree with it on
the bytes that the cursor looked at (byte order, names, lengths) have their fields in the same
places, and that is tested for a whole batch at once.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.reader import Context, Reader
from navmetrics_ros.messages.wire import BadMessageError, Cursor

Layout = TypeVar("Layout")

_KEPT_PER_SIZE = 16
_KEPT_BYTES = 1 << 20
_COMPARED_BYTES = 1 << 18


def gather(buffer: bytes, offsets: Ints, dtype: str, count: int = 1) -> NDArray[Any]:
    """A copy of the `count` numbers at each byte offset, along a new last axis."""
    width = count * int(dtype[2:])
    windows: NDArray[Any] = np.ndarray((len(buffer) - width + 1,), f"V{width}", buffer, 0, (1,))
    return windows[offsets].view(dtype).reshape(*offsets.shape, count)


def _split(indices: Ints, keys: NDArray[Any]) -> list[Ints]:
    """The indices that share each key, still in order."""
    order = keys.argsort(kind="stable")
    keys, indices = keys[order], indices[order]
    cuts = [0, *((keys[1:] != keys[:-1]).nonzero()[0] + 1).tolist(), len(keys)]
    return [indices[cuts[part] : cuts[part + 1]] for part in range(len(cuts) - 1)]


class Pattern(Generic[Layout]):
    """A layout, and the bytes by which its messages are known."""

    def __init__(self, layout: Layout, cursor: Cursor) -> None:
        self.layout = layout
        self.width = max((end for _, end in cursor.looked_at), default=0)
        mask = bytearray(self.width)
        for start, end in cursor.looked_at:
            mask[start:end] = b"\xff" * (end - start)
        self._mask = np.frombuffer(mask, np.uint8)
        self._mask_bits = int.from_bytes(mask, "little")
        self._bits = int.from_bytes(cursor.data[: self.width], "little") & self._mask_bits
        self._key = self._bits.to_bytes(self.width, "little")

    def fits(self, data: bytes) -> bool:
        """Whether a message agrees on those bytes."""
        head = data[: self.width]
        is_whole = len(head) == self.width
        return is_whole and int.from_bytes(head, "little") & self._mask_bits == self._bits

    def divide(self, raw: RawMessages, indices: Ints) -> tuple[Ints, list[Ints]]:
        """The messages that fit, as the first one does, and the others in likely groups."""
        if len(indices) == 1 or not self.width:
            return indices, []
        rows = gather(raw.buffer, raw.starts[indices], "|u1", self.width)
        rows &= self._mask
        count = min(len(rows), 1 + _COMPARED_BYTES // self.width)
        alike = self._key * count
        if all(alike.startswith(rows[at : at + count].data) for at in range(0, len(rows), count)):
            return indices, []
        keys = rows.view(f"S{self.width}")[:, 0]
        same = keys == keys[0]
        return indices[same], _split(indices[~same], keys[~same])


class ColumnReader(Reader, Generic[Layout]):
    """Reads a busy channel with no Python work for each message."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._patterns: dict[int, list[Pattern[Layout]]] = {}
        self._pattern_bytes = 0

    @abstractmethod
    def walk(self, cursor: Cursor) -> Layout:
        """Find one message's layout. Skip whatever changes from message to message."""

    def groups(self, raw: RawMessages) -> Iterator[tuple[Layout, Ints]]:
        """Each layout in the batch with its messages' indices, rising. The damaged are dropped."""
        everything = np.arange(len(raw), dtype=np.int64)
        sizes = raw.sizes.tobytes()
        one_size = sizes == raw.sizes[:1].tobytes() * len(raw)
        waiting = [everything] if one_size else _split(everything, raw.sizes)
        while waiting:
            indices = waiting.pop()
            try:
                pattern = self._pattern(raw.message(indices[0]))
            except BadMessageError as error:
                self.context.drop(1, str(error))
                if len(indices) > 1:
                    waiting.append(indices[1:])
                continue
            alike, others = pattern.divide(raw, indices)
            waiting += others
            yield pattern.layout, alike

    def _pattern(self, data: bytes) -> Pattern[Layout]:
        for pattern in self._patterns.get(len(data), ()):
            if pattern.fits(data):
                return pattern
        cursor = Cursor(data, self.context.channel.encoding)
        pattern = Pattern(self.walk(cursor), cursor)
        self._pattern_bytes += len(data)
        if self._pattern_bytes > _KEPT_BYTES:
            self._patterns, self._pattern_bytes = {}, len(data)
        known = self._patterns.get(len(data), [])
        self._patterns[len(data)] = [pattern, *known[: _KEPT_PER_SIZE - 1]]
        return pattern
