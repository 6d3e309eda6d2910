"""How runs are told apart: by Okabe and Ito's colours, and always by line and marker too."""

from __future__ import annotations

from dataclasses import dataclass

TEXT, MUTED, RULE = "#1c2530", "#5b6773", "#dfe3e8"
REFERENCE, GOAL, BELIEF = "#7b8794", "#009e73", "#8e44ad"

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
_DASHES = ((), (4, 2), (6, 2, 1, 2), (2, 2), (9, 3))
_MARKERS = "osD^v<>"
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")


@dataclass(frozen=True)
class RunStyle:
    """One run's appearance."""

    colour: str
    dashes: tuple[int, ...]
    """In line widths. Empty for a solid line."""
    marker: str
    hatch: str


def overlay_width(place: int, places: int) -> float:
    """Relative to a lone line. Each run is narrower than the one under it, so all stay in view."""
    return 1 + 2 * (places - 1 - place) / max(places - 1, 1)


def run_style(run: int) -> RunStyle:
    """The style of the run with this index."""
    return RunStyle(
        _COLOURS[run % len(_COLOURS)],
        _DASHES[run % len(_DASHES)],
        _MARKERS[run % len(_MARKERS)],
        _HATCHES[run % len(_HATCHES)],
    )
