"""The robots in recordings, by which a settings file's sections are chosen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import check_values
from navmetrics_ros.sources.bags.choosing import locate_robot
from navmetrics_ros.sources.bags.finding import find_recordings
from navmetrics_ros.sources.bags.recording import open_recording


def robot_finder(
    bags: Iterable[str | Path], overrides: Mapping[str, Any]
) -> Callable[[Mapping[str, Any]], set[str]]:
    """From a file's values to the namespace of each recording's only robot."""

    def find(stored: Mapping[str, Any]) -> set[str]:
        settings, found = Settings(**{**stored, **check_values(overrides)}), set()
        for path in find_recordings([Path(bag) for bag in bags]):
            # A bad recording is reported when its turn comes to be scored.
            with suppress(NavmetricsError), open_recording(path) as recording:
                found.add(locate_robot(recording, settings).namespace)
        return found

    return find
