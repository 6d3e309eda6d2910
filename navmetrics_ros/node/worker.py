"""The thread that searches maps, asks the planner and writes, so that intake never waits."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from navmetrics_ros.core.episode import Paths
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.node.outputs import Outputs
from navmetrics_ros.node.planner import ReferencePlanner
from navmetrics_ros.results.annotations import Annotation
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.results.journal import to_json
from navmetrics_ros.results.pending import keep_pending
from navmetrics_ros.scoring.custom_metrics import guarded, load_metrics
from navmetrics_ros.scoring.fallback import score_or_keep, unscored
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import PlannerAnswer
from navmetrics_ros.scoring.reference import AnswerBook, geodesic_for
from navmetrics_ros.scoring.scorer import Scored
from navmetrics_ros.summary.text import episode_line

_LOG = logging.getLogger(__name__)


class Worker:
    """Methods return at once; the work is done in order on one other thread."""

    def __init__(
        self,
        settings: Settings,
        folder: ResultsFolder,
        outputs: Outputs,
        planner: ReferencePlanner | None,
        stop: threading.Event,
    ) -> None:
        self.answers = AnswerBook(settings)
        self.failures = 0
        """How many episodes could not be scored."""
        self._settings, self._folder, self._outputs = settings, folder, outputs
        self._planner = planner
        self._metrics = guarded(load_metrics(settings.metrics), hurry=stop.is_set)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="worker")
        self._unsaved: list[tuple[Scored, str, Path | None]] = []
        self._waited_for: str | None = None
        self._drawing = threading.Semaphore(1)

    @property
    def may_ask_planner(self) -> bool:
        """Whether there may be a reference planner to ask."""
        return self._planner is not None and self._planner.may_be_running

    def prepare(self, grid: Grid, *, planner_patience_s: float = 0.0) -> None:
        """Get ready for a map before any episode needs it."""
        self._submit(lambda: self._prepare(grid, planner_patience_s))

    def publish_summary(self) -> None:
        """Of the episodes that the folder holds already, which takes seconds if they are many."""
        if len(self._folder):
            self._submit(lambda: self._outputs.summary(self._folder.summary()))

    def anticipate(self, trip: Trip) -> None:
        """Find a running episode's reference path now, so that its end is published at once."""
        self._submit(lambda: self._anticipate(trip))

    def draw(self, trip: Trip) -> None:
        """Show a running episode, unless the last picture is still waiting its turn."""
        if self._drawing.acquire(blocking=False):
            self._submit(lambda: self._draw(trip))

    def record(self, trip: Trip) -> None:
        """Score an episode, put it on disk, and only then publish it."""
        try:
            pending = keep_pending(
                self._folder.path, unscored(trip, self._settings), self._settings
            )
        except Exception:  # A full disk, say. It is reported when the episode itself is saved.
            pending = None
        self._submit(lambda: self._record(trip, pending))

    def wait(self) -> None:
        """Wait until the work handed over so far is done."""
        self._submit(lambda: None).result()

    def retry(self) -> None:
        """Try again to save what a full disk held back."""
        if self._unsaved:
            self._submit(lambda: self._save(complain=False))

    def exclude_last(self, reason: str) -> Future[str | None]:
        """Exclude the folder's newest episode, and give its id."""
        return self._thread.submit(self._exclude_last, reason)

    def close(self) -> bool:
        """Finish the work, and say whether all of it is on disk."""
        self._submit(lambda: self._save(complain=False))
        self._thread.shutdown()
        for scored, *_ in self._unsaved:
            _LOG.error("This episode could not be saved: %s", to_json(scored.episode.to_dict()))
        if self._planner:
            self._planner.close()
        return not self._unsaved

    def _submit(self, job: Callable[[], None]) -> Future[None]:
        def guarded() -> None:
            try:
                job()
            except Exception:  # The episodes that follow must still be scored.
                _LOG.exception("Internal error. Please report it.")

        return self._thread.submit(guarded)

    def _prepare(self, grid: Grid, planner_patience_s: float) -> None:
        self._offer(grid)
        geodesic_for(grid, self._settings.radius_or_assumed_m).prepare()
        if self._planner and planner_patience_s:
            self._planner.wait_until_active(grid, planner_patience_s)

    def _offer(self, grid: Grid) -> None:
        if self._planner and (self._settings.shortest_path == "nav2" or self._planner.is_running):
            self._planner.offer_map(grid)

    def _anticipate(self, trip: Trip) -> None:
        if trip.grid is not None:
            self._offer(trip.grid)
            geodesic_for(trip.grid, trip.episode.robot_radius, trip.keepout).prepare()
        self._answer(trip)

    def _answer(self, trip: Trip) -> PlannerAnswer | None:
        known = self.answers.find(trip)
        name = trip.episode.episode_id
        if known or not self._planner or trip.grid is None or trip.stops is None:
            return known
        if name == self._waited_for or trip.keepout:  # The planner knows no keepout zones.
            return None
        started_s = time.monotonic()
        answer = self._planner.ask(trip.grid, trip.stops, robot_radius=trip.episode.robot_radius)
        if answer:
            self.answers.notice([answer])
            self._outputs.answer(answer)
        elif time.monotonic() - started_s >= self._settings.planner_timeout:
            # One episode waits for a stalled planner only once.
            self._waited_for = name
        return answer

    def _draw(self, trip: Trip) -> None:
        self._drawing.release()
        answer = self.answers.find(trip)
        reference = np.empty((0, 2)) if answer is None or answer.points is None else answer.points
        paths = Paths(trip.driven, reference, trip.first_plan, trip.breaks)
        self._outputs.markers(trip.episode, paths, frame=trip.frame, running=True)

    def _record(self, trip: Trip, pending: Path | None) -> None:
        answer = partial(self._last_answer, trip)
        scored = score_or_keep(trip, self._settings, answer=answer, metrics=self._metrics)
        self.failures += Flag.scoring_failed.name in scored.episode.flags
        self._unsaved.append((scored, trip.frame, pending))
        self._save(complain=True)

    def _last_answer(self, trip: Trip) -> PlannerAnswer | None:
        answer = self._answer(trip)
        if answer:
            # Once more, for a recorder that started after it was first given.
            self._outputs.answer(answer)
        self.answers.forget_old(failures=True)
        return answer

    def _save(self, *, complain: bool) -> None:
        while self._unsaved:
            scored, frame, pending = self._unsaved[0]
            try:
                added = self._folder.add([scored], self._settings)
            except NavmetricsError as error:
                if complain:
                    _LOG.error("%s The episode is held in memory until it can be saved.", error)
                return
            del self._unsaved[0]
            if pending:
                pending.unlink(missing_ok=True)
            if not added:
                _LOG.info("Episode %s is in the folder already.", scored.episode.episode_id)
            for episode in added:
                self._outputs.episode(episode, self._folder.summary())
                _LOG.info("Episode %d: %s", len(self._folder), episode_line(episode))
                self._outputs.markers(episode, scored.paths, frame=frame, running=False)

    def _exclude_last(self, reason: str) -> str | None:
        if self._unsaved:
            raise NavmetricsError("The last episode is not on disk yet. Free some space first.")
        name = self._folder.newest_id
        if name:
            self._folder.annotate([Annotation(name, excluded=reason)])
            self._outputs.summary(self._folder.summary())
            _LOG.info("Episode %s is excluded: %s", name, reason)
        return name
