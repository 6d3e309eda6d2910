"""Which parts of a settings file, flat or in ROS's sections, are meant for a robot."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import SPECS

_PARAMETERS = "ros__parameters"


class ParameterFile:
    """Refuses a setting that stands where it would not be read."""

    def __init__(self, document: dict[str, Any], node_names: Sequence[str]) -> None:
        self._names = node_names
        self._top: dict[str, Any] = {}
        self._sections: list[tuple[str, dict[str, Any]]] = []
        if _has_section(document):
            self._read(document, "")
        else:
            self._top = document
        self.patterns = [pattern for pattern, _ in self._sections]

    def sections_for(self, namespace: str) -> list[dict[str, Any]]:
        """The keys at the top, then each section for our node in this namespace."""
        ours = (section for pattern, section in self._sections if self._fits(pattern, namespace))
        return [self._top, *ours]

    def serves(self, namespace: str) -> bool:
        """Whether the file is flat, or has a section for our node in this namespace."""
        return not self.patterns or any(self._fits(each, namespace) for each in self.patterns)

    def namespaced(self) -> list[str]:
        """The sections that are for our node in some namespaces only."""
        return [each for each in self.patterns if self._is_ours(each) and not self._fits(each, "")]

    def _read(self, node: dict[str, Any], path: str) -> None:
        for key, value in node.items():
            below = f"{path}/{key.strip('/')}"
            if key == _PARAMETERS:
                self._add(path or "/**", value)
            elif _has_section(value):
                self._read(value, below)
            elif isinstance(value, dict) and value and self._is_ours(below):
                raise NavmetricsError(f"{below} lacks `{_PARAMETERS}:` above its settings.")
            elif not path and (not isinstance(value, dict) or _is_like_a_setting(key)):
                self._top[key] = value
            elif path and (self._is_ours(path) or key in SPECS):
                raise NavmetricsError(
                    f"{key} in {path} is not under `{_PARAMETERS}:`. Indent it below that line."
                )

    def _add(self, pattern: str, section: Any) -> None:
        if isinstance(section, dict):
            self._sections.append((pattern, section))
        elif section in ("", "~", "null") or not self._is_ours(pattern):
            self._sections.append((pattern, {}))
        else:
            raise NavmetricsError(f"`{_PARAMETERS}:` of {pattern} must hold `key: value` lines.")

    def _is_ours(self, pattern: str) -> bool:
        return pattern.rpartition("/")[2] in (*self._names, "*", "**")

    def _fits(self, pattern: str, namespace: str) -> bool:
        """As ROS matches node names, except that a bare name serves in any namespace."""
        spaces = [space.replace("/", " ").split() for space in ("", namespace)]
        parts = pattern.split("/")[1:]
        return any(_matches(parts, [*space, name]) for space in spaces for name in self._names)


def _has_section(node: Any) -> bool:
    return isinstance(node, dict) and (_PARAMETERS in node or any(map(_has_section, node.values())))


def _is_like_a_setting(key: str) -> bool:
    return bool(get_close_matches(key, SPECS, n=1, cutoff=0.8))


def _matches(pattern: list[str], name: list[str]) -> bool:
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached, default=len(name) + 1), len(name) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(name) and part in ("*", name[at])}
    return len(name) in reached
