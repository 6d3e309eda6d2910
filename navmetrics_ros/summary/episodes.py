"""Any number of episodes, read as columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count, islice, pairwise, repeat
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from navmetrics_ros.core.arrays import Floats, Ints, Mask
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.summary.packed import Packed, Unpacked

Read = str | Callable[..., Any]
"""A field's name, or a function of an episode's fields and any further arguments.

The function is run once over all episodes that were loaded together, and its results are kept for
every part of them. So it must be pure, and not be made anew for each use.
"""

_T = TypeVar("_T")
_Key = TypeVar("_Key", bound=Hashable)
_Part = Packed | Unpacked
_ROW_BITS = 32
_A_PART, _AT_ONCE = 256, 2048
"""How many episodes are packed together, and how many are made objects together."""
_SERIALS = count()


class _Source:
    """Episodes that were loaded or rescored together, and the columns that have been read."""

    def __init__(self, parts: Sequence[_Part], *, is_rescored: bool) -> None:
        self.parts, self.is_rescored = parts, is_rescored
        self.starts = np.cumsum([0, *(part.size for part in parts)])
        self._kept: dict[Hashable, NDArray[Any]] = {}

    def column(self, kind: type, read: Read, given: tuple[Hashable, ...], rows: Ints) -> Any:
        column = self._kept.get(key := (kind, read, given))
        if column is None:
            seen: dict[Hashable, Hashable] = {}
            arrays = [_array(kind, _read(part, read, given), seen) for part in self.parts]
            column = np.concatenate(arrays) if len(arrays) > 1 else arrays[0]
            # A field's numbers are quick to unpack again, unless that is for a few of many.
            if kind is not float or callable(read) or 2 * len(rows) < len(column):
                self._kept[key] = column
        return column[rows]


def _read(part: _Part, read: Read, given: tuple[Hashable, ...]) -> Sequence[Any]:
    if isinstance(read, str):
        return part.column(read)
    return list(map(read, part.visit(range(part.size)), *map(repeat, given)))


def _array(kind: type, values: Sequence[Any], seen: dict[Hashable, Hashable]) -> NDArray[Any]:
    if kind is not object:
        return np.array(list(map(bool, values)) if kind is bool else values, kind)
    array = np.empty(len(values), object)
    array[:] = list(map(seen.setdefault, values, values))
    return array


class Episodes(Sequence[Episode]):
    """Columns and parts of it are cheap. An `Episode` is made only when one is asked for."""

    def __init__(self, sources: dict[int, _Source], rows: Ints) -> None:
        """Each of `rows` is the key of a source, and below it the row there."""
        self._sources, self._rows = sources, rows

    @classmethod
    def of(cls, episodes: Iterable[Episode]) -> Episodes:
        """Any episodes, as such a sequence."""
        if isinstance(episodes, Episodes):
            return episodes
        return cls.of_parts([Unpacked.of(list(episodes))])

    @classmethod
    def of_parts(cls, parts: Sequence[_Part], *, is_rescored: bool = False) -> Episodes:
        """The episodes of each part in turn."""
        key = next(_SERIALS)
        source = _Source([part for part in parts if part.size], is_rescored=is_rescored)
        return cls({key: source}, (key << _ROW_BITS) + np.arange(source.starts[-1]))

    @classmethod
    def joined(cls, runs: Iterable[Iterable[Episode]]) -> Episodes:
        """One run after another."""
        every = list(map(cls.of, runs)) or [cls.of(())]
        shared = {id(run._sources): run._sources for run in every}.values()
        sources = {key: source for each in shared for key, source in each.items()}
        return cls(sources, np.concatenate([run._rows for run in every]))

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, row: int) -> Episode: ...
    @overload
    def __getitem__(self, row: slice) -> Episodes: ...
    def __getitem__(self, row: int | slice) -> Episode | Episodes:
        """One episode can take as long as hundreds in a row."""
        if isinstance(row, slice):
            return Episodes(self._sources, self._rows[row])
        return next(iter(self.take([row])))

    def __iter__(self) -> Iterator[Episode]:
        for first in range(0, len(self), _AT_ONCE):
            some = self[first : first + _AT_ONCE]
            yield from some._in_order(lambda part, rows, _: part.episodes(rows))

    def take(self, rows: Sequence[int] | Ints) -> Episodes:
        """Only those in these rows."""
        return Episodes(self._sources, self._rows[rows])

    def where(self, keep: Mask) -> Episodes:
        """Only the chosen ones."""
        return self if keep.all() else Episodes(self._sources, self._rows[keep])

    def like(self, runs: Iterable[Sequence[Episode]]) -> list[Episodes]:
        """The reverse of `joined`: cut to the lengths of these runs."""
        return [self[a:b] for a, b in pairwise(np.cumsum([0, *map(len, runs)]))]

    def numbers(self, read: Read, *given: Hashable) -> Floats:
        """Each episode's number, or row of numbers, in a new array. None is NaN."""
        return self._column(float, read, given)

    def mask(self, read: Read, *given: Hashable) -> Mask:
        """Where the value is true."""
        return self._column(bool, read, given)

    def values(self, read: Read, *given: Hashable) -> NDArray[Any]:
        """Each episode's value, which must be hashable."""
        return self._column(object, read, given)

    def tally(self, read: Read, *given: Hashable) -> Counter[Any]:
        """How many episodes have each value, in the order that those first occur."""
        return Counter(self.values(read, *given).tolist())

    def map(self, read: Callable[..., _T], *columns: Sequence[Any]) -> list[_T]:
        """As the built-in, for a function that reads only fields. Nothing is kept."""

        def results(part: _Part, rows: list[int], places: list[int]) -> Iterable[_T]:
            given = ([column[place] for place in places] for column in columns)
            return map(read, part.visit(rows), *given)

        return self._in_order(results)

    def rescored(self, chosen: Mask, change: Callable[[Episode], Episode]) -> Episodes:
        """With the chosen episodes changed, by a function that ends in `rescore`."""
        if not chosen.any():
            return self
        parts: list[_Part] = []
        some, order = self.where(chosen), []
        for source, rows, places in some._pieces:
            order.append(places[rows.argsort()])
            changed = map(change, some.take(order[-1]))
            while batch := list(islice(changed, _A_PART)):
                parts.append(type(source.parts[0]).of(batch))
        new, every = Episodes.of_parts(parts, is_rescored=True), self._rows.copy()
        every[np.flatnonzero(chosen)[np.concatenate(order)]] = new._rows
        return Episodes(self._sources | new._sources, every)

    def were_rescored(self) -> Mask:
        """Those that came from `rescored`."""
        mask = np.zeros(len(self), bool)
        for source, _, places in self._pieces:
            mask[places] = source.is_rescored
        return mask

    @cached_property
    def _pieces(self) -> list[tuple[_Source, Ints, Ints]]:
        """Each source, the rows there, and their places here."""
        return [
            (self._sources[key], self._rows[places] - (key << _ROW_BITS), places)
            for key, places in _places_by(self._rows >> _ROW_BITS)
        ]

    def _parts(self) -> Iterator[tuple[_Part, list[int], list[int]]]:
        """Likewise each part."""
        for source, rows, places in self._pieces:
            for part, own in _places_by(np.searchsorted(source.starts, rows, "right") - 1):
                within = rows[own] - source.starts[part]
                yield source.parts[part], within.tolist(), places[own].tolist()

    def _in_order(self, job: Callable[[_Part, list[int], list[int]], Iterable[_T]]) -> list[_T]:
        results: list[Any] = [None] * len(self)
        for part, rows, places in self._parts():
            for place, result in zip(places, job(part, rows, places), strict=True):
                results[place] = result
        return results

    def _column(self, kind: type, read: Read, given: tuple[Hashable, ...]) -> NDArray[Any]:
        pieces = [source.column(kind, read, given, rows) for source, rows, _ in self._pieces]
        if len(pieces) < 2:
            return pieces[0] if pieces else np.empty(0, kind)
        column = np.empty((len(self), *pieces[0].shape[1:]), kind)
        for piece, (_, _, places) in zip(pieces, self._pieces, strict=True):
            column[places] = piece
        return column


def rows_by(values: Iterable[_Key]) -> dict[_Key, Ints]:
    """The rows that have each value, in the order that those first occur."""
    rows = defaultdict(list)
    for row, value in enumerate(values):
        rows[value].append(row)
    return {value: np.array(own) for value, own in rows.items()}


def _places_by(keys: Ints) -> Iterator[tuple[int, Ints]]:
    order = keys.argsort(kind="stable")
    ascending = keys[order]
    borders = (np.flatnonzero(ascending[1:] != ascending[:-1]) + 1).tolist()
    for first, end in pairwise([0, *borders, len(keys)] if len(keys) else ()):
        yield int(ascending[first]), order[first:end]
