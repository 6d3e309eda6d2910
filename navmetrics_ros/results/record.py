"""The episodes and annotations of a folder, as they stand on disk."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.results import layout
from navmetrics_ros.results.annotations import Annotation, apply_annotation
from navmetrics_ros.results.blocks import Block, Stored, read_blocks
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.values import first_fault

if TYPE_CHECKING:
    from navmetrics_ros.summary.episodes import Episodes


class Record:
    """Lines with a bad value are left out, and named in `faults`."""

    def __init__(
        self,
        folder: Path,
        stored: list[Stored] | None = None,
        *,
        as_objects: bool = False,
        is_quiet: bool = False,
    ) -> None:
        """`stored` are the index's blocks, which spare it the parsing of their lines.
        `as_objects` is as in `read_blocks`, and `is_quiet` leaves torn lines unreported."""
        self.folder = folder
        self._on_torn = (lambda _: None) if is_quiet else None
        self.faults: dict[str, str] = {}
        """By episode id, where a later line may mend it, else by place."""
        self.parsed: list[tuple[Block, int]] = []
        """The full blocks that `stored` lacked, with their checksums."""
        self.stored_end = 0
        """Where in the file those begin."""
        self.episodes = self._read_episodes(stored or [], as_objects=as_objects)
        """In order, without their annotations."""
        self.annotations = self._read_annotations()

    def annotated(self) -> Episodes:
        """The episodes with their annotations applied."""
        if not self.annotations:
            return self.episodes
        chosen = self.episodes.mask(_is_among, frozenset(x.episode_id for x in self.annotations))
        return self.episodes.rescored(chosen, annotator(self.annotations))

    def _journal(self, name: str) -> Journal:
        return Journal(self.folder / name, on_torn=self._on_torn)

    def _read_episodes(self, stored: list[Stored], *, as_objects: bool) -> Episodes:
        from navmetrics_ros.summary.episodes import Episodes

        journal, parts, after = self._journal(layout.EPISODES), [], dict[str, str]()
        for block, checksum in read_blocks(journal, stored, as_objects=as_objects):
            if checksum is not None:
                self.parsed.append((block, checksum))
            elif not self.parsed:
                self.stored_end = block.end[0]
            for name, number, fault in block.verdicts() if self.faults else block.faults:
                if fault:
                    self.faults[name] = f"{journal.place_of(number)}: {fault}"
                else:
                    self.faults.pop(name, None)
            parts.append(block.episodes)
            after |= block.after
        names = chain.from_iterable(part.column("episode_id") for part in parts)
        rows = {name: row for row, name in enumerate(names)}
        order = [rows[name] for name in in_order(rows, after)] if after else list(rows.values())
        return Episodes.of_parts(parts).take(order)

    def _read_annotations(self) -> list[Annotation]:
        journal, annotations = self._journal(layout.ANNOTATIONS), []
        for line in journal.read_new():
            if fault := annotation_fault(line):
                place = journal.place_of(journal.number)
                self.faults[place] = f"{place}: {fault}"
            else:
                annotations.append(Annotation.from_dict(line))
        return annotations


def annotator(annotations: Iterable[Annotation]) -> Callable[[Episode], Episode]:
    """Gives an episode with those of the annotations applied that are its own."""
    by_id = defaultdict(list)
    for each in annotations:
        by_id[each.episode_id].append(each)
    return lambda episode: reduce(apply_annotation, by_id.get(episode.episode_id, ()), episode)


def _is_among(episode: Episode, names: frozenset[str]) -> bool:
    return episode.episode_id in names


def annotation_fault(line: Mapping[str, Any]) -> str | None:
    """What is wrong with a line of annotations.jsonl, and what to do."""
    fault = first_fault({"episode_id": None, **line}, Annotation)
    return fault and f"{fault}. Mend or delete the line."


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
