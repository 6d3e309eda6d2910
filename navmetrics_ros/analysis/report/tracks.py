"""An episode's geometry, reduced to what a picture needs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from navmetrics_ros.analysis.report.model import Entry
from navmetrics_ros.arrays import Floats
from navmetrics_ros.scoring.polylines import arc_lengths

_FINEST_M = 0.04


def stretches(entry: Entry) -> list[Floats]:
    """The driven path as rows of x, y, cut where the robot jumped."""
    parts = np.split(entry.paths.driven[:, 1:], list(entry.paths.breaks))
    return [part for part in parts if len(part)]


def thinned(points: Floats, most: int) -> Floats:
    """About `most` of the points at most, evenly along the path, and both its ends."""
    if len(points) < 3:
        return points
    arcs = arc_lengths(points)
    keep = np.diff(arcs // max(_FINEST_M, arcs[-1] / most), prepend=-1) > 0
    keep[-1] = True
    kept: Floats = points[keep]
    return kept


def collision_places(entry: Entry) -> list[tuple[float, float]]:
    """Where the collisions were, of those that have a place."""
    places = [(event.get("x"), event.get("y")) for event in entry.episode.collision_events]
    return [(x, y) for x, y in places if x is not None and y is not None]


def extent_of(entries: Sequence[Entry]) -> tuple[float, float, float, float] | None:
    """Least x, greatest x, least y and greatest y of all that is drawn for these episodes."""
    parts = []
    for entry in entries:
        episode = entry.episode
        poses = [pose[:2] for pose in (episode.start, episode.goal, episode.final) if pose]
        parts += [entry.paths.driven[:, 1:], entry.paths.reference, np.reshape(poses, (-1, 2))]
    points = np.concatenate(parts)
    if not len(points):
        return None
    (left, bottom), (right, top) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, right, bottom, top
