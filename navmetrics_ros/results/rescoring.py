"""Putting a new reading of recordings in the place of the stored one."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.results import layout, same_trial
from navmetrics_ros.results.catalogue import Catalogue, Placed
from navmetrics_ros.results.origins import Origin
from navmetrics_ros.results.record import in_order

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored

_RECORD = (
    layout.ANNOTATIONS,
    layout.PATHS,
    layout.SETTINGS,
    layout.RECORDINGS,
    layout.ORIGINS,
    layout.EPISODES,
)


@dataclass
class Revision:
    """The folder as it will be. A trial that is found again keeps its id, and so its
    annotations."""

    catalogue: Catalogue
    stored: list[Placed] = field(default_factory=list)
    withdrawn: set[str] = field(default_factory=set)
    earlier: Path | None = None
    """Where the record that this replaces is kept."""
    _renewed: set[str] = field(default_factory=set)
    _after: dict[str, str] = field(default_factory=dict)

    def take(self, batch: Sequence[Scored], origin: Origin) -> list[Placed]:
        """Replace a recording's episodes, and return those that another source gives instead."""
        catalogue, duplicates = self.catalogue, []
        own = catalogue.own(origin)
        previous = min(own, key=lambda each: each.start_time or 0.0).episode_id if own else None
        # Release 0.1.0 could store a trial once for each of its recordings.
        foremost = self._renewed if origin.is_unlisted else ()
        for placed in catalogue.place(batch, origin, foremost=foremost):
            new, old = placed.scored.episode, catalogue.episodes.get(placed.name)
            origin.met.add(placed.name)
            catalogue.origins.link([placed.name], origin.key)
            if previous and not old:
                self._after[placed.name] = previous
            previous = previous and placed.name
            if old and (placed.name in self._renewed or self._sees_less(new, old)):
                duplicates.append(replace(placed, kind="duplicate"))
                continue
            if old and not old.source:
                new = replace(new, labels={**old.labels, **new.labels})
            self.stored.append(replace(placed, scored=replace(placed.scored, episode=new)))
            self._renewed.add(placed.name)
            self.withdrawn.discard(placed.name)
            catalogue.keep(self.stored[-1].scored)
        self.withdraw(
            old
            for old in own
            if old.episode_id not in origin.met and old.episode_id not in self._renewed
            if not self._is_shared(old) or any(same_trial.overlap(old, s.episode) for s in batch)
        )
        return duplicates

    def withdraw(self, episodes: Iterable[Episode]) -> None:
        """Leave episodes out that were not found again."""
        self.withdrawn |= {each.episode_id for each in episodes}

    def episodes(self) -> list[Episode]:
        """The new record."""
        gone, episodes = self.withdrawn, self.catalogue.episodes
        return [episodes[name] for name in in_order(episodes, self._after) if name not in gone]

    def _sees_less(self, new: Episode, old: Episode) -> bool:
        return (
            same_trial.is_partial(new) and not same_trial.is_partial(old) and self._is_shared(old)
        )

    def _is_shared(self, episode: Episode) -> bool:
        """Whether the node or a second recording also witnessed it."""
        recordings = self.catalogue.origins.recordings_of(episode.episode_id)
        return episode.source is None or len({fingerprint for fingerprint, _ in recordings}) > 1


def keep_earlier(folder: Path) -> Path:
    """Copy the record into a results folder of its own, which appears whole or not at all."""
    home = folder / layout.EARLIER
    draft = home / ".new"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for name in _RECORD:
        if (folder / name).exists():
            shutil.copyfile(folder / name, draft / name)
    if (folder / layout.MAPS).exists():
        shutil.copytree(folder / layout.MAPS, draft / layout.MAPS)
    return draft.rename(next(path for n in count(1) if not (path := home / str(n)).exists()))
