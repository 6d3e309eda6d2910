"""The loop that watches a running robot, waking as seldom as it can."""

from __future__ import annotations

import logging
import threading
import time

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.node.outputs import Outputs
from navmetrics_ros.node.session import Session
from navmetrics_ros.node.waiting import still_missing
from navmetrics_ros.node.worker import Worker
from navmetrics_ros.ros.intake import Intake
from navmetrics_ros.ros.server_watch import Look, ServerWatch
from navmetrics_ros.scoring.tracking.history import SETTLE
from navmetrics_ros.scoring.tracking.series import SECOND

_LOG = logging.getLogger(__name__)
_TICK = SETTLE
"""An event is seen before it has settled, so the loop can wake at the moment that it has."""
_STARTING_TICK = SECOND // 10
_SHORTEST_TICK = SECOND // 50
_DISCOVER_EVERY = SECOND
_FEED_EVERY = 3 * SECOND
_FEED_WATCHED_EVERY = SECOND
_STARTING = 3 * SECOND
_FIRST_COMPLAINT = 5 * SECOND
_COMPLAIN_EVERY = 30 * SECOND


class LiveLoop:
    """Drains twice a second. Decoding waits until something could come of it."""

    def __init__(
        self, settings: Settings, intake: Intake, session: Session, worker: Worker, outputs: Outputs
    ) -> None:
        self._settings, self._intake, self._session = settings, intake, session
        self._worker, self._outputs = worker, outputs
        self._lock = threading.Lock()
        self._started = self._ticked = self._discover_at = self._fed = intake.clock.now()
        self._complain_at: int | None = intake.clock.now() + _FIRST_COMPLAINT
        self._watch = ServerWatch()

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set; then the open episode is closed as `interrupted`."""
        wake = self._intake.clock.now()
        while not stop.wait(max(0, wake - self._intake.clock.now()) / SECOND):
            with self._lock:
                try:
                    wake = self._tick()
                except Exception:  # No message may stop the node.
                    _LOG.exception("Internal error. Please report it.")
                    wake = self._intake.clock.now() + _TICK
        with self._lock:
            self._intake.drain()
            self._feed()
            self._session.finish()
        heard = ", ".join(f"{count} on {topic}" for topic, count in self._intake.counts().items())
        _LOG.info("Messages heard: %s.", heard or "none")

    def catch_up(self) -> bool:
        """From any thread: take what has come, and say whether an episode may be running."""
        with self._lock:
            self._intake.drain()
            self._feed()
            return self._session.evaluator.may_be_running

    def _tick(self) -> int:
        intake, evaluator = self._intake, self._session.evaluator
        load = intake.drain()
        now = intake.until
        starting = now < self._started + _STARTING
        if now >= self._discover_at or starting:
            self._discover_at = now + _DISCOVER_EVERY - _SHORTEST_TICK
            intake.discover()
            self._watch_server()
            self._complain(now)
        eager = evaluator.running_since is not None and (
            not evaluator.uses_status or self._outputs.is_followed
        )
        period = (_FEED_WATCHED_EVERY if eager else _FEED_EVERY) - _SHORTEST_TICK
        due = evaluator.due
        if intake.is_urgent or load > 0.5 or now >= min(self._fed + period, due or now + 1):
            self._feed()
            due = evaluator.due
        since_last, self._ticked = now - self._ticked, now
        tick = _STARTING_TICK if starting else _TICK
        if load:
            tick = min(tick, int(since_last / load))
        return max(now + _SHORTEST_TICK, min(now + tick, due or now + tick))

    def _feed(self) -> None:
        self._fed = self._intake.until
        self._session.feed(self._intake.decode(), self._fed)
        self._worker.retry()

    def _watch_server(self) -> None:
        intake, session = self._intake, self._session
        episode = session.evaluator.running_since
        topics = [source.topic for source in intake.published if source.role == "status"]
        servers, statuses = self._outputs.publishers_of(topics), intake.count("status")
        poses = intake.count("odom") or intake.count("tf")
        is_gone = self._watch.is_gone(Look(time.time(), episode, servers, statuses, poses))
        if episode is not None:
            session.unheard[episode] = self._watch.out_of_contact
        # A status that has yet to settle may start another episode.
        if is_gone and not intake.is_urgent and session.evaluator.due is None:
            self._feed()
            session.lose_server(intake.until)

    def _complain(self, now: int) -> None:
        if self._complain_at is None:
            return
        has_map = self._session.evaluator.grid is not None or bool(
            self._settings.map or self._settings.scene
        )
        missing = still_missing(self._intake, self._settings, has_map=has_map)
        if not missing:
            self._complain_at = None
            _LOG.info("Ready: everything that scoring needs has been heard.")
        elif now >= self._complain_at:
            self._complain_at = now + _COMPLAIN_EVERY
            for sentence in missing:
                _LOG.warning("%s", sentence)
