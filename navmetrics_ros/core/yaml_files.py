"""Reading the YAML files that people write: maps, settings and suites."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from navmetrics_ros.core.errors import NavmetricsError

MAX_YAML_BYTES = 4 * 2**20
MAX_YAML_VALUES = 500_000
MAX_YAML_DEPTH = 32


# libyaml's parser is ten times as fast, but PyYAML can be built without it.
_BaseLoader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Loader(_BaseLoader):
    """Leaves every scalar as typed (`no`, `007`, `1e-2`), and refuses a key given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        mapping = super().construct_mapping(node, deep)
        merged = mapping.pop("<<", [])
        whole: dict[Any, Any] = {}
        for part in [*reversed(merged if isinstance(merged, list) else [merged]), mapping]:
            if not isinstance(part, dict):
                problem = "`<<` takes a mapping or a list of them"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
            whole |= part
        return whole


def read_yaml(path: Path, *, what: str) -> dict[str, Any]:
    """Read a mapping whose scalars are all strings; the caller knows each one's type.

    `what` names the kind of file in error messages, such as "map file".
    """
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_YAML_BYTES + 1)
    except OSError as error:
        raise NavmetricsError(
            f"Cannot read the {what} {path}: {error.strerror}. Check the path."
        ) from error
    if len(data) > MAX_YAML_BYTES:
        raise NavmetricsError(
            f"The {what} {path} is over the limit of {MAX_YAML_BYTES // 2**20} MiB for YAML. "
            "Check that it is the right file."
        )
    try:
        if not _is_within_limits(data):
            raise NavmetricsError(
                f"The {what} {path} is over the limit of {MAX_YAML_VALUES:,} values or "
                f"{MAX_YAML_DEPTH} levels. Check that it is the right file."
            )
        document = yaml.load(data, Loader=_Loader)
    except yaml.reader.ReaderError as error:
        raise NavmetricsError(
            f"The {what} {path} is not UTF-8 text (byte {error.position}). "
            "Check that it is the right file, and save it as UTF-8."
        ) from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise NavmetricsError(
            f"The {what} {path} is not valid YAML: {error.problem}. Mend line {line}."
        ) from error
    if not isinstance(document, dict):
        raise NavmetricsError(f"The {what} {path} holds no `key: value` lines. Check the file.")
    return document


def finite_number(value: Any) -> float | None:
    """The value as a number, or None if it is not one."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


@dataclass
class _Collection:
    """A list or mapping whose end the parser has yet to reach."""

    anchor: str | None
    is_mapping: bool
    values_before: int
    children: int = 0
    levels: int = 1


def _is_within_limits(data: bytes) -> bool:
    """Count what the file would unfold into, aliases and merges too, before anything is built."""
    anchored: dict[str | None, tuple[int, int]] = {}
    path, total = [_Collection(None, False, 0)], 0
    for event in yaml.parse(data, Loader=_Loader):
        levels = 0
        if isinstance(event, yaml.CollectionStartEvent):
            path.append(_Collection(event.anchor, isinstance(event, yaml.MappingStartEvent), total))
            total += 1
        elif isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            if isinstance(event, yaml.CollectionEndEvent):
                ended = path.pop()
                levels = ended.levels
                anchored[ended.anchor] = total - ended.values_before, levels
            elif isinstance(event, yaml.AliasEvent):
                values, levels = anchored.get(event.anchor, (1, 0))
                total += values
            else:
                total += not path[-1].is_mapping or path[-1].children % 2
            path[-1].children += 1
            path[-1].levels = max(path[-1].levels, levels + 1)
        if total > MAX_YAML_VALUES or len(path) + levels > MAX_YAML_DEPTH + 1:
            return False
    return True
