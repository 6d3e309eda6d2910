"""Reads ROS 1 bags through rosbags, chunk by chunk so that file order is kept."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.rosbag1 import Reader, ReaderError

from navmetrics_ros.core.arrays import Ints
from navmetrics_ros.sources.bags.blocks import EMPTY, Block
from navmetrics_ros.sources.bags.storage import (
    MAX_CHUNK_BYTES,
    Piece,
    Storage,
    StoredChannel,
    UnreadableFileError,
    check_size,
)

# What rosbags and the decompressors behind it raise on damaged input.
_DAMAGE = (
    ReaderError,
    AssertionError,
    ValueError,
    LookupError,
    RuntimeError,
    struct.error,
    MemoryError,
)


def survey(storage: Storage, source: Path, cleanup: ExitStack) -> None:
    """Fill `storage` from the bag's index. The file stays open until `cleanup` is closed."""
    chunks = defaultdict(list)
    try:
        reader = cleanup.enter_context(Reader(source))
        for each in reader.connections:
            storage.channels[each.id] = StoredChannel(
                each.topic, each.msgtype, "ros1", each.msgdef.data, each.msgcount
            )
            for time_ns, position, offset in reader.indexes.pop(each.id):
                chunks[position].append((offset, each.id, time_ns))
    except _DAMAGE as error:
        raise UnreadableFileError(
            f"The ROS 1 bag {storage.path} is cut off, damaged or encrypted "
            f"({str(error).rstrip('.')}). Mend a copy with `rosbag reindex`."
        ) from error
    for position in sorted(chunks):
        index = np.array(sorted(chunks[position]), np.int64)
        load = partial(_load, storage, reader, position, index)
        storage.pieces.append(Piece(int(index[:, 2].min()), int(index[:, 2].max()), load))


def _load(
    storage: Storage, reader: Any, position: int, index: Ints, wanted: Collection[int]
) -> Block:
    """The reader gives what its index lists. Left whole, that would sort passes into each other."""
    offsets, channels, times_ns = index[np.isin(index[:, 1], list(wanted))].T.tolist()
    check_size(storage.path, "chunk", reader.chunks[position].datasize, MAX_CHUNK_BYTES)
    places = zip(times_ns, offsets, strict=True)
    entries = [SimpleNamespace(time=t, chunk_pos=position, offset=at) for t, at in places]
    reader.indexes = {reader.connections[0].id: entries}
    try:
        messages = [data for _, _, data in reader.messages(reader.connections[:1])]
    except (*_DAMAGE, OSError):
        storage.report_lost(int(index[:, 2].min()), int(index[:, 2].max()))
        return EMPTY
    return Block.pack(channels, times_ns, messages)
