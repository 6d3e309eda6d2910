"""Which recordings a results folder holds, and with what settings each was scored."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import as_layer
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.maps.from_settings import map_of
from navmetrics_ros.results.catalogue import Catalogue, Placed
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.results.index import locked
from navmetrics_ros.results.origins import Origin
from navmetrics_ros.results.recordings import Entry as Entry
from navmetrics_ros.results.recordings import RecordingKey, key_of
from navmetrics_ros.results.rescoring import Revision
from navmetrics_ros.results.rules import RULES
from navmetrics_ros.sources.bags.finding import bag_path, files_of
from navmetrics_ros.sources.bags.fingerprint import fingerprint
from navmetrics_ros.sources.bags.splits import METADATA_NAME

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored

_LOG = logging.getLogger(__name__)


class Ledger:
    """Lets a second run skip what is done, and refuses a second opinion on the same bag.

    With `rescore` it takes the second opinion instead, and holds it back until `finish`.
    """

    def __init__(self, settings: Settings, *, rescore: bool = False) -> None:
        self._map_id = grid.id if (grid := map_of(settings)) else ""
        self._settings, self._rescore = settings, rescore
        self.folder = ResultsFolder(settings.out, settings, rescore=rescore)
        self._stored: dict[RecordingKey, Entry | None] = {}
        self._entries: dict[RecordingKey, Entry] = {}
        self._namesakes: dict[str, tuple[list[Entry], list[Episode]]] = {}
        self._held: list[tuple[Entry, list[Scored]]] = []

    def entry(self, path: Path, settings: Settings) -> tuple[Entry, Settings]:
        """The line that stands for scoring this recording, and the settings to do it with: a
        recording that is scored again keeps its labels."""
        content = fingerprint(files_of(bag_path(path)).files)
        if self._rescore and (known := self._earlier((content, settings.namespace))):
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
        known = self._known(entry) or entry
        return (
            known["path"] if known["done"] and (self._rescore or self._is_intact(known)) else None
        )

    def check(self, entry: Entry) -> None:
        """Refuse a recording that the folder holds as scored with other settings."""
        known = self._known(entry) or entry
        if changes := _changes(known, entry):
            alias = f" (as {known['path']})" if known["path"] != entry["path"] else ""
            raise NavmetricsError(
                f"{entry['path']} is in {self.folder.path} already{alias}, scored with "
                f"{changes[0]}. Use the same settings, or another folder"
                + ("." if self._rescore else ", or --rescore.")
            )

    def store(
        self,
        entry: Entry,
        settings: Settings,
        batches: Iterable[list[Scored]],
        keep: Callable[[Episode], None] = lambda episode: None,
    ) -> Counter[str]:
        """Add a recording's episodes, and count what became of them. Each goes to `keep`."""
        if self._rescore:
            self._hold(entry, [each for batch in batches for each in batch])
            return Counter()
        origin, kinds, twins = self._origin(entry), Counter[str](), list[str]()
        for scored in filter(None, self._gathered(batches, entry, origin)):
            if not self._known(entry):
                self._note(entry)
            placings = self.folder.store(scored, settings, origin)
            kinds.update(each.kind for each in placings)
            twins += _twins(placings)
            for each in placings:
                keep(each.scored.episode)
        in_doubt = origin.perhaps and kinds["recut"]
        self._note({**entry, "done": True, "listed": not in_doubt}, origin)
        with self._catalogue() as catalogue:
            self._report(entry, kinds, twins, catalogue)
        return kinds

    def finish(self) -> Revision | None:
        """Put what was scored again in the place of the stored episodes."""
        if not self._held:
            return None
        origins = [self._origin(entry) for entry, _ in self._held]
        with self.folder.revise(self._settings) as revision:
            for (entry, scored), origin in zip(self._held, origins, strict=True):
                placings = revision.take(scored, origin)
                kinds = Counter[str](each.kind for each in placings)
                self._report(entry, kinds, _twins(placings), revision.catalogue)
            for (entry, _), origin in zip(self._held, origins, strict=True):
                self._settle_namesakes(entry, origin, revision)
        for (entry, _), origin in zip(self._held, origins, strict=True):
            self._note({**entry, "done": True}, origin)
        with locked(self.folder.path) as index:
            void = [a for name in sorted(revision.withdrawn) for a in index.annotations_of(name)]
        for each in void:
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
        with self._catalogue() as catalogue:
            found = map(catalogue.index.get, catalogue.origins.episodes_of(key_of(entry)))
            return sum(Flag.scoring_failed.name in each.flags for each in found if each)

    @contextmanager
    def _catalogue(self) -> Iterator[Catalogue]:
        with locked(self.folder.path) as index:
            yield Catalogue(index)

    def _earlier(self, key: RecordingKey) -> Entry | None:
        """What the folder said of a recording before this run touched it."""
        if key not in self._stored:
            with locked(self.folder.path) as index:
                self._stored[key] = index.recording(key)
        return self._stored[key]

    def _known(self, entry: Entry) -> Entry | None:
        key = key_of(entry)
        return self._entries.get(key) or (None if self._rescore else self._earlier(key))

    def _has_twin(self, batch: list[Scored], origin: Origin) -> bool:
        with self._catalogue() as catalogue:
            return catalogue.has_twin(batch, origin)

    def _gathered(
        self, batches: Iterable[list[Scored]], entry: Entry, origin: Origin
    ) -> Iterator[list[Scored]]:
        """From the first episode that may be stored already, all at once: only the whole recording
        tells."""
        known = self._known(entry)
        held: list[Scored] = []
        try:
            for batch in batches:
                if known or held or self._has_twin(batch, origin):
                    held += batch
                else:
                    yield batch
        except Exception:
            yield held
            raise
        yield held

    def _hold(self, entry: Entry, scored: list[Scored]) -> None:
        known = self._earlier(key_of(entry))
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
        self._entries[key_of(entry)] = {**entry, "done": True}

    def _settle_namesakes(self, entry: Entry, origin: Origin, revision: Revision) -> None:
        """An episode that no recording of its name holds any more is withdrawn."""
        if not (left := revision.catalogue.unclaimed(origin)):
            return
        name = _name(self._stored[origin.key] or entry)
        absent = [each for each in self._namesakes[name][0] if key_of(each) not in self._entries]
        if not absent:
            revision.withdraw(left)
        elif any(each.kind == "recut" and each.name in origin.met for each in revision.stored):
            raise NavmetricsError(
                f"{self.folder.path} does not say which of the bags called {name} gave which "
                f"episode. Give {listed(each['path'] for each in absent)} along with "
                f"{entry['path']}. Nothing was changed."
            )

    def _report(
        self, entry: Entry, kinds: Counter[str], duplicates: list[str], catalogue: Catalogue
    ) -> None:
        if twins := [catalogue.episodes[name] for name in duplicates]:
            _LOG.warning(
                "%s: %s skipped, stored already from %s: %s.%s",
                entry["path"],
                count_of(len(twins), "duplicate"),
                listed(sorted({each.source or "a live run" for each in twins})),
                listed(each.episode_id for each in twins),
                "" if self._rescore else " --rescore takes this bag's instead.",
            )
        if count := kinds["restored"]:
            _LOG.info("%s: %s restored.", entry["path"], count_of(count, "lost episode"))
        if count := kinds["recut"]:
            _LOG.warning(
                "%s: %s skipped, stored already with other borders. --rescore takes today's.",
                entry["path"],
                count_of(count, "episode"),
            )

    def _is_intact(self, known: Entry) -> bool:
        with self._catalogue() as catalogue:
            if catalogue.lost(key_of(known)):
                return False
            names = catalogue.origins.episodes_of(key_of(known))
        origin = self._origin(known)
        if origin.is_unlisted and self._has_lost_unlisted:
            return False
        return bool(names or origin.unlisted or origin.perhaps)

    def _origin(self, entry: Entry) -> Origin:
        """Release 0.1.0 tied an episode to its recording by name and labels alone."""
        known = self._earlier(key_of(entry))
        if known is None:
            return Origin(key_of(entry), unlisted=self._unlisted_in_splits(entry))
        if known.get("listed"):
            return Origin(key_of(entry))
        name, labels = _name(known), known["settings"]["labels"]
        entries, episodes = self._unlisted_called(name)
        rivals = [each["settings"]["labels"] for each in entries if key_of(each) != key_of(known)]
        ours = [e for e in episodes if not rivals or labels.items() <= e.labels.items()]
        shared = {
            e.episode_id for e in ours if any(each.items() <= e.labels.items() for each in rivals)
        }
        alone = frozenset(each.episode_id for each in ours) - shared
        return Origin(key_of(entry), is_unlisted=True, unlisted=alone, perhaps=frozenset(shared))

    def _unlisted_in_splits(self, entry: Entry) -> frozenset[str]:
        """Release 0.1.0 took some splits of one recording for recordings of their own."""
        files = files_of(bag_path(Path(entry["path"]))).files if self._unlisted else ()
        keys = {
            (fingerprint([file]), key_of(entry)[1]) for file in files if file.name in self._unlisted
        }
        splits = filter(None, map(self._earlier, keys))
        return frozenset(name for split in splits for name in self._origin(split).unlisted)

    def _unlisted_called(self, name: str) -> tuple[list[Entry], list[Episode]]:
        if name not in self._namesakes:
            entries = self._unlisted.get(name, [])
            with locked(self.folder.path) as index:
                self._namesakes[name] = entries, index.without_origin(name)
        return self._namesakes[name]

    @cached_property
    def _unlisted(self) -> dict[str, list[Entry]]:
        by_name: dict[str, list[Entry]] = {}
        with locked(self.folder.path) as index:
            for entry in index.unlisted_recordings():
                by_name.setdefault(_name(entry), []).append(entry)
        return by_name

    @cached_property
    def _has_lost_unlisted(self) -> bool:
        with locked(self.folder.path) as index:
            return bool(index.lost_without_origin())

    def _note(self, entry: Entry, origin: Origin | None = None) -> None:
        self.folder.note_recording(entry, origin)
        self._entries[key_of(entry)] = entry


def _twins(placings: list[Placed]) -> list[str]:
    return [each.name for each in placings if each.kind == "duplicate"]


def _name(entry: Entry) -> str:
    path = Path(entry["path"]).absolute()
    return path.parent.name if path.name == METADATA_NAME else path.name


def _changes(known: Entry, entry: Entry) -> list[str]:
    """Apart from the rules, which the folder checks."""
    return [
        f"{name} {known['settings'][name]!r}, not {value!r}"
        for name, value in entry["settings"].items()
        if name not in RULES and known["settings"].get(name, value) != value
    ]
