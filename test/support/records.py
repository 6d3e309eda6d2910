"""Made-up episodes for the tests of the results folder."""

import numpy as np

from navmetrics_ros import Episode, Paths
from navmetrics_ros.scoring.metrics import rescore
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
