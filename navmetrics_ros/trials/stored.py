"""The few episodes that a runner needs, from a folder that may hold very many."""

from __future__ import annotations

from collections.abc import Callable, Container
from pathlib import Path

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.results.reading import load_episodes
from navmetrics_ros.trials.schedule import Schedule


def episodes_of_goals(folder: Path, goal_ids: Container[str]) -> list[Episode]:
    """Those of these action goals."""
    return _chosen(folder, lambda each: each.goal_id in goal_ids)


def episodes_of_suite(folder: Path, schedule: Schedule) -> list[Episode]:
    """Those of the schedule's suite, whatever their other labels."""
    return _chosen(folder, lambda each: each.labels.get("suite") == schedule.labels["suite"])


def episodes_of_schedule(folder: Path, schedule: Schedule) -> list[Episode]:
    """Those of its own trials."""
    return _chosen(folder, lambda each: schedule.includes(each.labels))


def _chosen(folder: Path, is_wanted: Callable[[Episode], bool]) -> list[Episode]:
    episodes = load_episodes(folder)
    return list(episodes.take([row for row, keep in enumerate(episodes.map(is_wanted)) if keep]))
