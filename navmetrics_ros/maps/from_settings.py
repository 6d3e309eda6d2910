"""The map that the settings name."""

from __future__ import annotations

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid


def map_of(settings: Settings) -> Grid | None:
    """The map file, if there is one."""
    if not settings.map:
        return None
    from navmetrics_ros.maps.files import load_map

    return load_map(settings.map)
