"""What all matplotlib figures share: the style, whole names, a legend outside, and fonts."""

from __future__ import annotations

import io
import logging
import textwrap
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

from navmetrics_ros.core.wording import printable
from navmetrics_ros.report.style import MUTED, RULE, TEXT, run_style

_LOG = logging.getLogger(__name__)
_FONT = "DejaVu Sans"
_STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": [_FONT, "Verdana"],
    "font.size": 8.5,
    "text.color": TEXT,
    "axes.labelcolor": TEXT,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "navmetrics",
}
"""SVG keeps its text as text, so the viewer finds a font for any script."""
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


@dataclass(frozen=True)
class Chart:
    """A figure that has yet to be drawn."""

    name: str
    title: str
    draw: Callable[[Figure], None]
    size_in: tuple[float, float] = (3.6, 2.5)

    def render(self, formats: Sequence[str]) -> list[bytes]:
        """The figure as svg, pdf or png files."""
        files = [io.BytesIO() for _ in formats]
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure(figsize=self.size_in, constrained_layout=True)
            self.draw(figure)
            if set(formats) != {"svg"}:
                _add_fonts(figure)
            for file, kind in zip(files, formats, strict=True):
                options = {"format": kind, "metadata": _UNDATED[kind]}
                figure.savefig(file, dpi=200, bbox_inches="tight", pad_inches=0.04, **options)
        return [file.getvalue() for file in files]


def label(text: str, columns: int = 44) -> str:
    """A user's whole text, wrapped, in which matplotlib finds no formula and no hidden entry."""
    text = printable(text)
    if any(unicodedata.east_asian_width(character) in "WF" for character in text):
        columns //= 2
    return " " * text.startswith("_") + textwrap.fill(text, columns).replace("$", r"\$")


def line_style(run: int) -> dict[str, Any]:
    """matplotlib's options for one run's lines."""
    dashes = run_style(run).dashes
    return {"color": run_style(run).colour, "linestyle": (0, dashes) if dashes else "-"}


def add_legend(figure: Any) -> None:
    """Below the figure, where it covers nothing. The saved picture grows to hold it."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    if entries:
        columns = int(figure.get_figwidth() * 14 / (max(map(len, entries)) + 7))
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 0}
        figure.legend(list(entries.values()), list(entries), ncol=max(1, columns), **place)


def _add_fonts(figure: Figure) -> None:
    for text in figure.findobj(Text):
        if lacking := frozenset(text.get_text()) - _characters(font_manager.findfont(_FONT)):
            text.set_fontfamily([*_fonts_with(lacking), "sans-serif"])


@cache
def _fonts_with(characters: frozenset[str]) -> list[str]:
    """An installed font that has these characters, and Latin ones, if there is one."""
    for font in font_manager.fontManager.ttflist:
        is_usable = "Last Resort" not in font.name and Path(font.fname).exists()
        if is_usable and characters | {"a"} <= _characters(font.fname):
            return [font.name]
    _LOG.warning(
        "No installed font has %s, so PDF and PNG figures show boxes. Install one, as with `sudo "
        "apt install fonts-noto-cjk`, and delete matplotlib's font cache.",
        "".join(sorted(characters)),
    )
    return []


@cache
def _characters(font_file: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(font_file).get_charmap())) | {"\n"}
