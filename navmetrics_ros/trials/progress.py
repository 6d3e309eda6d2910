"""The goals that the runner has sent, kept in the results folder so that a crash hides none.

The episodes alone say which trials are done. This log is for what they cannot say: that a goal
which is still running is ours, and that an attempt began although nobody lived to score it.
"""

from __future__ import annotations

import fcntl
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.layout import ATTEMPTS
from navmetrics_ros.scoring.observations import Goal
from navmetrics_ros.trials.schedule import Schedule

_SAME_PLACE_M = 0.05


@dataclass(frozen=True)
class Attempt:
    """One action goal. It is logged before it is sent, and again whenever more is known."""

    goal_id: str
    frame: str
    goal: Pose
    labels: Mapping[str, str]
    scored: bool
    """False for a drive to a start."""
    timeout_s: float
    sent_s: float
    """When it was sent, on the robot's clock."""
    evaluator: str
    """Tells the evaluator that heard the goal from one that was started later."""
    accepted: bool = False
    verdict: str | None = None
    """succeeded, aborted, canceled or timeout, if the runner saw the end."""

    def announcement(self) -> Goal:
        """What the evaluator is told."""
        return Goal(
            0,
            "topic",
            self.frame,
            (self.goal,),
            goal_id=self.goal_id,
            labels=self.labels,
            scored=self.scored,
        )


class AttemptLog:
    """The attempts by goal id, oldest first."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = Journal(folder / ATTEMPTS)
        self.attempts: dict[str, Attempt] = {}
        for line in self._journal.read_new():
            try:
                self.attempts[line["goal_id"]] = Attempt(**{**line, "goal": tuple(line["goal"])})
            except (KeyError, TypeError):
                raise NavmetricsError(
                    f"{self._journal.path} was not written by this release of `navmetrics run`. "
                    "Move it away; the episodes say which trials are done."
                ) from None

    @property
    def last(self) -> Attempt | None:
        """The only attempt that can still be running."""
        return next(reversed(self.attempts.values()), None)

    def write(self, attempt: Attempt) -> Attempt:
        """Put the attempt on disk, and hand it back."""
        self.attempts[attempt.goal_id] = attempt
        with _writing(self.folder):
            self._journal.append([vars(attempt)])
        return attempt

    def check_unchanged(self, schedule: Schedule) -> None:
        """Refuse routes that were driven to another goal under the same id and labels."""
        goals = {route.id: route.goal for route in schedule.routes}
        for attempt in self.attempts.values():
            route = attempt.labels.get("route", "")
            ours = attempt.accepted and schedule.includes(attempt.labels) and route in goals
            if ours and math.dist(goals[route][:2], attempt.goal[:2]) > _SAME_PLACE_M:
                raise NavmetricsError(
                    f"Route {route} led to ({attempt.goal[0]:g}, {attempt.goal[1]:g}) in the "
                    f"trials in {self.folder}, so the suite has changed since. Restore it, or "
                    "give it another name."
                )


@contextmanager
def open_attempts(folder: Path) -> Iterator[AttemptLog]:
    """The folder's log, which one runner holds at a time."""
    with _writing(folder):
        lock = (folder / ATTEMPTS).open("ab")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NavmetricsError(
                f"Another `navmetrics run` is working in {folder}. Stop it, or let it finish."
            ) from None
        yield AttemptLog(folder)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NavmetricsError(
            f"Cannot write to {folder / ATTEMPTS}: {error.strerror}. The runner needs the "
            "results folder to be writable, with free space."
        ) from error
