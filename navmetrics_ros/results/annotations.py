"""What a person adds to an episode afterwards. The original record is never changed."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from navmetrics_ros.core.episode import TRUE_POSES, Episode
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.metrics import rescore


@dataclass(frozen=True)
class Annotation:
    """Changes to one episode; None leaves a value alone."""

    episode_id: str
    ne_m: float | None = None
    collisions: int | None = None
    note: str | None = None
    excluded: str | None = None
    """The reason for an exclusion, or "" to lift one."""

    @classmethod
    def from_dict(cls, line: dict[str, Any]) -> Annotation:
        """One line of annotations.jsonl."""
        return cls(**{each.name: line.get(each.name) for each in fields(cls)})  # type: ignore[arg-type]


def apply_annotation(episode: Episode, annotation: Annotation) -> Episode:
    """The episode as annotated, with its scores derived again."""
    changes: dict[str, Any] = {}
    flags = set(episode.flags)
    if annotation.ne_m is not None:
        # A tape runs through free space, so it measures the geodesic too.
        changes.update(ne_m=annotation.ne_m, ne_geodesic_m=annotation.ne_m, pose_source="measured")
        if episode.pose_source not in TRUE_POSES and episode.ne_estimated_m is None:
            changes["ne_estimated_m"] = episode.ne_m
        flags -= {Flag.scan_undecided.name, Flag.scan_contradicts.name}
    if annotation.collisions is not None:
        changes["collisions"] = annotation.collisions
        flags -= {Flag.no_contact_sensor.name, Flag.collisions_estimated.name}
        flags.add(Flag.collisions_annotated.name)
    if annotation.note is not None:
        changes["note"] = annotation.note or None
    if annotation.excluded is not None:
        changes["excluded"] = annotation.excluded or None
    return rescore(episode, flags=tuple(flags), **changes)
