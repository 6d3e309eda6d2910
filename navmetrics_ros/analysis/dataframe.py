"""Episodes as a pandas DataFrame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.libraries import library
from navmetrics_ros.results.table import Columns
from navmetrics_ros.summary.counting import counts, restated


def to_dataframe(episodes: Iterable[Episode]) -> Any:
    """One row an episode, with the columns of episodes.csv, and `counted`: whether means hold it.

    Labels and metrics of the user's own go by their plain names, unless a column has that name.
    """
    pandas = library("pandas", needed_by="to_dataframe")
    episodes = list(map(restated, episodes))
    columns = Columns.of(episodes)
    names = [*columns.names(), "counted"]
    for prefix, keys in (("label", columns.labels), ("custom", columns.custom)):
        for key in keys:
            if key not in names:
                names[names.index(f"{prefix}_{key}")] = key
    rows = [[*columns.values(episode), counts(episode)] for episode in episodes]
    frame = pandas.DataFrame(rows, columns=names)
    # With a None among them, booleans would be objects, which have no mean.
    kinds = {name: pandas.api.types.infer_dtype(frame[name]) for name in names}
    return frame.astype(
        {name: "boolean" for name, kind in kinds.items() if kind == "boolean" and name != "counted"}
    )
