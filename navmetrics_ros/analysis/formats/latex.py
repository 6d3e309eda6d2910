"""Results as booktabs tables, to `\\input` into a paper or to compile alone."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from navmetrics_ros.analysis.comparison import Comparison
from navmetrics_ros.analysis.formats import tables
from navmetrics_ros.core.wording import printable

_OPENING = r"""% Needs \usepackage{booktabs}. With graphicx too, a table that is too wide is shrunk.
% The next two lines and the last let it compile alone.
\ifdefined\section\else\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}
\def\navmetricsend{\end{document}}\fi"""
_CLOSING = r"\csname navmetricsend\endcsname"
_GROUPS_A_TABLE, _ROWS_A_TABLE = 6, 18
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
    parts = []
    head = ("", "n", *(measure.title for measure in comparison.measures))
    caption = f"{tables.caption(comparison)} Bold marks a gap whose interval excludes zero."
    blocks = tables.blocks(comparison)
    for start in range(0, len(blocks), _GROUPS_A_TABLE):
        shown = blocks[start : start + _GROUPS_A_TABLE]
        body = "\n\\midrule\n".join(_block(name, rows) for name, rows in shown)
        doubts = " ".join(
            f"{name}, {each}" if name else each
            for name, rows in shown
            for each in tables.doubts_of(rows, comparison.measures)
        )
        parts.append(_table(caption + _footnote(doubts), list(map(escape, head)), body))
    for table in tables.side_tables(comparison):
        parts += _floats(table)
    return _file(parts, comparison.notes, tables.verdict(comparison))


def document_text(document: tables.Document) -> str:
    """Every table, across the page. The verdict and the notes are comments."""
    parts = [part for table in document.tables for part in _floats(table)]
    return _file(parts, document.notes, document.verdict)


def compact_text(document: tables.Document) -> str:
    """The main table without its intervals, one column of a paper wide."""
    return _file(_floats(document.tables[0], compact=True), document.notes, document.verdict)


def _file(parts: Iterable[str], notes: Iterable[str], verdict: str) -> str:
    comments = [f"% {printable(text)}" for text in (verdict, *(f"Note: {x}" for x in notes))]
    return "\n\n".join([_OPENING, "\n".join(comments), *parts, _CLOSING]) + "\n"


def _floats(table: tables.Table, *, compact: bool = False) -> Iterator[str]:
    size = _ROWS_A_TABLE * (2 if compact else 1)
    for start in range(0, len(table.rows), size):
        part = replace(table, rows=table.rows[start : start + size])
        lines = []
        for name, *cells in part.rows:
            lines.append(_line([escape(str(name)), *map(_starred, cells)]))
            if not compact and any(map(_interval, cells)):
                lines.append(_line(["", *map(_interval, cells)]))
        caption = f"{table.title}. " * bool(table.title) + part.legend(best="Bold", marked="*")
        if compact:
            caption = caption.replace(" with 95% intervals,", "")
        head = list(map(_narrow if compact else escape, table.head))
        caption = caption.rstrip() + _footnote(" ".join(part.doubts()))
        yield _table(caption, head, "\n".join(lines), compact=compact)


def _footnote(doubts: str) -> str:
    return doubts and f" ? marks a figure that flags put in doubt. {doubts}"


def _narrow(title: str) -> str:
    lines = map(escape, textwrap.wrap(title, 11, break_long_words=False))
    return r"\begin{tabular}[b]{@{}c@{}}" + r"\\".join(lines) + r"\end{tabular}"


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
    span = f"\\multicolumn{{{len(rows[0].cells) + 2}}}{{l}}{{\\textit{{{escape(name)}}}}}"
    lines = [_line([span])] if name else []
    for row in rows:
        lines.append(_line([escape(row.name), row.n, *(_value(x, x.marked) for x in row.cells)]))
        lines.append(_line(["", "", *map(_interval, row.cells)]))
    return "\n".join(lines)


def _interval(cell: str | tables.Cell) -> str:
    interval = "" if isinstance(cell, str) else cell.interval
    return interval and f"{{\\scriptsize {_figure(interval)}}}"


def _starred(cell: str | tables.Cell) -> str:
    return _figure(cell) if isinstance(cell, str) else _value(cell, cell.best, "*" * cell.marked)


def _value(cell: tables.Cell, bold: bool, star: str = "") -> str:
    marks = star + "?" * bool(cell.doubts)
    value = f"\\textbf{{{_figure(cell.value)}}}" if bold else _figure(cell.value)
    return value + (marks and f"\\rlap{{$^{{{marks}}}$}}")


def _figure(text: str) -> str:
    return re.sub("[-+]", r"$\g<0>$", text)


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _table(caption: str, head: Sequence[str], body: str, *, compact: bool = False) -> str:
    kind, size = ("table", "footnotesize") if compact else ("table*", "small")
    lines = (
        f"\\begin{{{kind}}}",
        f"\\centering\\{size}\\setlength{{\\tabcolsep}}{{4pt}}",
        f"\\caption{{{escape(caption)}}}\\smallskip",
        f"\\sbox0{{\\begin{{tabular}}{{l{'c' * (len(head) - 1)}}}",
        r"\toprule",
        _line(head),
        r"\midrule",
        body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
        r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0",
        f"\\end{{{kind}}}",
    )
    return "\n".join(lines)
