"""Annotations from what people type: flags, or a CSV file as a spreadsheet saves it."""

from __future__ import annotations

import csv
import io
import logging
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.wording import listed
from navmetrics_ros.results.annotations import Annotation
from navmetrics_ros.results.cells import BLANK, parse_distance_m
from navmetrics_ros.results.index import Index
from navmetrics_ros.results.reading import load_earlier_states
from navmetrics_ros.results.table import Columns
from navmetrics_ros.results.table_edits import column_name, edited_cells, is_copied_ne

MAX_CSV_BYTES = 64 * 2**20

_LOG = logging.getLogger(__name__)
_COLUMNS = {
    "episode": ("episode", "episodeid", "id", "goalid", "#"),
    "ne_m": ("nem", "ne"),
    "collisions": ("collisions",),
    "note": ("note", "notes"),
    "excluded": ("exclude", "excluded"),
}
_NAMES = {alias: column for column, aliases in _COLUMNS.items() for alias in aliases}
_NO, _YES = ("no", "false", "0", "n"), ("yes", "true", "1", "y", "x")
_SHORTEST_PREFIX = 6


def find_episode(name: str, episodes: Index) -> str:
    """The id for `last`, a number from 1, or the start of an episode id or goal id."""
    if name in episodes:
        return name
    text = name.strip().lower()
    whole = re.fullmatch(r"(\d{1,7})([.,]0+)?", text)
    number = int(whole[1]) if whole else len(episodes) if text == "last" else 0
    if number and (numbered := episodes.id_at(number)):
        return numbered
    found = episodes.starting_with(text) if len(text) >= _SHORTEST_PREFIX else []
    if len(found) != 1:
        raise NavmetricsError(
            f"{len(found) or 'No'} episodes match {name!r}. Give an episode_id, `last`, or a "
            f"number from 1 to {len(episodes)} as `navmetrics summary` shows it."
        )
    return found[0]


def read_annotations(path: Path, episodes: Index) -> list[Annotation]:
    """Every row of a CSV file, or an error that names the line. The states that an episode has
    been in tell the edits in a copy of episodes.csv from its age."""
    rows, header, header_line = _read_rows(path)
    names = list(map(column_name, header))
    ours = {*names} & {*Columns((), ()).names()} - {*_COLUMNS, "episode_id", "goal_id"}
    is_our_table = "pose_source" in names or ("episode_id" in names and len(ours) > 1)
    columns = _match_columns(header, path, is_our_table=is_our_table)
    fixed = {name: at for at, name in enumerate(names) if name and at not in columns.values()}
    earlier = load_earlier_states(episodes.folder)
    annotations: dict[str, Annotation] = {}
    unread: set[str] = set()
    for line, row in enumerate(rows, header_line + 1):
        cells = _cells(row, columns)
        if not any(cell.strip() for cell in row) or row == header or row[0].startswith("#"):
            continue
        try:
            if any(cell.strip() for cell in row[len(header) :]):
                raise NavmetricsError("It has more cells than the header. Quote text with commas.")
            name = cells.pop("episode", "")
            found = find_episode(name, episodes)
            states = [*earlier.get(found, ()), *episodes.states(found)]
            if is_our_table:
                cells = edited_cells(cells, _cells(row, fixed), states, unread)
            elif is_copied_ne(cells.get("ne_m", ""), states):
                del cells["ne_m"]
            annotation = _annotation(states[-1], cells, blank_clears=is_our_table)
            if annotations.setdefault(found, annotation) != annotation:
                raise NavmetricsError(f"An earlier line says otherwise of {name}. Keep one.")
        except NavmetricsError as error:
            raise NavmetricsError(f"{path}, line {line}: {error} Nothing was changed.") from None
    if unread:
        _LOG.warning(
            "%s differs from the record in %s, which is not read.", path, listed(sorted(unread))
        )
    return [each for each in annotations.values() if each != Annotation(each.episode_id)]


def _cells(row: list[str], columns: Mapping[str, int]) -> dict[str, str]:
    return {name: row[index].strip() for name, index in columns.items() if index < len(row)}


def _read_rows(path: Path) -> tuple[list[list[str]], list[str], int]:
    """The rows below the header, the header, and its line. It is the first row to name a column
    for the episode, and so it also shows the separator."""
    try:
        if path.stat().st_size > MAX_CSV_BYTES:
            raise NavmetricsError(f"{path} is over the limit of {MAX_CSV_BYTES // 2**20} MiB.")
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            for row in reader:
                names = {_NAMES.get(_plain(cell)) for cell in row}
                if "episode" in names and len(names - {None}) > 1:
                    line = reader.line_num
                    return list(reader), row, line
    except OSError as error:
        raise NavmetricsError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise NavmetricsError(f"{path} is not UTF-8 CSV. Save it as CSV UTF-8.") from error
    raise NavmetricsError(
        f"{path} has no header row. Name a column `episode`, and at least one of ne_m, "
        "collisions, note and exclude."
    )


def _plain(name: str) -> str:
    return re.sub(r"[^a-z#]", "", name.lower())


def _match_columns(header: list[str], path: Path, *, is_our_table: bool) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, cell in enumerate(header):
        name = _NAMES.get(_plain(cell))
        if name in columns and name != "episode":
            raise NavmetricsError(f"{path} has two columns for {name}. Keep one.")
        if name is None and not is_our_table:
            if close := get_close_matches(_plain(cell), _NAMES, n=1, cutoff=0.7):
                raise NavmetricsError(
                    f"{path} has a column {cell!r}. Call it {_NAMES[close[0]]} if that is what it "
                    "holds (NE is in metres), or something clearly different if not."
                )
            if cell.strip():
                _LOG.warning("The column %r of %s is not read.", cell, path)
        elif name and (name not in columns or _plain(cell) == "episodeid"):
            columns[name] = index
    return columns


def _annotation(episode: Episode, cells: Mapping[str, str], *, blank_clears: bool) -> Annotation:
    given = {name: cell for name, cell in cells.items() if cell.lower() not in BLANK}
    cleared = dict.fromkeys(cells.keys() - given.keys() if blank_clears else (), "")
    if numbers := cleared.keys() & {"ne_m", "collisions"}:
        raise NavmetricsError(
            f"{min(numbers)} was emptied, but it cannot be made unknown. Put it back, or exclude "
            "the episode."
        )
    count = re.fullmatch(r"(\d{1,6})([.,]0+)?", given.get("collisions", "0"))
    if not count:
        raise NavmetricsError(
            f"{given['collisions']!r} is no number of collisions. Give 0, 1, 2..."
        )
    reason = given.get("excluded")
    if reason and reason.lower() in _YES:
        raise NavmetricsError(
            f"The exclude column says {reason!r}. Write the reason there instead."
        )
    reason = None if reason and reason.lower() in _NO else reason
    lifts = blank_clears and "excluded" in cells and episode.excluded
    return Annotation(
        episode.episode_id,
        ne_m=parse_distance_m(given["ne_m"]) if "ne_m" in given else None,
        collisions=int(count[1]) if "collisions" in given else None,
        note=given.get("note", cleared.get("note")),
        excluded=reason or ("" if lifts else None),
    )
