"""How this process gets its memory."""

from __future__ import annotations

_SCAN_MATCH_BYTES = 8 * 2**20


def reuse_blocks(size_bytes: int = _SCAN_MATCH_BYTES) -> None:
    """Once glibc has freed a block of this size, up to 32 MiB, it keeps smaller ones for reuse.

    Otherwise it hands each large array back to the kernel, and the next one is all page faults.
    See M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(size_bytes)
