"""A sensor that fell silent while another was still heard, which rules out a stalled recorder."""

from __future__ import annotations

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.scoring.measuring.causes.findings import Finding
from navmetrics_ros.scoring.tracking.window import Window

_SILENT_S = 1.0
_USUAL_STEPS = 4


def silences(
    name: str,
    arrivals: Ints,
    witness: tuple[Ints, Floats],
    window: Window,
    borders: tuple[int, int],
    start_s: float,
) -> list[Finding]:
    """The gaps in `arrivals` between two borders, timed by a witness's arrivals and seconds."""
    heard, heard_s = witness
    if not len(arrivals) or len(heard) < 2:
        return []
    steps_s = np.diff(heard_s, prepend=heard_s[0])
    steps_s[(steps_s < 0) | (steps_s > _SILENT_S)] = 0.0
    edges = np.append(arrivals, max(borders[1], arrivals[-1]))
    rows = np.maximum(heard.searchsorted(edges, "right") - 1, 0)
    gaps_s = np.diff(steps_s.cumsum()[rows])
    usual_s = float(np.median(gaps_s[:-1])) if len(gaps_s) > 2 else 0.0
    found = []
    for row in np.flatnonzero(gaps_s > max(_SILENT_S, _USUAL_STEPS * usual_s)).tolist():
        if edges[row + 1] > borders[0] and edges[row] < borders[1]:
            first_s, last_s = (window.time_at(int(each)) - start_s for each in edges[row : row + 2])
            evidence = f"nothing came from {name} for {gaps_s[row]:.1f} s"
            found.append(Finding(first_s, "silence", evidence, max(last_s, first_s + gaps_s[row])))
    return found
