"""Stopping a command at once on Ctrl-C.

A KeyboardInterrupt can be swallowed by a destructor, turned into another error by an import, or
leave a lock held. A command whose files survive a crash does better not to unwind at all.
"""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SHOW_CURSOR = "\x1b[?25h"


@contextmanager
def stopping_at_once(message: str) -> Iterator[list[Callable[[], object]]]:
    """On a signal, call what has been put in the list, last first, then die of that signal."""
    cleanups: list[Callable[[], object]] = []

    def stop(number: int, frame: object) -> None:
        for each in _SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        for cleanup in reversed(cleanups):
            with suppress(Exception):
                cleanup()
        with suppress(OSError):
            os.write(2, f"{_SHOW_CURSOR * os.isatty(2)}\n{message}\n".encode())
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # What nohup or a shell has us ignore stays ignored.
    heeded = [each for each in _SIGNALS if signal.getsignal(each) not in (signal.SIG_IGN, None)]
    is_main = threading.current_thread() is threading.main_thread()
    before = {each: signal.signal(each, stop) for each in heeded if is_main}
    try:
        yield cleanups
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
