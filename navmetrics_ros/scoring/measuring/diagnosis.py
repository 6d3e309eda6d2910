"""Why an episode went as it did."""

from __future__ import annotations

from dataclasses import dataclass, replace

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring.motion import Motion
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.locator import Locator


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is taken from the history before that is forgotten."""

    headings_rad: Floats | None


def gather(span: Span, conditions: Conditions, locator: Locator, motion: Motion) -> Evidence:
    """Called as a span is measured."""
    return Evidence(None if motion.best is None else rigid.yaws(motion.best))


def conclude(episode: Episode, paths: Paths, evidence: Evidence) -> tuple[Episode, Paths]:
    """Called once the episode has its scores."""
    return episode, replace(paths, headings_rad=evidence.headings_rad)
