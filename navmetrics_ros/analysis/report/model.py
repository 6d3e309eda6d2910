"""What a report shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.estimates import Estimate
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episode import Episode, Paths

# Okabe and Ito's colours. Dashes, markers and hatching say the same again without colour.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
_DASHES = ((), (4, 2), (1, 2), (6, 2, 1, 2))
_MARKERS = "os^DvPX"
_HATCHES = ("", "////", "....", "xxxx")


@dataclass(frozen=True)
class Style:
    """How one run is drawn. `dashes` are in line widths."""

    colour: str
    dashes: tuple[int, ...]
    marker: str
    hatch: str

    @classmethod
    def number(cls, index: int) -> Style:
        """The style of the run at this position."""
        colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
        return cls(colour, _DASHES[index % len(_DASHES)], marker, _HATCHES[index % len(_HATCHES)])


@dataclass(frozen=True, eq=False)
class Entry:
    """One episode, as the report's rules score it."""

    episode: Episode
    paths: Paths
    run: int
    group: str
    route: str


@dataclass(frozen=True, eq=False)
class Run:
    """One side of the comparison, or one folder."""

    name: str
    style: Style
    folders: Sequence[str]
    settings: Sequence[Mapping[str, Any]]
    entries: Sequence[Entry]
    """Those that count."""
    excluded: Sequence[Entry]
    overall: Mapping[str, Estimate]
    groups: Mapping[str, Mapping[str, Estimate]]
    """By group, then by measure key."""


@dataclass(frozen=True, eq=False)
class Report:
    """Everything on the page. Without a comparison, the runs stand side by side."""

    runs: Sequence[Run]
    comparison: Comparison | None
    refusal: str
    """Why the runs could not be brought to the same rules, if so."""
    by: tuple[str, ...]
    notes: Sequence[str]
    maps: Mapping[str, Grid]

    @property
    def entries(self) -> list[Entry]:
        """The episodes that count, of every run."""
        return [entry for run in self.runs for entry in run.entries]

    @property
    def radii(self) -> list[float]:
        """The success radii in force: one, unless the runs could not be reconciled."""
        return sorted({entry.episode.success_radius for entry in self.entries})

    def map_of(self, entries: Sequence[Entry]) -> str | None:
        """The id of the first map that these episodes have."""
        return next((e.episode.map_id for e in entries if e.episode.map_id in self.maps), None)

    def by_map(self) -> list[list[Entry]]:
        """The episodes that can be drawn, by map and the busiest first. No map is one more."""
        found = defaultdict(list)
        for entry in filter(_drawable, self.entries):
            found[self.map_of([entry])].append(entry)
        return sorted(found.values(), key=len, reverse=True)

    def by_route(self) -> dict[str, list[Entry]]:
        """The episodes that can be drawn, by route. Routes where the sides disagree come first."""
        worst = self.comparison.disagreements if self.comparison else ()
        found: dict[str, list[Entry]] = {each.route: [] for each in worst}
        for entry in filter(_drawable, self.entries):
            found.setdefault(entry.route, []).append(entry)
        return {route: entries for route, entries in found.items() if entries}


def _drawable(entry: Entry) -> bool:
    return bool(len(entry.paths.driven) or entry.episode.start or entry.episode.goal)
