"""Stopping a campaign once it is certain which of two methods is better."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from navmetrics_ros.analysis.decision import LEAST_BUDGET, Decision, check_budget, decide
from navmetrics_ros.analysis.loading import read_folders
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.measures import find_measure, require_direction
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.results.reading import results_folder
from navmetrics_ros.summary.counting import counts
from navmetrics_ros.summary.routes import ROUTE_LABEL, RouteFinder
from navmetrics_ros.trials.schedule import Schedule
from navmetrics_ros.trials.stored import episodes_of_schedule

_LOG = logging.getLogger(__name__)


class StopRule:
    """Holds the trials of a schedule against those of another method, which are already driven."""

    def __init__(
        self, other: str, *, where: Sequence[str], measure: str, budget: int | None
    ) -> None:
        """Without a budget, it is every pair that the suite and the other method's trials make."""
        self._other, self._measure, self._budget = other, measure, budget
        self._episodes = list(read_folders([other], where).episodes)
        require_direction(find_measure(measure, self._episodes))
        if budget is not None:
            check_budget(budget)

    def prepare(self, schedule: Schedule, folder: Path) -> None:
        """Refuse, before anything moves, if too few trials could be paired."""
        if results_folder(self._other).samefile(folder):
            self._episodes = [x for x in self._episodes if not schedule.includes(x.labels)]
        finder = RouteFinder()
        driven = Counter(finder.number(each) for each in self._episodes if counts(each))
        planned = (
            Episode("", labels={ROUTE_LABEL: route.id}, start=route.start, goal=route.goal)
            for route in schedule.routes
        )
        repeats = len(schedule) // len(schedule.routes)
        pairs = sum(min(driven[finder.number(each)], repeats) for each in planned)
        if pairs < LEAST_BUDGET:
            raise NavmetricsError(
                f"Only {count_of(pairs, 'trial')} of this suite would pair with those of another "
                f"method in {self._other}, and a decision needs {LEAST_BUDGET} or more. Drive the "
                "suite with that method first, or raise --trials for both."
            )
        self._budget = self._budget or pairs
        check_budget(self._budget)

    def decision(self, schedule: Schedule, folder: Path) -> Decision | None:
        """The answer so far. Trials that cannot be compared yet are no reason to stop driving."""
        ours = episodes_of_schedule(folder, schedule)
        if not ours:
            return None
        names = "the other method", "this run"
        try:
            return decide(
                self._episodes, ours, measure=self._measure, budget=self._budget or 0, names=names
            )
        except NavmetricsError as error:
            _LOG.warning("Nothing can be decided so far. %s", error)
            return None
