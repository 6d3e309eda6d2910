"""The one scoring loop, for recordings and for the node."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import Observation
from navmetrics_ros.scoring.reference import AnswerBook

if TYPE_CHECKING:
    from navmetrics_ros.sources.bags.observing import RecordedRun, Step


class ScoringLoop:
    """Feeds the evaluator, keeps the planner's answers, and hands each ended trip to `record`."""

    def __init__(
        self,
        settings: Settings,
        grid: Grid | None,
        answers: AnswerBook,
        record: Callable[[Trip], None],
    ) -> None:
        self.evaluator, self.episodes = Evaluator(settings, grid=grid), 0
        self._answers, self._record = answers, record
        self._run: RecordedRun | None = None

    def feed(self, observations: list[Observation], until: int) -> None:
        """As `Evaluator.feed`."""
        self._answers.notice(observations)
        self._pass_on(self.evaluator.feed(observations, until))

    def finish(self) -> None:
        """As `Evaluator.finish`."""
        self._pass_on(self.evaluator.finish())

    def play(self, run: RecordedRun, steps: Iterable[Step]) -> Iterator[Step]:
        """Feed a recording's steps, give each back once it is fed, and finish."""
        self._run = run
        for step in steps:
            self.feed(step.observations, step.until)
            yield step
        self.finish()

    def _pass_on(self, trips: list[Trip]) -> None:
        for trip in trips:
            self.episodes += 1
            self._record(self._run.attribute(trip) if self._run else trip)
