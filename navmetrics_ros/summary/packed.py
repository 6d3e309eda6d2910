"""A few hundred episodes field by field, in a tenth of the memory that they take as objects."""

from __future__ import annotations

import marshal
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter, itemgetter
from typing import Any, cast

from navmetrics_ros.core.episode import Episode, as_episode

FIELDS = tuple(vars(Episode("")))
_MEASURED = {each.name for each in fields(Episode) if str(each.type).startswith(("float", "Pose"))}


@dataclass(frozen=True)
class Packed:
    """Holds what JSON can, exactly. Only the fields that are asked for are unpacked."""

    size: int
    fields: dict[str, bytes]

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any]) -> Packed:
        """From the values of each of `FIELDS`."""
        return cls(len(columns[FIELDS[0]]), {x: _pack(x, columns[x]) for x in FIELDS})

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Packed:
        """From one episode or more."""
        columns = zip(*(vars(each).values() for each in episodes), strict=True)
        return cls.of_columns(dict(zip(vars(episodes[0]), columns, strict=True)))

    def column(self, name: str) -> Sequence[Any]:
        """Every episode's value of a field."""
        values: Sequence[Any] = marshal.loads(zlib.decompress(self.fields[name]))
        return values

    def episodes(self, rows: Iterable[int]) -> list[Episode]:
        """Those in these rows."""
        columns = list(map(self.column, FIELDS))
        values = (map(itemgetter(row), columns) for row in rows)
        return [as_episode(dict(zip(FIELDS, each, strict=True))) for each in values]

    def visit(self, rows: Iterable[int]) -> Iterator[Episode]:
        """One object that has the fields of each of these episodes in turn."""
        cursor = _Cursor(self)
        episode = cast("Episode", cursor)
        for cursor.row in rows:
            yield episode


@dataclass(frozen=True)
class Unpacked:
    """The same for a few episodes, and for a program's own, whose values can be of any type."""

    size: int
    objects: Sequence[Episode]

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Unpacked:
        """From any episodes."""
        return cls(len(episodes), episodes)

    def column(self, name: str) -> Sequence[Any]:
        """Every episode's value of a field."""
        return list(map(attrgetter(name), self.objects))

    def episodes(self, rows: Iterable[int]) -> list[Episode]:
        """Those in these rows."""
        return [self.objects[row] for row in rows]

    visit = episodes


def _pack(name: str, values: Any) -> bytes:
    """Measured numbers are not worth the time to compress."""
    is_measured = name in _MEASURED and values[:1] != values[-1:]
    return zlib.compress(marshal.dumps(values), 0 if is_measured else 1)


class _Cursor(dict[str, Sequence[Any]]):
    __slots__ = ("_packed", "row")

    def __init__(self, packed: Packed) -> None:
        self._packed, self.row = packed, 0

    def __missing__(self, name: str) -> Sequence[Any]:
        return self.setdefault(name, self._packed.column(name))


def _field(name: str) -> property:
    return property(lambda cursor: cursor[name][cursor.row])


for _name in FIELDS:
    setattr(_Cursor, _name, _field(_name))
