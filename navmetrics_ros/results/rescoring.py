"""Putting a new reading of recordings in the place of the stored one."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from navmetrics_ros.results import layout, same_trial
from navmetrics_ros.results.catalogue import Catalogue, Placed
from navmetrics_ros.results.origins import Origin
from navmetrics_ros.results.record import in_order
from navmetrics_ros.scoring.episode import Episode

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
    withdrawn: list[Episode] = field(default_factory=list)
    earlier: Path | None = None
    """Where the record that this replaces is kept."""
    _after: dict[str, str] = field(default_factory=dict)

    def take(self, batch: Sequence[Scored], origin: Origin) -> list[Placed]:
        """Replace a recording's episodes."""
        catalogue, found = self.catalogue, [each.episode for each in batch]
        own, placings = catalogue.own(origin, found), []
        previous = min(own, key=lambda each: each.start_time or 0.0).episode_id if own else None
        for placed in catalogue.place(batch, origin):
            new, old = placed.scored.episode, catalogue.episodes.get(placed.name)
            if old:
                new = replace(new, labels={**old.labels, **new.labels}) if not old.source else new
                placed = replace(placed, scored=replace(placed.scored, episode=new))
            elif previous:
                self._after[placed.name] = previous
            placings.append(placed)
            previous = placed.name if own else None
            origin.met.add(placed.name)
            catalogue.origins.link([placed.name], origin.key)
            sees_less = old and same_trial.is_partial(new) and not same_trial.is_partial(old)
            if not (old and sees_less and self._is_shared(old)):
                catalogue.keep(placed.scored)
                self.stored.append(placed)
        for old in own:
            if old.episode_id not in origin.met and (
                not self._is_shared(old) or any(same_trial.overlap(old, new) for new in found)
            ):
                self.withdrawn.append(old)
        return placings

    def episodes(self) -> list[Episode]:
        """The new record."""
        gone, episodes = {each.episode_id for each in self.withdrawn}, self.catalogue.episodes
        return [episodes[name] for name in in_order(episodes, self._after) if name not in gone]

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
