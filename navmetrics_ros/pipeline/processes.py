"""Worker processes that Ctrl-C does not reach and that do not outlive their parent.

The parent has no threads and shares no locks with them, so it can stop them at any moment.
"""

from __future__ import annotations

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any

_START = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve()"


class WorkerDiedError(Exception):
    """The process that had this job is gone. Other jobs are not affected."""

    @classmethod
    def with_code(cls, code: int) -> WorkerDiedError:
        """From an exit code, which is negative for a signal."""
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        return cls(f"its worker {how}")


@dataclass(eq=False)
class Job:
    """A call that was handed to a pool."""

    pool: ProcessPool
    call: tuple[Callable[..., Any], tuple[Any, ...]]
    done: bool = False
    value: Any = None

    def result(self) -> Any:
        """Wait for what the call returns."""
        while not self.done:
            self.pool.advance()
        if isinstance(self.value, WorkerDiedError):
            raise self.value
        return self.value


@dataclass(frozen=True)
class _Shared:
    """Becomes the value in a file when it is unpickled."""

    path: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.path,)


@lru_cache(maxsize=2)
def _load(path: str) -> Any:
    with Path(path).open("rb") as stream:
        return pickle.load(stream)


class ProcessPool:
    """Starts workers as they are needed, and another for each that dies."""

    def __init__(self, size: int, scratch: str) -> None:
        """Workers keep temporary files in `scratch`, and remove it if the parent is killed."""
        self._size, self._scratch = size, scratch
        self._queue: deque[Job] = deque()
        self._processes: dict[Connection, subprocess.Popen[bytes]] = {}
        self._busy: dict[Connection, Job] = {}

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Job:
        """Queue a call that raises nothing."""
        self._queue.append(job := Job(self, (function, arguments)))
        self.advance(timeout_s=0)
        return job

    def share(self, value: object) -> object:
        """An argument that stands for a large value, which each worker then reads only once."""
        with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as stream:
            pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)
        return _Shared(stream.name)

    def advance(self, timeout_s: float | None = None) -> None:
        """Take the answers that have come, and give work to whoever is free."""
        for pipe in wait(list(self._busy), timeout_s) if self._busy else ():
            assert isinstance(pipe, Connection)
            job = self._busy.pop(pipe)
            try:
                job.value = pipe.recv()
            except (EOFError, OSError):
                job.value = WorkerDiedError.with_code(self._stop(pipe))
            job.done = True
        while self._queue and len(self._busy) < self._size:
            idle = next((each for each in self._processes if each not in self._busy), None)
            pipe = idle or self._start()
            try:
                pipe.send(self._queue[0].call)
            except OSError:
                if idle:  # It died between jobs, which costs none.
                    self._stop(pipe)
                    continue
            self._busy[pipe] = self._queue.popleft()

    def close(self) -> None:
        """Stop every worker now. A signal handler may call this."""
        for pipe in list(self._processes):
            self._stop(pipe)

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        with theirs:
            self._processes[ours] = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), self._scratch, *sys.path],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        return ours

    def _stop(self, pipe: Connection) -> int:
        with pipe, self._processes.pop(pipe) as process:
            process.kill()
            return process.wait()


def serve() -> None:
    """A worker's life. Its standard input closes when the parent is gone, however that came."""
    pipe, tempfile.tempdir = Connection(int(sys.argv[1])), sys.argv[2]

    def leave() -> None:
        os.read(0, 1)
        shutil.rmtree(sys.argv[2], ignore_errors=True)
        os._exit(0)

    watch = threading.Thread(target=leave, daemon=True)
    watch.start()
    try:
        while True:
            function, arguments = pipe.recv()
            answer = function(*arguments)
            sys.stdout.flush()
            pipe.send(answer)
    except (EOFError, ConnectionError):
        watch.join()
