"""Decompression of chunks, whole files and single messages, within the size limits."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.libraries import library
from navmetrics_ros.sources.bags.blocks import Block
from navmetrics_ros.sources.bags.storage import MAX_MESSAGE_BYTES, check_size

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_FEED_BYTES = 4096
"""zstd expands at most 32,768-fold, so this much input gives at most 128 MiB."""


def unpack_chunk(path: Path, data: bytes, compression: str, size_bytes: int) -> bytes:
    """Up to `size_bytes` of a chunk: less if it is cut off, and nothing if it is garbled."""
    if compression == "zstd":
        zstandard = library("zstandard")
        with contextlib.suppress(zstandard.ZstdError):
            reader = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
            return bytes(reader.read(size_bytes))
    elif compression == "lz4":
        decompressor = library("lz4.frame").LZ4FrameDecompressor()
        with contextlib.suppress(RuntimeError):
            return bytes(decompressor.decompress(data, size_bytes))
    else:
        raise NavmetricsError(
            f"{path} is compressed with {compression!r}; only zstd and lz4 can be read. "
            "Rewrite it with `mcap compress`."
        )
    return b""


def unpack_file(source: Path, target: Path) -> bool:
    """Decompress as much of a zstd file as can be, and tell whether that was all of it."""
    zstandard = library("zstandard")
    frame = zstandard.ZstdDecompressor().decompressobj()
    with source.open("rb") as packed, target.open("wb") as plain:
        while data := frame.unused_data or packed.read(_FEED_BYTES):
            if frame.eof:
                frame = zstandard.ZstdDecompressor().decompressobj()
            try:
                plain.write(frame.decompress(data))
            except zstandard.ZstdError:
                return False
    return bool(frame.eof)


def has_packed_messages(block: Block) -> bool:
    """Whether any message is a zstd frame. CDR never looks like one: it starts with 0."""
    first_bytes = np.frombuffer(block.buffer, np.uint8)[block.starts[block.sizes > 0]]
    suspects = block.starts[block.sizes > 0][first_bytes == ZSTD_MAGIC[0]]
    return any(block.buffer.startswith(ZSTD_MAGIC, start) for start in suspects)


def unpack_messages(path: Path, block: Block, *, batch_bytes: int) -> Iterator[tuple[Block, int]]:
    """The block decompressed, in parts of about `batch_bytes`, each with its count of losses."""
    zstandard = library("zstandard")
    decompressor = zstandard.ZstdDecompressor()
    rows: list[int] = []
    messages: list[bytes] = []
    size_bytes = lost = 0
    spans = zip(block.starts.tolist(), (block.starts + block.sizes).tolist(), strict=True)
    for row, (start, end) in enumerate(spans):
        try:
            messages.append(_unpack_message(path, block.buffer[start:end], zstandard, decompressor))
            rows.append(row)
            size_bytes += len(messages[-1])
        except zstandard.ZstdError:
            lost += 1
        if size_bytes >= batch_bytes or row == len(block) - 1:
            yield Block.pack(block.channels[rows], block.times_ns[rows], messages), lost
            rows, messages, size_bytes, lost = [], [], 0, 0


def _unpack_message(path: Path, data: bytes, zstandard: Any, decompressor: Any) -> bytes:
    if not data.startswith(ZSTD_MAGIC):
        return data
    check_size(path, "message", zstandard.frame_content_size(data), MAX_MESSAGE_BYTES)
    return bytes(decompressor.decompress(data, max_output_size=MAX_MESSAGE_BYTES))
