"""Tables of points with named columns, as programs and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results.cells import BLANK
from navmetrics_ros.scoring.runs import checked_length

_HEADER_WITHIN = 50
_ALIASES = {
    "episode": ("episode", "episodeid", "ep", "epid", "id", "instructionid"),
    "trial": ("trial", "trialid"),
    "scene": ("scene", "sceneid"),
    "step": ("step", "stepid", "timestep"),
    "time": ("time", "t", "timestamp", "stamp", "simtime", "elapsed", "seconds"),
    "stop": ("stop", "stopped"),
    "shortest_path_m": ("shortestpath", "geodesicdistance", "geodesic"),
    **{axis: (axis, f"t{axis}", f"p{axis}") for axis in "xy"},
    "z": ("z", "tz", "pz", "height"),
    **{f"goal_{axis}": (f"goal{axis}", f"{axis}goal", f"target{axis}") for axis in "xyz"},
}
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases}
_FILLERS = {"pos", "position", "pose", "field", "agent", "robot", "coord", "coordinate", "world"}
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_METRES = {"m": 1.0, "meters": 1.0, "metres": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
_YES, _NO = ("true", "1", "1.0", "yes", "y", "t"), ("false", "0", "0.0", "no", "n", "f", *BLANK)


@dataclass(frozen=True)
class Table:
    """The known columns of a table, by our names for them."""

    cells: dict[str, list[str]]
    lines: list[int]
    scales: dict[str, float] = field(default_factory=dict)
    """To metres or seconds, from the unit in the header."""

    def numbers(self, name: str, *, may_be_blank: bool = False) -> Floats:
        """A column of finite numbers. A blank, where it may be one, is NaN."""
        cells = self.cells[name]
        try:
            values = np.array(cells, dtype=np.float64)
        except ValueError:
            values = np.array([_number(cell) for cell in cells])
            self._check_commas(name)
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            if not (may_be_blank and cells[row].lower() in (*BLANK, "nan", "inf")):
                raise NavmetricsError(
                    f"On line {self.lines[row]}, {name} is {cells[row]!r:.40}. Give a finite "
                    "number such as -1.25, with any unit in the header, or remove the row."
                )
        return values * self.scales.get(name, 1.0)

    def points(self, prefix: str = "") -> Floats:
        """Rows of x, y and, if there is such a column, z."""
        names = [prefix + axis for axis in "xyz" if prefix + axis in self.cells]
        if names[:2] != [f"{prefix}x", f"{prefix}y"]:
            raise NavmetricsError(f"It needs the columns {prefix}x and {prefix}y.")
        return np.column_stack([self.numbers(name) for name in names])

    @property
    def has_goals(self) -> bool:
        """Whether any column is named as a goal's."""
        return any(name.startswith("goal_") for name in self.cells)

    def least_length_m(self, rows: list[int]) -> float | None:
        """The least shortest_path_m that these rows give."""
        known = self._lengths_m[rows][np.isfinite(self._lengths_m[rows])]
        return checked_length(float(known.min())) if len(known) else None

    @cached_property
    def _lengths_m(self) -> Floats:
        if "shortest_path_m" not in self.cells:
            return np.full(len(self.lines), np.nan)
        return self.numbers("shortest_path_m", may_be_blank=True)

    def switch(self, name: str, row: int) -> bool:
        """A cell that says yes or no."""
        if (text := self.cells[name][row].lower()) not in _YES + _NO:
            raise NavmetricsError(
                f"On line {self.lines[row]}, {name} is {text!r:.40}. Give true or false."
            )
        return text in _YES

    def groups(self, *names: str) -> Iterator[tuple[dict[str, str], list[int]]]:
        """The rows that agree in those of these columns that the table has, with their values."""
        present = [name for name in names if name in self.cells]
        groups: dict[tuple[str, ...], list[int]] = {}
        for row, (line, *key) in enumerate(
            zip(self.lines, *map(self.cells.__getitem__, present), strict=True)
        ):
            if "" in key:
                raise NavmetricsError(
                    f"On line {line}, {present[key.index('')]} is blank. Fill it in."
                )
            groups.setdefault(tuple(map(plain_id, key)), []).append(row)
        return ((dict(zip(present, key, strict=True)), rows) for key, rows in groups.items())

    def _check_commas(self, name: str) -> None:
        """A comma is the decimal mark, unless the table shows that it may part thousands."""
        grouped = [cell for cell in self.cells[name] if "," in cell]
        if grouped and all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in grouped):
            others = (cell for cells in self.cells.values() for cell in cells)
            if not any(re.fullmatch(r"[-+]?(0,\d+|\d+,(\d\d?|\d{4,}))", cell) for cell in others):
                raise NavmetricsError(
                    f"On line {self.lines[self.cells[name].index(grouped[0])]}, {name} is "
                    f"{grouped[0]}, which can be read two ways. Save it with decimal points and "
                    "no thousands separator."
                )


