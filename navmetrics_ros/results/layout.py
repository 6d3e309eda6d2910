"""The names of the files in a results folder."""

from pathlib import Path

EPISODES = "episodes.jsonl"
ANNOTATIONS = "annotations.jsonl"
PATHS = "trajectories.jsonl"
SETTINGS = "settings.jsonl"
RECORDINGS = "recordings.jsonl"
ORIGINS = "origins.jsonl"
ATTEMPTS = "attempts.jsonl"
TABLE = "episodes.csv"
SUMMARY = "summary.json"
TABLE_STAMP = ".episodes.csv.stamp"
INDEX = ".index.sqlite"
INDEX_STAMP = ".index.stamp"
LOCK = ".lock"
WRITERS = ".writers"
PENDING = ".pending-*.json"
MAPS = "maps"
EARLIER = "earlier"


def map_file(folder: Path, map_id: str) -> Path:
    """The YAML of a stored map; its image lies beside it."""
    return folder / MAPS / f"{Path(map_id).name}.yaml"
