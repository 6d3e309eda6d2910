"""The episodes and annotations of a folder, as they stand on disk."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from navmetrics_ros.core.episode import FORMAT_VERSION, Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results import layout
from navmetrics_ros.results.annotations import Annotation, apply_annotation
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.values import first_fault

RESTORED_AFTER = "restored_after"
"""On the line of a restored episode: the id that it follows, or "" if it comes first."""

_DEFAULTS = vars(Episode(""))
_TUPLES = [each.name for each in fields(Episode) if str(each.type).startswith(("Pose", "tuple"))]
_REPEATED = [
    each.name
    for each in fields(Episode)
    if str(each.type).startswith(("str", "EndReason"))
    and each.name not in ("episode_id", "goal_id")
]


class Record:
    """Lines with a bad value are left out, and named in `faults`."""

    def __init__(self, folder: Path, *, is_sound: bool = False) -> None:
        """`is_sound` says that the episodes' values have been checked."""
        self.folder, self._is_sound = folder, is_sound
        self.faults: dict[str, str] = {}
        """By episode id, where a later line may mend it, else by place."""
        self.episodes = self._read_episodes()
        """By id, in order, without their annotations."""
        self.annotations = self._read_annotations()

    def annotated(self) -> list[Episode]:
        """The episodes with their annotations applied."""
        return with_annotations(self.episodes, self.annotations)

    def _read_episodes(self) -> dict[str, Episode]:
        journal, episodes, after = Journal(self.folder / layout.EPISODES), {}, {}
        for line in journal.read_new():
            fault, name = not self._is_sound and episode_fault(line), str(line["episode_id"])
            if fault:
                self.faults[name] = f"{journal.place_of(journal.number)}: {fault}"
                continue
            self.faults.pop(name, None)
            if (before := restored_after(line)) is not None:
                after[name] = before
            episodes[name] = parse_episode(line)
        return {name: episodes[name] for name in in_order(episodes, after)} if after else episodes

    def _read_annotations(self) -> list[Annotation]:
        journal, annotations = Journal(self.folder / layout.ANNOTATIONS), []
        for line in journal.read_new():
            if fault := annotation_fault(line):
                place = journal.place_of(journal.number)
                self.faults[place] = f"{place}: {fault}"
            else:
                annotations.append(Annotation.from_dict(line))
        return annotations


def with_annotations(
    episodes: Mapping[str, Episode], annotations: Iterable[Annotation]
) -> list[Episode]:
    """Annotations of other episodes are passed over."""
    annotated = dict(episodes)
    for each in annotations:
        if each.episode_id in annotated:
            annotated[each.episode_id] = apply_annotation(annotated[each.episode_id], each)
    return list(annotated.values())


def episode_fault(line: Mapping[str, Any]) -> str | None:
    """What is wrong with a line of episodes.jsonl, and what to do."""
    _check_version(line)
    fault = first_fault(line, Episode)
    return fault and (
        f"{fault}. Mend it, or score the episode's bag again. "
        "A measurement of your own goes in with `navmetrics annotate`."
    )


def annotation_fault(line: Mapping[str, Any]) -> str | None:
    """Likewise for annotations.jsonl."""
    fault = first_fault({"episode_id": None, **line}, Annotation)
    return fault and f"{fault}. Mend or delete the line."


def restored_after(line: Mapping[str, Any]) -> str | None:
    """See `RESTORED_AFTER`."""
    before = line.get(RESTORED_AFTER)
    return before if isinstance(before, str) else None


def parse_episode(line: dict[str, Any]) -> Episode:
    """One line of episodes.jsonl."""
    _check_version(line)
    values = _DEFAULTS | line
    if len(values) > len(_DEFAULTS):
        values = {name: values[name] for name in _DEFAULTS}
    for name in _TUPLES:
        if values[name] is not None:
            values[name] = tuple(values[name])
    for name in _REPEATED:
        if type(values[name]) is str:
            values[name] = sys.intern(values[name])
    # As pickle does it: a frozen dataclass's own __init__ takes longer than parsing the line.
    episode = object.__new__(Episode)
    object.__setattr__(episode, "__dict__", values)
    return episode


def in_order(names: Iterable[str], after: Mapping[str, str]) -> list[str]:
    """The names, with each one in `after` moved behind the name given there, or first for ""."""
    names, followers = list(names), defaultdict(list)
    after = {name: after[name] for name in names if name in after}
    for name, before in after.items():
        followers[before].append(name)
    order: dict[str, None] = {}
    for first in ("", *(name for name in names if name not in after), *after):
        waiting = [first]
        while waiting:
            order.setdefault(name := waiting.pop())
            waiting += followers.pop(name, ())
    return list(order)[1:]


def _check_version(line: Mapping[str, Any]) -> None:
    version = line.get("format_version")
    if version != FORMAT_VERSION or "episode_id" not in line:
        raise NavmetricsError(
            f"An episode has format_version {version!r} and id {line.get('episode_id')!r}, but "
            f"this release reads version {FORMAT_VERSION}. Upgrade navmetrics_ros, or check that "
            "it wrote this folder."
        )
