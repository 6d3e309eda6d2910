"""Checking the values of a stored line, which someone may have edited."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from types import NoneType
from typing import Any, get_args

from navmetrics_ros.core.episode import LARGEST, EndReason

_Test = Callable[[Any], bool]


def first_fault(line: Mapping[str, Any], record_type: type) -> str | None:
    """What is wrong with the first value that does not fit its field of a dataclass."""
    for name, may_be_none, fits, wanted in _checks(record_type):
        if name in line and not (may_be_none if line[name] is None else fits(line[name])):
            return f"{name} is {line[name]!r:.60}, not {wanted}"
    return None


def all_fit(columns: Mapping[str, Sequence[Any]], record_type: type) -> bool:
    """Whether no line has a `first_fault`, given the values of each field."""
    for name, may_be_none, fits, _ in _checks(record_type):
        values = columns[name]
        if NoneType in (types := set(map(type, values))):
            if not may_be_none:
                return False
            types.remove(NoneType)
            values = [each for each in values if each is not None] if types else ()
        if not all(map(fits, _telling(values, types, is_range=fits is not _is_count))):
            return False
    return True


def _telling(values: Sequence[Any], types: set[type], *, is_range: bool) -> Iterable[Any]:
    """Values that fit only if all do. `is_range`: any float does that lies between two that do."""
    if types == {float} and is_range and not math.isnan(sum(values)):
        return min(values), max(values)
    return set(values) if len(types) == 1 and types <= {str, int, bool} else values


def _is_count(value: Any) -> bool:
    return _is_number(value) and value >= 0 and value % 1 == 0


def _is_number(value: Any) -> bool:
    return type(value) in (float, int) and abs(value) < LARGEST


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_pose(value: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) == 3
        and all(map(_is_number, value[:2] if value[2] is None else value))
    )


def _is_plain(value: Any) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def _list_of(fits: _Test) -> _Test:
    return lambda value: isinstance(value, (list, tuple)) and all(map(fits, value))


def _mapping_of(fits: _Test) -> _Test:
    return lambda value: isinstance(value, dict) and all(map(fits, value.values()))


_BY_TYPE: dict[str, tuple[_Test, str]] = {
    "float": (_is_number, "a number such as 0.18"),
    "int": (_is_count, "a count"),
    "bool": (lambda value: isinstance(value, bool), "true or false"),
    "str": (_is_text, "text in quotes"),
    "Pose": (_is_pose, "[x, y, yaw]"),
    "EndReason": (get_args(EndReason).__contains__, f"one of {', '.join(get_args(EndReason))}"),
    "tuple[str, ...]": (_list_of(_is_text), "a list of names"),
    "tuple[Mapping[str, Any], ...]": (_list_of(_mapping_of(_is_plain)), "a list of events"),
    "Mapping[str, str]": (_mapping_of(_is_text), "names with text in quotes"),
    "Mapping[str, float | None]": (
        _mapping_of(lambda value: value is None or _is_number(value)),
        "names with numbers",
    ),
}
_DISTANCE: tuple[_Test, str] = (
    lambda value: _is_number(value) and value >= 0,
    "a distance such as 0.18",
)
_DIVISOR: tuple[_Test, str] = (lambda value: _is_number(value) and value > 0, "a number above 0")
_SHARE: tuple[_Test, str] = (
    lambda value: _is_number(value) and 0 <= value <= 1,
    "a number from 0 to 1",
)
_BY_NAME: dict[str, tuple[_Test, str]] = {
    **dict.fromkeys(("ne_m", "path_length_m", "shortest_path_m", "dtw_m"), _DISTANCE),
    **dict.fromkeys(("geodesic_m", "ne_geodesic_m"), _DISTANCE),
    **dict.fromkeys(("spl", "soft_spl", "sct", "ndtw", "sdtw"), _SHARE),
    **dict.fromkeys(("success_radius", "max_speed"), _DIVISOR),
}


@cache
def _checks(record_type: type) -> list[tuple[str, bool, _Test, str]]:
    checks = []
    for each in fields(record_type):
        declared = str(each.type)
        if check := _BY_NAME.get(each.name) or _BY_TYPE.get(declared.removesuffix(" | None")):
            checks.append((each.name, declared.endswith(" | None"), *check))
    return checks
