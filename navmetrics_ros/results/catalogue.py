"""Finding each scored episode's place in a folder: as a new trial, or as one that is there."""

from __future__ import annotations

import math
from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from navmetrics_ros.core.episode import WALL_TIME_S, Episode, episode_id
from navmetrics_ros.results import same_trial
from navmetrics_ros.results.index import Index
from navmetrics_ros.results.origins import Origin, Origins
from navmetrics_ros.results.recordings import RecordingKey

if TYPE_CHECKING:
    from navmetrics_ros.core.arrays import Floats
    from navmetrics_ros.scoring.scorer import Scored

_MOVED_BORDER_M = 0.3
_SAME_PLACE_M = 0.02

Kind = Literal["new", "restored", "again", "duplicate", "recut"]


@dataclass(frozen=True)
class Placed:
    """An episode under the id that it has in the folder.

    `again` is stored from the same recording and `duplicate` from another source. `recut` shares
    time with a stored episode of the same recording, but is not plainly the same trial.
    """

    scored: Scored
    kind: Kind

    @property
    def name(self) -> str:
        """The episode's id."""
        return self.scored.episode.episode_id


class Catalogue:
    """The episodes of a folder, and those that are about to be, while its lock is held."""

    def __init__(self, index: Index) -> None:
        self.index, self.origins = index, Origins(index)
        self.episodes = ChainMap[str, Episode]({}, index)  # type: ignore[arg-type]
        self._kept: dict[object, list[str]] = defaultdict(list)
        self._unwritten: dict[str, Floats] = {}

    def place(
        self, batch: Sequence[Scored], origin: Origin | None, *, foremost: Collection[str] = ()
    ) -> Iterator[Placed]:
        """What each episode is to the folder. `keep` one before asking for the next. A twin among
        the `foremost` makes a duplicate even of an episode that has a place of its own."""
        episodes = [each.episode for each in batch]
        own = self.own(origin) if origin else []
        # The same places at the same times are the same run, by the wall clock or by a random id.
        traced = [
            old
            for each in batch
            for old in self._retraced(each, origin)
            if _is_dated(old) or self._share_a_rare_id(each.episode, old)
        ]
        rivals = {each.episode_id: each for each in (*own, *traced)}
        pairs, recut = same_trial.pair_up(episodes, list(rivals.values()))
        if origin:
            self.origins.link((each.episode_id for each in own), origin.key)
            self._note_other_runs(batch, origin)
        lost = self._lost_ids([s for i, s in enumerate(batch) if i not in pairs], origin)
        for index, scored in enumerate(batch):
            kind: Kind
            if foremost and (twin := self._twin(scored, origin, among=foremost)):
                name, kind = twin, "duplicate"
            elif index in pairs:
                name, kind = pairs[index], "again"
            elif scored in lost:
                name, kind = lost[scored], "restored"
            elif index not in recut and (twin := self._twin(scored, origin)):
                name, kind = twin, "duplicate"
            else:
                name = next(each for each in _ids(scored.episode, origin) if self._is_free(each))
                is_recut = index in recut or self._retraced(scored, origin)
                kind = "recut" if is_recut else "new"
            if origin and kind != "recut":
                origin.met.add(name)
                self.origins.link([name], origin.key)
            yield Placed(replace(scored, episode=scored.episode.changed(episode_id=name)), kind)

    def has_twin(self, batch: Sequence[Scored], origin: Origin) -> bool:
        """Whether an episode looks like one from another source."""
        return any(self._twin(each, origin) for each in batch)

    def keep(self, scored: Scored) -> None:
        """Count an episode as stored."""
        episode, name = scored.episode, scored.episode.episode_id
        self.episodes[name], self._unwritten[name] = episode, scored.paths.driven
        live = episode.source is None
        if episode.goal_id:
            self._kept[episode.goal_id, live].append(name)
        if episode.start_time is not None:
            self._kept[_slot(episode), bool(episode.goal_id), live].append(name)

    def own(self, origin: Origin) -> list[Episode]:
        """The stored episodes of a recording that this pass has not met yet."""
        names = self.origins.episodes_of(origin.key) | origin.unlisted
        return [self.episodes[name] for name in sorted(names - origin.met) if name in self.episodes]

    def unclaimed(self, origin: Origin) -> list[Episode]:
        """The episodes that may be this recording's, and that none has been found to hold."""
        names = (name for name in origin.perhaps if name not in self.origins)
        return [self.episodes[name] for name in names if name in self.episodes]

    def lost(self, key: RecordingKey, *, but: Collection[str] = ()) -> set[str]:
        """The ids of a recording's episodes that the record lacks."""
        names = self.origins.episodes_of(key).difference(but)
        return {name for name in names if name not in self.episodes}

    def predecessors(self) -> dict[str, str]:
        """For each episode, the one that was first stored just before it, or ""."""
        present = set(self.episodes)
        names = [name for name in self.index.as_first_stored() if name in present]
        return dict(zip(names, ["", *names], strict=False))

    def _is_free(self, name: str) -> bool:
        return not (self._is_known(name) or self.index.is_annotated(name))

    def _is_known(self, name: str) -> bool:
        return name in self.episodes or name in self.origins

    def _twin(
        self, scored: Scored, origin: Origin | None, *, among: Collection[str] = ()
    ) -> str | None:
        for old, is_same in self._comparisons(scored, origin):
            if among and old.episode_id not in among:
                continue
            if is_same and not (origin and self._is_another_run(scored.episode, old, origin)):
                return old.episode_id
        return None

    def _comparisons(self, scored: Scored, origin: Origin | None) -> Iterator[tuple[Episode, bool]]:
        """Each stored episode that could be the same trial, and whether it looks so."""
        new = scored.episode
        first_ids = _first_ids(new, origin)
        for name in self._candidates(new, origin):
            old = self.episodes.get(name)
            if old is None or (origin and self._is_apart(name, origin)):
                continue
            maybe_own = origin and name in origin.perhaps and name not in self.origins
            exact = None not in (new.source, old.source) and not maybe_own
            namesake = new.changed(episode_id=name) if name in first_ids else new
            driven, stored = scored.paths.driven, partial(self._driven, name)
            yield old, same_trial.is_same_trial(namesake, driven, old, stored, exact=exact)

    def _note_other_runs(self, batch: Sequence[Scored], origin: Origin) -> None:
        """Deterministic runs can agree in one episode. If they differ in any, they are two."""
        alike: set[RecordingKey] = set()
        for scored in batch:
            keys = {
                key
                for old, is_same in self._comparisons(scored, origin)
                if is_same and _are_rivals(scored.episode, old)
                for key in self.origins.recordings_of(old.episode_id)
            }
            origin.compared.append((scored.episode, keys))
            alike |= keys
        for key in alike:
            names = (n for n in self.origins.episodes_of(key) if not self._is_apart(n, origin))
            theirs = [self.episodes[name] for name in names if name in self.episodes]
            unmatched = (new for new, keys in origin.compared if key not in keys)
            if any(_are_rivals(new, old) for new in unmatched for old in theirs):
                origin.other_runs.add(key)

    def _is_another_run(self, new: Episode, old: Episode, origin: Origin) -> bool:
        keys = self.origins.recordings_of(old.episode_id)
        return bool(keys) and keys <= origin.other_runs and same_trial.needs_a_copy(new, old)

    def _candidates(self, new: Episode, origin: Origin | None) -> list[str]:
        namesakes = []
        for name in _ids(new, origin):
            if self._is_free(name):
                break
            namesakes.append(name)
        near = list(self._near(new, live=True))
        # Where only a copy can be the same trial, it has the same id. On simulated time the other
        # recordings' episodes at this instant can be thousands.
        by_id = new.source is not None and not (origin and origin.perhaps)
        near += self._near(new, live=False, but_copies=by_id)
        if not origin:
            # The node names a goal alike each time that it hears it.
            near = [name for name in near if name in self.origins]
        return list(dict.fromkeys([*namesakes, *near]))

    def _near(self, new: Episode, *, live: bool, but_copies: bool = False) -> Iterator[str]:
        """The episodes with this goal id, and those at this time where either lacks one."""
        if new.goal_id and (same_trial.is_random(new.goal_id) or not but_copies):
            yield from self.index.with_goal(new.goal_id, live=live)
            yield from self._kept.get((new.goal_id, live), ())
        if new.start_time is not None:
            slots = range(_slot(new) - 1, _slot(new) + 2)
            span_s = slots.start * same_trial.BORDER_S, slots.stop * same_trial.BORDER_S
            labels = None if live or new.source is None else new.labels
            for has_id in (False,) if new.goal_id else (True,) if but_copies else (False, True):
                yield from self.index.starting_in(span_s, has_id=has_id, live=live, labels=labels)
                yield from (n for slot in slots for n in self._kept.get((slot, has_id, live), ()))

    def _retraced(self, scored: Scored, origin: Origin | None) -> list[Episode]:
        """The episodes that may be this recording's, and share part of this drive."""
        new, driven = scored.episode, scored.paths.driven
        return [
            old
            for old in (self.unclaimed(origin) if origin else ())
            if same_trial.overlap(new, old)
            if self._share_a_rare_id(new, old)
            or same_trial.share_track(new, driven, old, self._driven(old.episode_id))
        ]

    def _share_a_rare_id(self, new: Episode, old: Episode) -> bool:
        """Whether a random goal id, which no other has, vouches for them. Another release may have
        drawn the track otherwise."""
        return (
            new.goal_id == old.goal_id
            and same_trial.is_random(goal_id := new.goal_id or "")
            and self.index.with_goal(goal_id, live=False) == [old.episode_id]
        )

    def _is_apart(self, name: str, origin: Origin) -> bool:
        """Whether an episode is another of this recording, or another robot's."""
        return any(
            key == origin.key or (key[1] and origin.key[1] and key[1] != origin.key[1])
            for key in self.origins.recordings_of(name)
        )

    def _driven(self, name: str) -> Floats | None:
        if name in self._unwritten:
            return self._unwritten[name]
        paths = self.index.paths_of(name)
        return paths.driven if paths else None

    def _lost_ids(self, batch: Sequence[Scored], origin: Origin | None) -> dict[Scored, str]:
        """The ids of lost lines that these episodes restore. An annotation may wait for one."""
        if origin is None:
            return {}
        listed = self.lost(origin.key, but=origin.met)
        unlisted = self.index.lost_without_origin() if origin.is_unlisted else ()
        own = listed | {name for name in unlisted if not self._is_known(name)}
        found: dict[Scored, str] = {}
        for scored in batch:
            for name in _first_ids(scored.episode, origin):
                waits = self.index.is_annotated(name) and not self._is_known(name)
                if name in listed or (
                    (name in own or waits) and self._retraces(scored, name, _SAME_PLACE_M)
                ):
                    found.setdefault(scored, name)
        # Another release may have given the lost episode another id, and other borders.
        left = [each for each in batch if each not in found]
        fits = {
            name: [each for each in left if self._retraces(each, name, _MOVED_BORDER_M)]
            for name in own - {*found.values()}
        }
        claims = [each for fitting in fits.values() for each in fitting]
        return found | {f[0]: name for name, f in fits.items() if len(f) == 1 == claims.count(f[0])}

    def _retraces(self, scored: Scored, name: str, tolerance_m: float) -> bool:
        driven = self._driven(name)
        return driven is not None and same_trial.have_same_outline(
            scored.paths.driven, driven, tolerance_m
        )


def _ids(episode: Episode, origin: Origin | None) -> Iterator[str]:
    """The evaluator's id, then others for when a different trial has it."""
    name = episode.episode_id
    while True:
        yield name
        name = episode_id(name + "".join(origin.key if origin else ()))


def _first_ids(episode: Episode, origin: Origin | None) -> tuple[str, str]:
    names = _ids(episode, origin)
    return next(names), next(names)


def _are_rivals(new: Episode, old: Episode) -> bool:
    """Whether two recordings' episodes would be one, if one recording were the other's copy."""
    together = new.goal_id == old.goal_id and (new.goal_id or abs(_slot(new) - _slot(old)) <= 1)
    return (
        bool(together or new.episode_id == old.episode_id)
        and same_trial.needs_a_copy(new, old)
        and same_trial.overlap(new, old)
    )


def _is_dated(episode: Episode) -> bool:
    return (episode.start_time or 0.0) > WALL_TIME_S


def _slot(episode: Episode) -> int:
    return math.floor((episode.start_time or 0.0) / same_trial.BORDER_S)
