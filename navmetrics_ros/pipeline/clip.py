"""Cutting a stored episode out of its recording."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.logs import errors_only
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import make_settings
from navmetrics_ros.results.index import Index
from navmetrics_ros.results.origins import Origins
from navmetrics_ros.results.reading import load_settings
from navmetrics_ros.scoring.evaluator import Evaluator
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import Status
from navmetrics_ros.scoring.tracking.history import SETTLE
from navmetrics_ros.scoring.tracking.series import NEVER, SECOND
from navmetrics_ros.sources.bags.choosing import choose
from navmetrics_ros.sources.bags.clipping import Stretch, write_clip
from navmetrics_ros.sources.bags.observing import RecordedRun
from navmetrics_ros.sources.bags.recording import Recording, open_recording

_MARGIN = 3 * SECOND
_SAME_START_S = 0.5
_SAME_MESSAGE = 1000
"""Ties in log time move an arrival by nanoseconds, and differ with the topics that are read."""
_LAST_WORDS = SECOND // 20
"""An ending's status and log lines come within this of each other."""


def clip(index: Index, episode: Episode, out: Path, *, bag: Path | None = None) -> int:
    """Write the episode's stretch of `bag`, or of its own recording. Returns the messages' count.

    The file appears whole or not at all.
    """
    path = bag or Path(episode.recording or _recorded_beside(index, episode))
    if bag is None and not path.exists():
        raise NavmetricsError(f"The recording {path} is not there. Give its new place with --bag.")
    if path.resolve() in (out.resolve(), out.resolve().parent):
        raise NavmetricsError(f"{out} would be part of the recording itself. Choose another place.")
    with open_recording(path) as recording:
        # What there is to say of the recording's topics was said when it was scored.
        with errors_only("navmetrics_ros"):
            settings = _settings(index, episode)
            stretch = _find(recording, settings, episode)
            _, sources = choose(recording, settings)
        draft = out.with_name(f".{out.name}.{os.getpid()}")
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as stream:
                    count = write_clip(recording, sources, stretch, stream)
                draft.replace(out)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise NavmetricsError(f"Cannot write {out}: {error.strerror}.") from error
    return count


def _recorded_beside(index: Index, episode: Episode) -> Path:
    """The folder's newest bag that holds a live episode's goal. Clocks repeat; goal ids do not."""
    bags = (index.folder / "recordings").glob("*") if episode.goal_id else ()
    for path in sorted(bags, reverse=True):
        with suppress(NavmetricsError), errors_only("navmetrics_ros"), open_recording(path) as each:
            trips = _trips(each, _settings(index, episode), [])
            if any(trip.episode.goal_id == episode.goal_id for trip in trips):
                return path
    raise NavmetricsError("The episode does not name its recording. Give that with --bag.")


def _settings(index: Index, episode: Episode) -> Settings:
    """Those that the episode was scored with, or failing that the folder's latest."""
    keys = sorted(Origins(index).recordings_of(episode.episode_id))
    entries = filter(None, map(index.recording, keys))
    layers = [each["settings"] for each in entries][-1:] or load_settings(index.folder)[-1:]
    known = vars(Settings()).keys() - {"map", "out", "metrics"}
    return make_settings(*({k: v for k, v in each.items() if k in known} for each in layers))


def _find(recording: Recording, settings: Settings, episode: Episode) -> Stretch:
    """The record has the episode's end only on the robot's clock, so its borders are found anew."""
    statuses: list[Status] = []
    previous_end, trips = -NEVER, _trips(recording, settings, statuses)
    for trip in trips:
        if _is_same(trip.episode, episode):
            following = next(trips, None)
            next_start = following.start_arrival if following else NEVER
            return _stretch(trip, previous_end, next_start, statuses)
        previous_end = trip.end_arrival
    raise NavmetricsError(
        f"{recording.path} does not hold episode {episode.episode_id}. Give its own with --bag."
    )


def _trips(recording: Recording, settings: Settings, statuses: list[Status]) -> Iterator[Trip]:
    run = RecordedRun(recording, settings)
    evaluator = Evaluator(run.settings)
    for step in run.steps():
        statuses += (each for each in step.observations if isinstance(each, Status))
        yield from map(run.attribute, evaluator.feed(step.observations, step.until))
    yield from map(run.attribute, evaluator.finish())


def _stretch(trip: Trip, previous_end: int, next_start: int, statuses: list[Status]) -> Stretch:
    """With margins, and with as little of the neighbouring goals as its own borders need."""
    start, end, own = trip.start_arrival, trip.end_arrival, trip.episode.goal_id
    first, last = start - _MARGIN, end + _MARGIN
    goals_first = max(first, min(previous_end + _LAST_WORDS, start - SETTLE))
    goals_last = min(last, max(next_start - SETTLE, end + _LAST_WORDS))
    if Flag.server_lost.name in trip.episode.flags and next_start < NEVER:
        # Only the navigator's return shows that it had gone.
        last = goals_last = max(last, next_start + _LAST_WORDS)
    status_first, earlier = goals_first, set[str]()
    for status in sorted(statuses, key=lambda each: each.arrival) if own else ():
        active = {goal.goal_id for goal in status.active}
        if status.arrival < start and own not in active:
            earlier = earlier | active if status.arrival >= first else active
        if active & earlier and status.arrival < end:
            status_first = max(status_first, status.arrival + _SAME_MESSAGE)
        # A preempted goal's verdict comes some time after the next goal.
        if end <= status.arrival <= last and own not in active:
            goals_last = max(goals_last, status.arrival + _SAME_MESSAGE)
            break
    return Stretch(first, last, goals_first, goals_last, status_first)


def _is_same(found: Episode, stored: Episode) -> bool:
    if found.goal_id and stored.goal_id:
        return found.goal_id == stored.goal_id
    if found.recording == stored.recording:
        return found.recording_offset_s == stored.recording_offset_s
    if found.start_time is None or stored.start_time is None:
        return found.episode_id == stored.episode_id
    is_near = abs(found.start_time - stored.start_time) < _SAME_START_S
    return is_near and found.end_reason == stored.end_reason
