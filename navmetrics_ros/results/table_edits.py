"""What a person has edited in a copy of episodes.csv, however old the copy is."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results.cells import BLANK, csv_cell, parse_distance_m
from navmetrics_ros.results.table import Columns

_LOG = logging.getLogger(__name__)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
_UNMEASURABLE_DIGITS = 4
_SPREADSHEET_DIGITS = 1e-14


def column_name(heading: str) -> str:
    """The same for `NE m` as for `ne_m`."""
    return "_".join(heading.lower().split())


def edited_cells(
    cells: Mapping[str, str], fixed: Mapping[str, str], states: Sequence[Episode], unread: set[str]
) -> dict[str, str]:
    """Those of a row's `cells` that were edited, blank if they were emptied.

    `states` are all that the episode has been in, the present one last. The row's `fixed` cells,
    which cannot be annotated, tell which of them it was copied from. An edit there is an error,
    and a column that may only have been respelt is added to `unread`.
    """
    columns = Columns.of(list(states))
    names = list(map(column_name, columns.names()))
    rows = [dict(zip(names, columns.values(state), strict=True)) for state in states]
    verdicts = [
        {name: _equals(cell, row.get(name)) for name, cell in fixed.items()} for row in rows
    ]
    agreeing = [sum(map(bool, each.values())) for each in verdicts]
    best = [index for index, count in enumerate(agreeing) if count == max(agreeing)]
    for name, verdict in verdicts[best[-1]].items():
        if verdict is False and name in rows[0] and name != "flags":
            raise NavmetricsError(
                f"{name} is {fixed[name]!r}, not {csv_cell(rows[best[-1]][name])!r}, but only "
                "ne_m, collisions, note and excluded can be annotated. Put it back, or delete "
                "that column."
            )
        if not verdict:
            unread.add(name)
    edited = {}
    for name, cell in cells.items():
        if _is_unchanged(cell, getattr(states[-1], name)):
            continue
        if any(_is_unchanged(cell, getattr(states[index], name)) for index in best):
            _LOG.warning(
                "Episode %s keeps its %s of %r: the table has an earlier value. To go back to "
                "that, annotate the episode by itself.",
                states[-1].episode_id,
                name,
                getattr(states[-1], name),
            )
            continue
        for index in best:
            _refuse_rounded(cell, getattr(states[index], name))
        edited[name] = cell
    return edited


def is_copied_ne(cell: str, states: Sequence[Episode]) -> bool:
    """Whether a cell holds an NE that was computed, to more digits than a tape gives."""
    return _decimals(cell) > _UNMEASURABLE_DIGITS and any(
        state.ne_m is not None and _is_unchanged(cell, state.ne_m) for state in states
    )


def _equals(cell: str, stored: object) -> bool | None:
    """None where a spreadsheet may have spelt the value its own way."""
    text = str(csv_cell(stored)).strip()
    if cell.lstrip("'").lower() == text.lstrip("'").lower() or (not text and cell.lower() in BLANK):
        return True
    if not cell:
        return False
    if isinstance(stored, bool):
        said = {"true": True, "1": True, "false": False, "0": False}.get(cell.lower())
        return None if said is None else said == stored
    given, known = _decimal(cell), _decimal(text)
    if given is None or known is None:
        # Dates, and numbers with separators, are text that a spreadsheet made of digits.
        return None if text and re.search(r"\d", cell) and re.match(r"'?-?\d", text) else False
    rounding = 0.5001 * 10.0 ** min(int(given.as_tuple().exponent), 300)
    if abs(float(given) - float(known)) <= max(rounding, abs(float(known)) * _SPREADSHEET_DIGITS):
        return True
    return None if "," in cell and _decimal(cell.replace(",", "")) == round(known) else False


def _decimal(text: str) -> Decimal | None:
    text = text.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _is_unchanged(cell: str, stored: object) -> bool:
    if stored is None or cell.lower() in BLANK:
        return cell.lower() in BLANK and str(stored).strip().lower() in BLANK
    if isinstance(stored, int | float):
        digits = _decimals(cell)
        rounding = 0.5001 * 10**-digits if digits >= _UNMEASURABLE_DIGITS else 0.0
        return abs(parse_distance_m(cell) - stored) <= max(1e-9, rounding)
    return cell.lstrip("'").split() == str(stored).lstrip("'").split()


def _refuse_rounded(cell: str, stored: object) -> None:
    if not isinstance(stored, float) or not cell[-1:].isdigit() or not (digits := _decimals(cell)):
        return
    if abs(parse_distance_m(cell) - stored) <= 0.5001 * 10**-digits:
        raise NavmetricsError(
            f"{cell} may be the stored {stored:.4f} rounded. If it was measured, write '{cell} m'."
        )


def _decimals(cell: str) -> int:
    number = _decimal(cell)
    return 0 if number is None else max(0, -int(number.as_tuple().exponent))
