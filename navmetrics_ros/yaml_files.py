"""Reading the YAML files that people write: maps, settings and suites."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import yaml

from navmetrics_ros.errors import NavmetricsError

MAX_YAML_BYTES = 4 * 2**20
MAX_YAML_VALUES = 500_000
MAX_YAML_DEPTH = 32


class _Loader(yaml.BaseLoader):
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
        merged = mapping.pop("<<", None)
        return {**merged, **mapping} if isinstance(merged, dict) else mapping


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
    except RecursionError as error:
        raise NavmetricsError(_too_complex(path, what)) from error
    if not isinstance(document, dict):
        raise NavmetricsError(f"The {what} {path} holds no `key: value` lines. Check the file.")
    _check_expansion(document, path, what)
    return document


def finite_number(value: Any) -> float | None:
    """The value as a number, or None if it is not one."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _check_expansion(document: Any, path: Path, what: str) -> None:
    """Refuse a small file whose aliases unfold into a huge one."""
    level, total = [document], 0
    for _ in range(MAX_YAML_DEPTH):
        groups = [v.values() if isinstance(v, dict) else v for v in level if not isinstance(v, str)]
        total += sum(len(group) for group in groups)
        if total > MAX_YAML_VALUES:
            break
        level = [value for group in groups for value in group]
        if not level:
            return
    raise NavmetricsError(_too_complex(path, what))


def _too_complex(path: Path, what: str) -> str:
    return (
        f"The {what} {path} is over the limit of {MAX_YAML_VALUES:,} values or "
        f"{MAX_YAML_DEPTH} levels. Check that it is the right file."
    )
