"""Which recordings a results folder holds, and with what settings each was scored."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import as_layer
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.maps.from_settings import map_of
from navmetrics_ros.results import layout
from navmetrics_ros.results.catalogue import Placed
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.results.origins import Origin, RecordingKey
from navmetrics_ros.results.record import Record
from navmetrics_ros.results.rescoring import Revision
from navmetrics_ros.results.rules import RULES
from navmetrics_ros.sources.bags.finding import bag_path, files_of
from navmetrics_ros.sources.bags.fingerprint import fingerprint
from navmetrics_ros.sources.bags.splits import METADATA_NAME

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored

Entry = dict[str, Any]

_LOG = logging.getLogger(__name__)


class Ledger:
    """Lets a second run skip what is done, and refuses a second opinion on the same bag.

    With `rescore` it takes the second opinion instead, and holds it back until `finish`.
    """

    def __init__(self, settings: Settings, *, rescore: bool = False) -> None:
        self._map_id = grid.id if (grid := map_of(settings)) else ""
        self._settings, self._rescore = settings, rescore
        self.folder = ResultsFolder(settings.out, settings, rescore=rescore)
        lines = Journal(self.folder.path / layout.RECORDINGS).read_new()
        self._earlier = {_key(entry): entry for entry in lines if _is_whole(entry)}
        self._entries = {} if rescore else dict(self._earlier)
        self._held: list[tuple[Entry, list[Scored]]] = []

    def entry(self, path: Path, settings: Settings) -> tuple[Entry, Settings]:
        """The line that stands for scoring this recording, and the settings to do it with: a
        recording that is scored again keeps its labels."""
        content = fingerprint(files_of(bag_path(path)).files)
        if self._rescore and (known := self._earlier.get((content, settings.namespace))):
            labels = {**known["settings"]["labels"], **settings.labels}
            settings = replace(settings, labels={key: text for key, text in labels.items() if text})
        used = {**as_layer(settings), "labels": dict(settings.labels), "map": self._map_id}
        del used["out"]
        entry = {"path": str(path), "fingerprint": content, "settings": used}
        return {**entry, "done": False, "listed": True}, settings

    def done_as(self, entry: Entry) -> str | None:
        """The path under which the recording was scored to its end with these settings, if the
        folder still has all that it gave."""
        self.check(entry)
        known = self._entries.get(_key(entry), entry)
        return (
            known["path"] if known["done"] and (self._rescore or self._is_intact(known)) else None
        )

    def check(self, entry: Entry) -> None:
        """Refuse a recording that the folder holds as scored with other settings."""
        known = self._entries.get(_key(entry), entry)
        if changes := _changes(known, entry):
            alias = f" (as {known['path']})" if known["path"] != entry["path"] else ""
            raise NavmetricsError(
                f"{entry['path']} is in {self.folder.path} already{alias}, scored with "
                f"{changes[0]}. Use the same settings, or another folder"
                + ("." if self._rescore else ", or --rescore.")
            )

    def store(
        self, entry: Entry, settings: Settings, batches: Iterable[list[Scored]]
    ) -> list[Placed]:
        """Add a recording's episodes, and say what became of each."""
        if self._rescore:
            self._hold(entry, [each for batch in batches for each in batch])
            return []
        origin, placings = self._origin(entry), []
        for scored in filter(None, self._gathered(batches, origin)):
            if _key(entry) not in self._entries:
                self._note(entry)
            placings += self.folder.store(scored, settings, origin)
        in_doubt = origin.perhaps and any(each.kind == "recut" for each in placings)
        self._note({**entry, "done": True, "listed": not in_doubt}, origin)
        self._report(entry, placings)
        return placings

    def finish(self) -> Revision | None:
        """Put what was scored again in the place of the stored episodes."""
        if not self._held:
            return None
        origins = [self._origin(entry) for entry, _ in self._held]
        with self.folder.revise(self._settings) as revision:
            for (entry, scored), origin in zip(self._held, origins, strict=True):
                self._report(entry, revision.take(scored, origin))
            for (entry, _), origin in zip(self._held, origins, strict=True):
                self._settle_namesakes(entry, origin, revision)
        for (entry, _), origin in zip(self._held, origins, strict=True):
            self._note({**entry, "done": True}, origin)
        gone = revision.withdrawn
        for each in Record(self.folder.path).annotations if gone else ():
            if each.episode_id in gone:
                said = {name: value for name, value in vars(each).items() if value is not None}
                _LOG.warning(
                    "An annotation applies no more, as its episode is not found again as one "
                    "trial: %s. Look it up in %s, and annotate the right episode.",
                    ", ".join(f"{name} {value!r}" for name, value in said.items()),
                    revision.earlier,
                )
        return revision

    def failures(self, entry: Entry) -> int:
        """How many of a recording's stored episodes could not be scored."""
        catalogue = self.folder.catalogue
        names = catalogue.origins.episodes_of(_key(entry)) & catalogue.episodes.keys()
        return sum(Flag.scoring_failed.name in catalogue.episodes[name].flags for name in names)

    def _gathered(self, batches: Iterable[list[Scored]], origin: Origin) -> Iterator[list[Scored]]:
        """From the first episode that may be stored already, all at once: only the whole recording
        tells."""
        known = origin.key in self._entries
        held: list[Scored] = []
        try:
            for batch in batches:
                if known or held or self.folder.catalogue.has_twin(batch, origin):
                    held += batch
                else:
                    yield batch
        except Exception:
            yield held
            raise
        yield held

    def _hold(self, entry: Entry, scored: list[Scored]) -> None:
        known = self._earlier.get(_key(entry))
        failures = sum(Flag.scoring_failed.name in each.episode.flags for each in scored)
        if known and failures > self.failures(entry):
            raise NavmetricsError(
                f"{entry['path']} keeps its stored episodes, as {failures} could not be scored "
                "again. Please report this."
            )
        if known and (changes := _changes(known, entry)):
            _LOG.info("The earlier scores were made with %s.", "; ".join(changes))
        grids = {
            each.grid.id: each.grid for _, held in self._held[-1:] for each in held if each.grid
        }
        scored = [replace(s, grid=s.grid and grids.get(s.grid.id, s.grid)) for s in scored]
        self._held.append((entry, scored))
        self._entries[_key(entry)] = {**entry, "done": True}

    def _settle_namesakes(self, entry: Entry, origin: Origin, revision: Revision) -> None:
        """An episode that no recording of its name holds any more is withdrawn."""
        if not (left := revision.catalogue.unclaimed(origin)):
            return
        name = _name(self._earlier[origin.key])
        absent = [each for each in self._unlisted[name][0] if _key(each) not in self._entries]
        if not absent:
            revision.withdraw(left)
        elif any(each.kind == "recut" and each.name in origin.met for each in revision.stored):
            raise NavmetricsError(
                f"{self.folder.path} does not say which of the bags called {name} gave which "
                f"episode. Give {listed(each['path'] for each in absent)} along with "
                f"{entry['path']}. Nothing was changed."
            )

    def _report(self, entry: Entry, placings: list[Placed]) -> None:
        stored = self.folder.catalogue.episodes
        if twins := [stored[each.name] for each in placings if each.kind == "duplicate"]:
            _LOG.warning(
                "%s: %s skipped, stored already from %s: %s.%s",
                entry["path"],
                count_of(len(twins), "duplicate"),
                listed(sorted({each.source or "a live run" for each in twins})),
                listed(each.episode_id for each in twins),
                "" if self._rescore else " --rescore takes this bag's instead.",
            )
        if count := sum(each.kind == "restored" for each in placings):
            _LOG.info("%s: %s restored.", entry["path"], count_of(count, "lost episode"))
        if count := sum(each.kind == "recut" for each in placings):
            _LOG.warning(
                "%s: %s skipped, stored already with other borders. --rescore takes today's.",
                entry["path"],
                count_of(count, "episode"),
            )

    def _is_intact(self, known: Entry) -> bool:
        catalogue = self.folder.catalogue
        names = catalogue.origins.episodes_of(_key(known))
        if not all(name in catalogue.episodes for name in names):
            return False
        origin = self._origin(known)
        if origin.is_unlisted and self._has_lost_unlisted:
            return False
        return bool(names or origin.unlisted or origin.perhaps)

    def _origin(self, entry: Entry) -> Origin:
        """Release 0.1.0 tied an episode to its recording by name and labels alone."""
        known = self._earlier.get(_key(entry))
        if known is None or known.get("listed"):
            return Origin(_key(entry))
        name, labels = _name(known), known["settings"]["labels"]
        entries, episodes = self._unlisted[name]
        rivals = [each["settings"]["labels"] for each in entries if each is not known]
        ours = [e for e in episodes if not rivals or labels.items() <= e.labels.items()]
        shared = {
            e.episode_id for e in ours if any(each.items() <= e.labels.items() for each in rivals)
        }
        alone = frozenset(each.episode_id for each in ours) - shared
        return Origin(_key(entry), is_unlisted=True, unlisted=alone, perhaps=frozenset(shared))

    @cached_property
    def _unlisted(self) -> dict[str, tuple[list[Entry], list[Episode]]]:
        by_name: dict[str, tuple[list[Entry], list[Episode]]] = defaultdict(lambda: ([], []))
        for entry in self._earlier.values():
            if not entry.get("listed"):
                by_name[_name(entry)][0].append(entry)
        catalogue = self.folder.catalogue
        for name, episode in catalogue.episodes.items():
            if episode.source and name not in catalogue.origins:
                by_name[episode.source][1].append(episode)
        return by_name

    @cached_property
    def _has_lost_unlisted(self) -> bool:
        return bool(self.folder.catalogue.lost_unlisted())

    def _note(self, entry: Entry, origin: Origin | None = None) -> None:
        self.folder.note_recording(entry, origin)
        self._entries[_key(entry)] = entry


def _key(entry: Entry) -> RecordingKey:
    return entry["fingerprint"], entry["settings"]["namespace"]


def _name(entry: Entry) -> str:
    path = Path(entry["path"]).absolute()
    return path.parent.name if path.name == METADATA_NAME else path.name


def _is_whole(entry: Entry) -> bool:
    """A line that is not only costs the time to read its recording again."""
    used = entry.get("settings")
    return (
        isinstance(used, dict)
        and isinstance(used.get("labels"), dict)
        and "done" in entry
        and all(isinstance(each, str) for each in map(entry.get, ("path", "fingerprint")))
        and isinstance(used.get("namespace"), str)
    )


def _changes(known: Entry, entry: Entry) -> list[str]:
    """Apart from the rules, which the folder checks."""
    return [
        f"{name} {known['settings'][name]!r}, not {value!r}"
        for name, value in entry["settings"].items()
        if name not in RULES and known["settings"].get(name, value) != value
    ]
