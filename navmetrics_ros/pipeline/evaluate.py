"""Scoring one recording."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import make_settings, read_settings_file
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.pipeline.ledger import Ledger
from navmetrics_ros.pipeline.loop import ScoringLoop
from navmetrics_ros.scoring.custom import Metric
from navmetrics_ros.scoring.custom_metrics import guarded, load_metrics
from navmetrics_ros.scoring.fallback import score_or_keep
from navmetrics_ros.scoring.in_scene import load_named_place
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import PlannerAnswer
from navmetrics_ros.scoring.reference import AnswerBook
from navmetrics_ros.scoring.scorer import Scored
from navmetrics_ros.scoring.tracking.series import NEVER
from navmetrics_ros.sources.bags.observing import ANSWER_WAIT, RecordedRun
from navmetrics_ros.sources.bags.recording import open_recording
from navmetrics_ros.sources.bags.robots import robot_finder

_EPISODES_AT_ONCE, _MAPS_AT_ONCE = 128, 8
"""Each write to a results folder costs about as much as scoring five more episodes."""


@dataclass(frozen=True)
class Measured:
    """What one more stretch of a recording has given."""

    trips: list[Trip]
    answers: list[PlannerAnswer]
    answer_wait: int
    """How long after a trip its answer may come."""
    until: int
    progress: float


def evaluate(
    bag: str | Path, *, config: str | Path | None = None, **settings: Any
) -> list[Episode]:
    """Score a recording and return its episodes.

    Keywords are the settings, which override the `config` file. With `out`, the episodes are also
    added to that results folder. `metrics` may be a mapping from names to functions.

    Raises NavmetricsError for bad input, and for a recording that holds no episode.
    """
    own = dict(settings.pop("metrics")) if isinstance(settings.get("metrics"), Mapping) else {}
    namespace, finder = settings.get("namespace", ""), robot_finder([bag], settings)
    stored = read_settings_file(config, namespace=namespace, find_robots=finder) if config else {}
    checked = make_settings(stored, settings)
    batches = score_recording(Path(bag), checked, metrics=own)
    if not checked.out:
        return [each.episode for batch in batches for each in batch]
    ledger = Ledger(checked)
    with closing(ledger.folder):
        entry, _ = ledger.entry(Path(bag), checked)
        ledger.check(entry)
        episodes: list[Episode] = []
        ledger.store(entry, checked, batches, episodes.append)
        return episodes


def score_recording(
    path: Path,
    settings: Settings,
    *,
    metrics: Mapping[str, Metric] | None = None,
    on_progress: Callable[[float], None] = lambda fraction: None,
    run: Callable[[Iterator[Measured]], Iterator[Measured]] = iter,
) -> Iterator[list[Scored]]:
    """The episodes of a recording, a few at a time, so that memory stays flat.

    `run` may have the reading and measuring done elsewhere.
    """
    grid, metrics = (
        load_named_place(settings),
        guarded({**load_metrics(settings.metrics), **(metrics or {})}),
    )
    answers, waiting = AnswerBook(settings), deque[Trip]()
    scored: list[Scored] = []
    wait = 0

    def due(until: int) -> Iterator[list[Scored]]:
        while waiting and waiting[0].end_arrival + wait <= until:
            trip = waiting.popleft()
            answer = partial(answers.find, trip, until=trip.end_arrival + wait)
            scored.append(score_or_keep(trip, settings, answer=answer, metrics=metrics))
        answers.forget_old()
        has_many_maps = len({each.grid for each in scored}) >= _MAPS_AT_ONCE
        if has_many_maps or len(scored) >= (1 if until == NEVER else _EPISODES_AT_ONCE):
            yield scored.copy()
            scored.clear()

    try:
        for measured in run(_measure(path, settings, grid)):
            answers.notice(measured.answers)
            waiting += measured.trips
            wait = measured.answer_wait
            yield from due(measured.until)
            on_progress(measured.progress)
    except Exception:
        # Episodes that have ended need wait no longer for the planner's answer.
        yield from due(NEVER)
        raise
    yield from due(NEVER)


def _measure(path: Path, settings: Settings, grid: Grid | None) -> Iterator[Measured]:
    answers, trips = AnswerBook(settings), list[Trip]()

    def so_far(until: int, progress: float) -> Measured:
        ended, trips[:] = trips.copy(), []
        wait = ANSWER_WAIT if "reference" in run.roles else 0
        return Measured(ended, answers.take_all(), wait, until, progress)

    with open_recording(path) as recording:
        run = RecordedRun(recording, settings)
        loop = ScoringLoop(run.settings, grid, answers, trips.append)
        for step in loop.play(run, run.steps()):
            yield so_far(step.until, step.progress)
        yield so_far(NEVER, 1.0)
        if not loop.episodes:
            raise NavmetricsError(run.why_nothing(uses_status=loop.evaluator.uses_status))
