"""Made-up episodes for the tests of the results folder."""

import csv
import json

import numpy as np

from navmetrics_ros import Episode, Paths
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.scoring.scorer import Scored


def episode(number=0, **fields):
    usual = {
        "end_reason": "succeeded",
        "ne_m": 0.1,
        "path_length_m": 5.0,
        "shortest_path_m": 4.0,
        "pose_source": "tf",
        "start": (0.0, 0.0, 0.0),
    }
    return rescore(Episode(f"ep{number:014d}", **{**usual, **fields}))


def scored(number=0, **fields):
    paths = Paths(np.array([[0.0, 1, 2]]), np.empty((0, 2)), np.empty((0, 2)))
    return Scored(episode(number, **fields), paths, None)


def table_rows(folder):
    with (folder / "episodes.csv").open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def save_rows(folder, rows):
    """An edited copy of episodes.csv, beside the folder."""
    with (folder.parent / "copy.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return folder.parent / "copy.csv"


def edit_lines(path, change):
    """Pass each line of a JSON lines file through `change`, which may give None to delete it."""
    lines = (change(json.loads(line)) for line in path.read_text().splitlines())
    path.write_text("".join(json.dumps(line) + "\n" for line in lines if line))
