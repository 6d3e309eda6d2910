"""Labels drawn from where a bag or a trajectory file lies."""

from __future__ import annotations

import re
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError

_STORAGE_ENDING = r"(?:\.(?:mcap|db3|bag|tum|txt|csv|tsv|jsonl?)(?:\.zstd|\.gz)?)?"


class PathPattern:
    """A pattern such as `{planner}/*/run_{trial}`, matched against the end of a bag's path."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        parts = re.split(r"\{([\w.-]+)\}", pattern.strip("/"))
        self._keys = parts[1::2]
        if not self._keys or len(set(self._keys)) < len(self._keys):
            raise NavmetricsError(
                f"The pattern {pattern!r} must name each label once, in braces, as in "
                "{planner}/{route}_{trial}."
            )
        literals = (re.escape(text).replace(r"\*", "[^/]*") for text in parts[::2])
        self._expression = re.compile("/" + "([^/]+?)".join(literals) + _STORAGE_ENDING + "$")

    def labels(self, path: Path) -> dict[str, str]:
        """The labels of the bag at this path."""
        found = self._expression.search(path.absolute().as_posix())
        if not found:
            raise NavmetricsError(
                f"{path} does not end in the pattern {self._pattern!r}. Mend the pattern, or "
                "score that bag apart."
            )
        return dict(zip(self._keys, found.groups(), strict=True))