def plain_id(value: object) -> str:
    """An id without what a spreadsheet does to a number: 007 and 7.0 are 7."""
    text = str(value).strip()
    whole = re.fullmatch(r"0*(\d+)([.,]0{1,2})?", text)
    return whole[1] if whole else text


def parse_table(text: str) -> Table | None:
    """None unless an early row names an x and a y. That row also shows the separator."""
    try:
        for separator in ",;\t| ":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            for header in islice(reader, _HEADER_WITHIN):
                header = header[1:] if separator == " " and header[:1] == ["#"] else header
                names = {_column(cell)[0] for cell in header}
                if {"x", "y"} <= names or {"goal_x", "goal_y"} <= names:
                    rows = [(reader.line_num, row) for row in reader if _has_data(row, header)]
                    # Words are parted by spaces too, so such a header must fit its rows.
                    if separator != " " or all(_width(row) == _width(header) for _, row in rows):
                        return _below(header, rows)
    except csv.Error as error:
        raise NavmetricsError(f"It is not CSV: {error}.") from None
    return None


def _has_data(row: list[str], header: list[str]) -> bool:
    return row != header and bool("".join(row).strip()) and not re.match(r"#(\s|$)|```", row[0])


def _width(row: list[str]) -> int:
    return len(row) - row.count("")


def _below(header: list[str], rows: list[tuple[int, list[str]]]) -> Table:
    units = [cell.strip(" ()[]").lower() for cell in rows[0][1]] if rows else []
    if units and all(each in ("", "-", "rad", *_METRES, *_SECONDS) for each in units):
        header = [_with_unit(*each) for each in zip_longest(header, units, fillvalue="")]
        del rows[0]
    if not rows:
        raise NavmetricsError("It has no row below its header.")
    for line, row in rows:
        if "".join(row[len(header) :]).strip():
            raise NavmetricsError(
                f"Line {line} has more cells than the header. Quote a cell with a separator."
            )
        row += [""] * (len(header) - len(row))
    table = Table({}, [line for line, _ in rows])
    for index, cell in enumerate(header):
        name, scale = _column(cell)
        if name in table.cells:
            raise NavmetricsError(f"It has two columns for {name}. Keep one, or rename the other.")
        if name and any(cells := [row[index].strip() for _, row in rows]):
            table.cells[name], table.scales[name] = cells, scale
    return table


def _with_unit(cell: str, unit: str) -> str:
    joined = cell if re.search(rf"[\W_]{unit}\W*$", cell.lower()) else f"{cell} {unit}"
    if _column(cell)[0] not in (None, _column(joined)[0]):
        raise NavmetricsError(f"The unit {unit} does not fit the column {cell}.")
    return joined


def _column(cell: str) -> tuple[str | None, float]:
    """Our name for a column, and the scale of its unit."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower())
    words = [word for word in words if word not in _FILLERS]
    name = _NAMES.get("".join(words[:-1]))
    units = _SECONDS if name == "time" else _METRES
    if name and words[-1] in units:
        return name, units[words[-1]]
    return _NAMES.get("".join(words)), 1.0


def _number(cell: str) -> float:
    text = re.sub(
        r"(?<=\d)\s(?=\d{3}\b)", "", cell.replace("\N{MINUS SIGN}", "-").removeprefix("'")
    )
    if "," in text and "." in text:
        text = text.replace(min(",.", key=text.rindex), "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
