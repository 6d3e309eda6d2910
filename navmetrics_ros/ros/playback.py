"""The node's other source: a recording, read directly so that no robot can hear its goals."""

from __future__ import annotations

import threading
import time

from navmetrics_ros.bags.observing import RecordedRun
from navmetrics_ros.bags.recording import BATCH_BYTES
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.ros.scribe import Scribe
from navmetrics_ros.ros.session import Session
from navmetrics_ros.scoring.series import SECOND

_PACED_BATCH_BYTES = 20_000


def play(
    run: RecordedRun, session: Session, scribe: Scribe, stop: threading.Event, *, rate: float
) -> None:
    """Feed the whole recording at `rate` times its speed, or with rate 0 as fast as it scores."""
    previous: tuple[int, float] | None = None
    for step in run.steps(batch_bytes=_PACED_BATCH_BYTES if rate else BATCH_BYTES):
        if rate and previous:
            stop.wait(previous[1] + (step.until - previous[0]) / SECOND / rate - time.monotonic())
        if stop.is_set():
            break
        previous = step.until, time.monotonic()
        session.feed(step.observations, step.until)
        scribe.wait()
    session.finish()
    if not session.episodes and not stop.is_set():
        raise NavmetricsError(run.why_nothing(uses_status=session.evaluator.uses_status))
