"""The settings that define the metrics, which all episodes of a folder share."""

from __future__ import annotations

import fcntl
import json
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import ASSUMED_RADIUS_M, SAME_RADIUS_M, SPECS, Settings
from navmetrics_ros.results import layout

RULES = tuple(name for name, spec in SPECS.items() if spec.defines_metrics)

_Episodes = Callable[[], Collection[Episode]]
"""Gives the episodes, which few checks need."""
_ONCE_DEFAULT = {"robot_radius": ASSUMED_RADIUS_M, "max_speed": 2.0}
"""Rules that are read from Nav2 by default, with what release 0.1.0 stored for the default."""


def conflict(
    settings: Settings, layers: Iterable[Mapping[str, Any]], episodes: _Episodes
) -> str | None:
    """Such as "timeout 60.0, not 600.0", for the first rule that stored settings have otherwise."""
    for layer in layers:
        for name in RULES:
            now = getattr(settings, name)
            stored = [layer.get(name, now)]
            if name in _ONCE_DEFAULT and now is None:
                if stored == [None] or is_same(name, stored[0], _ONCE_DEFAULT[name]):
                    continue
            elif name in _ONCE_DEFAULT and stored == [None]:
                stored = [getattr(episode, name) for episode in episodes()] or stored
            for value in stored:
                if not is_same(name, value, now):
                    return f"{name} {_shown(value)}, not {_shown(now)}"
    return None


def is_same(name: str, one: Any, other: Any) -> bool:
    """Whether two values are one rule."""
    if name == "robot_radius" and all(isinstance(each, int | float) for each in (one, other)):
        return bool(round(abs(one - other), 9) <= SAME_RADIUS_M)
    return bool(one == other)


def join_writers(folder: Path, settings: Settings, episodes: _Episodes) -> tuple[IO[str], bool]:
    """Hold the folder to these rules until the returned file is closed, even while it is empty,
    and say whether nobody else is writing. The caller holds the folder's lock."""
    claim = (folder / layout.WRITERS).open("a+")
    try:
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        alone = False
        claim.seek(0)
        if differs := conflict(settings, map(json.loads, claim), episodes):
            claim.close()
            raise NavmetricsError(
                f"Another process is writing to {folder} with {differs}. Use the same settings, "
                "or another folder."
            ) from None
    else:
        alone = True
        claim.truncate(0)
    print(json.dumps({name: getattr(settings, name) for name in RULES}), file=claim, flush=True)
    fcntl.flock(claim, fcntl.LOCK_SH)
    return claim, alone


def _shown(value: Any) -> str:
    return "unset" if value is None else str(value)
