"""A comparison as booktabs tables, to `\\input` into a paper or to compile alone."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats import tables
from navmetrics_ros.core.measures import MAIN
from navmetrics_ros.core.wording import printable

_OPENING = r"""% Needs \usepackage{booktabs}. The next two lines and the last let it compile alone.
\ifdefined\section\else\documentclass{article}\usepackage{booktabs}\begin{document}
\def\navmetricsend{\end{document}}\fi"""
_CLOSING = r"\csname navmetricsend\endcsname"
_GROUPS_A_TABLE = 6
"""A float cannot break across pages."""

_SPECIAL = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # In braces, or a row that starts with one is read as part of the \\ before it.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "-": "-{}",
}
_NOT_IN_DEFAULT_FONT = frozenset("«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ")
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        strict=True,
    )
)


def to_latex(comparison: Comparison) -> str:
    """The main table, then agreement and routes. The notes are comments."""
    parts = [_OPENING, "\n".join(f"% Note: {printable(note)}" for note in comparison.notes)]
    head = ("", "n", *(measure.title for measure in MAIN))
    caption = f"{tables.caption(comparison)} Bold marks a gap whose interval excludes zero."
    blocks = tables.blocks(comparison)
    for start in range(0, len(blocks), _GROUPS_A_TABLE):
        shown = blocks[start : start + _GROUPS_A_TABLE]
        body = "\n\\midrule\n".join(_block(name, rows) for name, rows in shown)
        doubts = " ".join(
            f"{name}, {each}" if name else each
            for name, rows in shown
            for each in tables.doubts_of(rows)
        )
        footnote = doubts and f" ? marks a figure that flags put in doubt. {doubts}"
        parts.append(_table(caption + footnote, head, body))
    for table in tables.side_tables(comparison):
        lines = [_line([escape(row[0]), *map(_figure, row[1:])]) for row in table.rows]
        parts.append(_table(f"{table.title}.", table.head, "\n".join(lines)))
    return "\n\n".join(filter(None, [*parts, _CLOSING])) + "\n"


def escape(text: str) -> str:
    """Text that pdflatex prints as it is. A character that it lacks is given by its code."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"-\{\}(?!-)", "-", escaped)


def _character(character: str) -> str:
    if character in _GREEK:
        return f"$\\{_GREEK[character]}$"
    if ord(character) < 0x180 and character not in _NOT_IN_DEFAULT_FONT:
        return _SPECIAL.get(character, character)
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _block(name: str, rows: Sequence[tables.Row]) -> str:
    span = f"\\multicolumn{{{len(MAIN) + 2}}}{{l}}{{\\textit{{{escape(name)}}}}}"
    lines = [_line([span])] if name else []
    for row in rows:
        lines.append(_line([escape(row.name), row.n, *map(_value, row.cells)]))
        intervals = [f"{{\\scriptsize {_figure(cell.interval)}}}" for cell in row.cells]
        lines.append(_line(["", "", *intervals]))
    return "\n".join(lines)


def _value(cell: tables.Cell) -> str:
    value = _figure(cell.value) + "$^?$" * bool(cell.doubts)
    return f"\\textbf{{{value}}}" if cell.marked else value


def _figure(text: str) -> str:
    return re.sub("[-+]", r"$\g<0>$", text)


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _table(caption: str, head: Sequence[str], body: str) -> str:
    lines = (
        r"\begin{table*}",
        r"\centering\small\setlength{\tabcolsep}{3pt}",
        f"\\caption{{{escape(caption)}}}",
        f"\\begin{{tabular}}{{l{'c' * (len(head) - 1)}}}",
        r"\toprule",
        _line(map(escape, head)),
        r"\midrule",
        body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    )
    return "\n".join(lines)
