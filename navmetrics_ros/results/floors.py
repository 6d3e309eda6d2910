"""The floors of the scenes that episodes were scored in, each as a map seen from above."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from navmetrics_ros.results import layout
from navmetrics_ros.results.journal import Journal

if TYPE_CHECKING:
    from navmetrics_ros.maps.floors import Floor
    from navmetrics_ros.scoring.scorer import Scored


def save_floors(folder: Path, scored: Iterable[Scored]) -> None:
    """Store the floors of each scene that the folder lacks. Their list is written last."""
    for map_id, floors in {each.episode.map_id: each.floors for each in scored}.items():
        if map_id and floors and not (listing := _listing(folder, map_id)).exists():
            from navmetrics_ros.maps.files import save_map

            listing.parent.mkdir(exist_ok=True)
            for floor in floors:
                save_map(floor.grid, layout.map_file(folder, floor.grid.id))
            Journal(listing).rewrite(
                {"map_id": each.grid.id, "low_m": each.low_m, "high_m": each.high_m}
                for each in floors
            )


def load_floors(folder: Path, map_id: str) -> list[Floor]:
    """From the lowest up, in the axes of the records. Empty unless `map_id` is a stored scene."""
    from navmetrics_ros.maps.files import load_map
    from navmetrics_ros.maps.floors import Floor

    return [
        Floor(load_map(layout.map_file(folder, line["map_id"])), line["low_m"], line["high_m"])
        for line in Journal(_listing(folder, map_id)).read_new()
    ]


def _listing(folder: Path, map_id: str) -> Path:
    return layout.map_file(folder, map_id).with_suffix(".floors.jsonl")
