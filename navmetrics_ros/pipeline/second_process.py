"""Running a generator in a forked process, while this one works on what it yields."""

from __future__ import annotations

import fcntl
import gc
import io
import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn, TypeVar

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.memory import reuse_blocks
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.pipeline.processes import WorkerDiedError
from navmetrics_ros.sources.bags.storage import BATCH_BYTES

_Item = TypeVar("_Item")
_PIPE_BYTES = 2**20
"""How far the generator may get ahead."""
_KEPT_MAPS = 2


def can_fork() -> bool:
    """Whether that is safe, and there is a second core to gain from."""
    is_safe = sys.platform == "linux" and threading.active_count() == 1
    return is_safe and len(os.sched_getaffinity(0)) > 1


class SecondProcess:
    """A generator's items, log lines and error come here in their order."""

    def __init__(self) -> None:
        self._running: set[int] = set()

    def run(self, items: Iterator[_Item]) -> Iterator[_Item]:
        """What `items`, which has not begun, would yield here."""
        ours, theirs = os.pipe()
        with os.fdopen(ours, "rb") as reader:
            with os.fdopen(theirs, "wb") as writer:
                with suppress(OSError):  # The user's pipes may be over their quota.
                    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
                pid = self._fork(items, reader, writer)
            try:
                has_ended = yield from _receive(reader)
            finally:
                code = self._stop(pid)
        if not has_ended:
            raise WorkerDiedError.with_code(code)

    def close(self) -> None:
        """Stop now. A signal handler may call this."""
        for pid in list(self._running):
            self._stop(pid)

    def _fork(self, items: Iterator[object], reader: BinaryIO, writer: BinaryIO) -> int:
        # The child keeps these blocked: they are for its parent, which then stops it.
        signals = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        before = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
        try:
            if not (pid := os.fork()):
                _serve(items, reader, writer)
            self._running.add(pid)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return pid

    def _stop(self, pid: int) -> int:
        self._running.remove(pid)
        os.kill(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _serve(items: Iterator[object], reader: BinaryIO, writer: BinaryIO) -> NoReturn:
    """The child's life. If its parent is gone, the next message ends it."""
    try:
        reader.close()
        gc.freeze()  # The parent's files and folders are not ours to clean up.
        reuse_blocks(3 * BATCH_BYTES)
        sender, logger = _Sender(writer), logging.getLogger("navmetrics_ros")
        logger.handlers, logger.propagate = [sender], False
        try:
            for item in items:
                sender.send(item)
            sender.send(StopIteration())
        except NavmetricsError as error:
            sender.send(error)
        except Exception as error:
            sender.send(RuntimeError(repr(error)))
    finally:
        os._exit(1)


def _receive(reader: BinaryIO) -> Generator[Any, None, bool]:
    """Returns whether the generator came to its end."""
    maps = _Maps()
    while True:
        try:
            message = _Unpickler(reader, maps).load()
        except (EOFError, pickle.UnpicklingError):
            return False
        if isinstance(message, StopIteration):
            return True
        if isinstance(message, Exception):
            raise message
        if isinstance(message, logging.LogRecord):
            logging.getLogger(message.name).handle(message)
        else:
            yield message


class _Maps(dict[str, Grid]):
    """The latest that were sent. Both processes keep the same ones, so each is sent once."""

    def use(self, map_id: str, *fields: Any) -> Grid:
        grid = self[map_id] = Grid(*fields) if fields else self.pop(map_id)
        if len(self) > _KEPT_MAPS:
            del self[next(iter(self))]
        return grid


class _Pickler(pickle.Pickler):
    def __init__(self, stream: BinaryIO, maps: _Maps) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._maps = maps

    def persistent_id(self, obj: Any) -> tuple[Any, ...] | None:
        if type(obj) is not Grid:
            return None
        fields = () if obj.id in self._maps else (obj.cells, obj.resolution, obj.origin)
        self._maps.use(obj.id, *fields)
        return obj.id, *fields


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: BinaryIO, maps: _Maps) -> None:
        super().__init__(stream)
        self._maps = maps

    def persistent_load(self, pid: tuple[Any, ...]) -> Grid:
        return self._maps.use(*pid)


class _Sender(logging.Handler):
    def __init__(self, writer: BinaryIO) -> None:
        super().__init__()
        self._writer, self._maps = writer, _Maps()

    def send(self, message: object) -> None:
        """The whole message or, if it cannot be pickled, nothing."""
        _Pickler(data := io.BytesIO(), self._maps).dump(message)
        self._writer.write(data.getbuffer())
        self._writer.flush()

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args, record.exc_info = record.getMessage(), None, None
        self.send(record)
