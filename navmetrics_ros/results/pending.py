"""Episodes that have ended and wait to be scored, kept in case the process dies meanwhile."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import as_layer, make_settings
from navmetrics_ros.results import layout
from navmetrics_ros.results.blocks import parse_episode
from navmetrics_ros.results.journal import Journal, to_json
from navmetrics_ros.results.trajectories import parse_paths, paths_line

if TYPE_CHECKING:
    from navmetrics_ros.scoring.scorer import Scored


def keep_pending(folder: Path, scored: Scored, settings: Settings) -> Path:
    """Write a file, which the caller deletes once the episode is stored."""
    path = folder / layout.PENDING.replace("*", uuid.uuid4().hex)
    line = {
        "episode": scored.episode.to_dict(),
        "paths": paths_line(scored.episode.episode_id, scored.paths),
        "settings": as_layer(settings),
    }
    try:
        path.write_text(to_json(line) + "\n")
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return path


def left_pending(folder: Path) -> Iterator[tuple[Scored, Settings]]:
    """What dead writers left, oldest first. Each file is deleted when the next is asked for."""
    for path in sorted(folder.glob(layout.PENDING), key=lambda each: each.stat().st_mtime_ns):
        from navmetrics_ros.scoring.scorer import Scored

        for line in Journal(path).read_new():
            if paths := parse_paths(line["paths"]):
                scored = Scored(parse_episode(line["episode"]), paths, None)
                yield scored, make_settings(line["settings"])
        path.unlink()
