"""Which recordings a results folder holds, and with what settings each was scored."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.bags.finding import bag_path, files_of
from navmetrics_ros.bags.fingerprint import fingerprint
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.results import layout
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.results.journal import Journal
from navmetrics_ros.settings import Settings
from navmetrics_ros.settings_input import as_layer, map_of

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored

Entry = dict[str, Any]


class Ledger:
    """Lets a second run skip what is done, and refuses a second opinion on the same bag."""

    def __init__(self, settings: Settings) -> None:
        self._map_id = grid.id if (grid := map_of(settings)) else ""
        self.folder = ResultsFolder(settings.out, settings)
        lines = Journal(self.folder.path / layout.RECORDINGS).read_new()
        self._entries = {_key(entry): entry for entry in lines}

    def entry(self, path: Path, settings: Settings) -> Entry:
        """The line that stands for scoring this recording with these settings."""
        used = {**as_layer(settings), "labels": dict(settings.labels), "map": self._map_id}
        del used["out"]
        content = fingerprint(files_of(bag_path(path)).files)
        return {"path": str(path), "fingerprint": content, "settings": used, "done": False}

    def is_done(self, entry: Entry) -> bool:
        """Whether the recording has been scored to its end, with these settings."""
        self.check(entry)
        return bool(self._entries.get(_key(entry), entry)["done"])

    def check(self, entry: Entry) -> None:
        """Refuse a recording that the folder holds as scored with other settings."""
        known = self._entries.get(_key(entry), entry)
        for name, value in entry["settings"].items():
            if known["settings"].get(name, value) != value:
                alias = f" (as {known['path']})" if known["path"] != entry["path"] else ""
                raise NavmetricsError(
                    f"{entry['path']} is in {self.folder.path} already{alias}, scored with {name} "
                    f"{known['settings'][name]!r}, not {value!r}. Use the same settings, or "
                    "another folder."
                )

    def store(self, entry: Entry, settings: Settings, batches: Iterable[list[Scored]]) -> int:
        """Add a recording's episodes, and return how many of them were new."""
        added = 0
        for scored in batches:
            if _key(entry) not in self._entries:
                self._note(entry)
            added += len(self.folder.add(scored, settings))
        if not self.is_done(entry):
            self._note({**entry, "done": True})
        return added

    def _note(self, entry: Entry) -> None:
        self.folder.note_recording(entry)
        self._entries[_key(entry)] = entry


def _key(entry: Entry) -> tuple[str, str]:
    return entry["fingerprint"], entry["settings"]["namespace"]
