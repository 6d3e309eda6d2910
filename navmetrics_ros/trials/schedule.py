"""Which trials of a suite are still to be run, going by the episodes on record."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError

if TYPE_CHECKING:
    from navmetrics_ros.trials.suite import Suite, SuiteRoute

FINISHED = ("succeeded", "aborted", "timeout", "stopped")
"""The endings that settle a trial. Any other means that it was cut off from outside."""

_PER_EPISODE = ("route", "trial", "attempt")


@dataclass(frozen=True)
class Trial:
    """One repeat of one route. Both numbers count from 1."""

    route: SuiteRoute
    number: int
    attempt: int = 1

    def __str__(self) -> str:
        again = f", attempt {self.attempt}" if self.attempt > 1 else ""
        return f"route {self.route.id}, trial {self.number}{again}"


class Schedule:
    """Every route once, then every route again. Other labels make another set of trials."""

    def __init__(self, suite: Suite, *, trials: int, labels: Mapping[str, str]) -> None:
        """`labels` are the evaluator's and the user's together."""
        check_labels(labels)
        self.routes, self._trials = suite.routes, trials
        self.labels = {**labels, "suite": suite.name}

    def __len__(self) -> int:
        return len(self.routes) * self._trials

    def labels_of(self, trial: Trial) -> dict[str, str]:
        """The labels of the trial's episode."""
        values = map(str, (trial.route.id, trial.number, trial.attempt))
        return {**self.labels, **dict(zip(_PER_EPISODE, values, strict=True))}

    def includes(self, labels: Mapping[str, str]) -> bool:
        """Whether these are the labels of a trial in this set."""
        return {k: v for k, v in labels.items() if k not in _PER_EPISODE} == self.labels

    def remaining(self, episodes: Iterable[Episode]) -> list[Trial]:
        """The trials with no finished episode, in order. An excluded episode settles nothing."""
        done, attempts = set(), dict[tuple[str | None, str | None], int]()
        for episode in episodes:
            if self.includes(episode.labels):
                key = episode.labels.get("route"), episode.labels.get("trial")
                attempt = episode.labels.get("attempt", "")
                attempts[key] = max(
                    attempts.get(key, 0), int(attempt) if attempt.isdecimal() else 1
                )
                if episode.end_reason in FINISHED and not episode.excluded:
                    done.add(key)
        return [
            Trial(route, number, attempts.get((route.id, str(number)), 0) + 1)
            for number in range(1, self._trials + 1)
            for route in self.routes
            if (route.id, str(number)) not in done
        ]

    def others(self, episodes: Iterable[Episode]) -> int:
        """How many episodes are of this suite but carry other labels."""
        return sum(
            each.labels.get("suite") == self.labels["suite"] and not self.includes(each.labels)
            for each in episodes
        )


def check_labels(labels: Mapping[str, str]) -> None:
    """Refuse the labels that the runner sets itself."""
    for name in ("suite", *_PER_EPISODE):
        if name in labels:
            raise NavmetricsError(
                f"The trial runner sets the label {name} itself. Give yours another name, in "
                "--label and in the evaluator's labels."
            )
