"""An episode as RViz markers."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.summary.text import number

# Okabe and Ito's colours, which the colour-blind can tell apart.
_BLUE, _GREEN, _ORANGE, _RED = (0, 0.45, 0.7), (0, 0.62, 0.45), (0.9, 0.62, 0), (0.84, 0.37, 0)
_MOST_POINTS = 500


def episode_markers(
    episode: Episode, paths: Paths, *, frame: str, radius_m: float, running: bool
) -> MarkerArray:
    """Goal and radius, driven and reference path, collisions and score, replacing the last."""

    def marker(name: str, kind: int, colour: tuple[float, ...], size_m: float) -> Marker:
        made = Marker(ns=name, type=kind)
        made.header.frame_id = frame
        made.color = ColorRGBA(r=float(colour[0]), g=float(colour[1]), b=float(colour[2]), a=1.0)
        made.scale.x = made.scale.y = made.scale.z = size_m
        markers.append(made)
        return made

    markers = [Marker(action=Marker.DELETEALL)]
    for index, piece in enumerate(np.split(paths.driven[:, 1:], paths.breaks)):
        if len(piece) > 1:
            driven = marker("driven", Marker.LINE_STRIP, _BLUE, 0.04)
            driven.id, driven.points = index, _points(piece)
    if len(paths.reference) > 1:
        marker("reference", Marker.LINE_STRIP, _ORANGE, 0.025).points = _points(paths.reference)
    hits = [(each["x"], each["y"]) for each in episode.collision_events if each["x"] is not None]
    if hits:
        marker("collisions", Marker.SPHERE_LIST, _RED, 0.2).points = _points(np.array(hits))
    if episode.goal:
        x, y = episode.goal[:2]
        colour = _BLUE if running else _GREEN if episode.success else _RED
        marker("goal", Marker.SPHERE, colour, 0.08).pose.position = Point(x=x, y=y)
        angles = np.linspace(0, 2 * np.pi, 49)
        circle = np.column_stack((x + radius_m * np.cos(angles), y + radius_m * np.sin(angles)))
        marker("radius", Marker.LINE_STRIP, colour, 0.02).points = _points(circle)
        label = marker("score", Marker.TEXT_VIEW_FACING, colour, 0.25)
        label.pose.position = Point(x=x, y=y + radius_m + 0.5, z=0.3)
        label.text = _score(episode, running=running)
    return MarkerArray(markers=markers)


def _score(episode: Episode, *, running: bool) -> str:
    # RViz draws spaces very wide, so there are none.
    if running:
        return f"NE={number(episode.ne_m, 2)}\np={number(episode.path_length_m, 1)}"
    verdict = "success" if episode.success else "failure"
    return f"{verdict}\nNE={number(episode.ne_m, 2)}\nSPL={number(episode.spl, 2)}"


def _points(xy: Floats) -> list[Point]:
    rows = np.unique(np.linspace(0, len(xy) - 1, min(len(xy), _MOST_POINTS)).round().astype(int))
    return [Point(x=x, y=y, z=0.02) for x, y in xy[rows].tolist()]
