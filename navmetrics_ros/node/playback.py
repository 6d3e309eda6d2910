"""The node's other source: a recording, read directly so that no robot can hear its goals."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.node.session import Session
from navmetrics_ros.node.worker import Worker
from navmetrics_ros.scoring.tracking.series import SECOND
from navmetrics_ros.sources.bags.observing import RecordedRun, Step
from navmetrics_ros.sources.bags.storage import BATCH_BYTES

_PACED_BATCH_BYTES = 20_000


def play(
    run: RecordedRun, session: Session, worker: Worker, stop: threading.Event, *, rate: float
) -> None:
    """Feed the whole recording at `rate` times its speed, or with rate 0 as fast as it scores."""
    for _ in session.play(run, _paced(run, stop, rate)):
        worker.wait()
    if not session.episodes and not stop.is_set():
        raise NavmetricsError(run.why_nothing(uses_status=session.evaluator.uses_status))


def _paced(run: RecordedRun, stop: threading.Event, rate: float) -> Iterator[Step]:
    previous: tuple[int, float] | None = None
    for step in run.steps(batch_bytes=_PACED_BATCH_BYTES if rate else BATCH_BYTES):
        if rate and previous:
            stop.wait(previous[1] + (step.until - previous[0]) / SECOND / rate - time.monotonic())
        if stop.is_set():
            break
        previous = step.until, time.monotonic()
        yield step
