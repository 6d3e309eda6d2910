"""Keeping every attempt on record, and saying which of them were cut off."""

from __future__ import annotations

import logging
from dataclasses import replace

import numpy as np

from navmetrics_ros.core.episode import EndReason, Episode, episode_id
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.results.annotations import Annotation
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.scorer import Scored, score
from navmetrics_ros.trials.progress import Attempt, AttemptLog
from navmetrics_ros.trials.schedule import FINISHED
from navmetrics_ros.trials.stored import episodes_of_goals

_LOG = logging.getLogger(__name__)
_OVERRUN_S = 2.0
_NO_TRIAL = "not a whole trial"
_FAILURES: dict[str | None, EndReason] = {"aborted": "aborted", "timeout": "timeout"}


def repair_record(log: AttemptLog, settings: Settings) -> None:
    """Add an episode for each attempt that has none, and a note to each irregular one.

    No goal of the log may be running or waiting to be scored. Only what is no trial is excluded,
    an episode with a person's note is left alone, and a second call changes nothing.
    """
    episodes = episodes_of_goals(log.folder, log.attempts)
    recorded = {each.goal_id for each in episodes if _is_trial(each)}
    verdicts = {each.goal_id: each.nav2_status for each in episodes}
    lost = [
        _unmeasured(
            replace(attempt, verdict=attempt.verdict or verdicts.get(attempt.goal_id)), settings
        )
        for attempt in log.attempts.values()
        if attempt.scored and attempt.accepted and attempt.goal_id not in recorded
    ]
    if lost:
        episodes += ResultsFolder(log.folder).add(lost, settings)
    ids = {each.episode_id for each in episodes}
    notes = [
        annotation
        for episode in episodes
        if (attempt := log.attempts.get(episode.goal_id or "")) and not episode.note
        if (annotation := _annotation(attempt, episode, ids))
    ]
    if notes:
        ResultsFolder(log.folder).annotate(notes)
    for each in notes:
        counts = "It is excluded." if each.excluded else "It counts unless you exclude it."
        _LOG.warning("Episode %s: %s %s", each.episode_id, each.note, counts)


def _is_trial(episode: Episode) -> bool:
    """An evaluator that began during a goal has not heard its labels."""
    return "route" in episode.labels


def _unmeasured(attempt: Attempt, settings: Settings) -> Scored:
    """No measurements. An abort or a timeout settles the trial; any other outcome is unknown."""
    flags = (
        [Flag.not_measured] if attempt.verdict in _FAILURES else [Flag.cut_off, Flag.not_measured]
    )
    episode = Episode(
        _unmeasured_id(attempt),
        goal_id=attempt.goal_id,
        labels=attempt.labels,
        start_time=attempt.sent_s,
        goal=attempt.goal if attempt.frame == (settings.map_frame or "map") else None,
        goal_source="topic",
        end_reason=_FAILURES.get(attempt.verdict, "interrupted"),
        nav2_status=None if attempt.verdict == "timeout" else attempt.verdict,
        timed_out=attempt.verdict == "timeout",
        flags=tuple(flag.name for flag in flags),
    )
    trip = Trip(
        episode, attempt.frame, 0, 0, None, None, None, np.empty((0, 3)), (), np.empty((0, 2))
    )
    return score(trip, settings)


def _unmeasured_id(attempt: Attempt) -> str:
    return episode_id(f"{attempt.goal_id} unmeasured")


def _annotation(attempt: Attempt, episode: Episode, ids: set[str]) -> Annotation | None:
    name, unmeasured = episode.episode_id, _unmeasured_id(attempt)
    if _is_trial(episode) and name != unmeasured and unmeasured in ids:
        note = f"From an evaluator that had stalled. Episode {unmeasured} stands for this attempt."
        return Annotation(name, note=note, excluded=_NO_TRIAL)
    if said := _note(attempt, episode):
        return Annotation(name, note=said, excluded=None if _is_trial(episode) else _NO_TRIAL)
    return None


def _note(attempt: Attempt, episode: Episode) -> str | None:
    if not attempt.scored:
        return "A drive to a start, which an evaluator that began during it took for a goal."
    name = f"Route {attempt.labels['route']}, trial {attempt.labels['trial']}"
    if not _is_trial(episode):
        return f"{name}: only the last stretch, seen by an evaluator that began during it."
    if episode.end_reason not in FINISHED:
        return f"{name} was cut off in attempt {attempt.labels['attempt']}."
    if episode.episode_id == _unmeasured_id(attempt):
        return f"{name} failed while no evaluator was measuring."
    if (episode.duration_s or 0.0) > attempt.timeout_s + _OVERRUN_S:
        return f"{name} ran past the timeout of {attempt.timeout_s:g} s, with no runner to stop it."
    return None
