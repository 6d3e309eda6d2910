"""The geometry that a report draws: drives, grouped by map and by route."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from navmetrics_ros.analysis.selection import group_name
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.drawing import known_extent
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.report.content import MOST_ROUTES, Report
from navmetrics_ros.results.reading import load_paths, load_stored_map

_LOG = logging.getLogger(__name__)
MOST_EPISODES = 2000
MOST_MAPS = 12
_MOST_POINTS = 200
_FINEST_STEP_M = 0.04

Extent = tuple[float, float, float, float]
"""Least x, greatest x, least y and greatest y."""


@dataclass(frozen=True, eq=False)
class Drive:
    """One episode as it is drawn."""

    number: int
    run: int
    group: str
    route: str
    episode: Episode
    tracks: Sequence[Floats]
    """The driven path, cut where the robot jumped."""
    reference: Floats

    @cached_property
    def collisions(self) -> list[tuple[float, float]]:
        """The places of those that have one."""
        events = self.episode.collision_events
        return [(each["x"], each["y"]) for each in events if each.get("x") is not None]

    @property
    def believed_end(self) -> list[Floats]:
        """The line from the measured end to where the robot believed it was, if both are known."""
        ends = self.episode.final, self.episode.final_estimated
        return [np.array([end[:2] for end in ends if end], dtype=float)] if all(ends) else []

    @cached_property
    def points(self) -> Floats:
        """Everything that a picture of it must hold. There may be nothing."""
        poses = (self.episode.start, self.episode.goal, self.episode.final)
        marks = np.reshape([pose[:2] for pose in poses if pose] + self.collisions, (-1, 2))
        return np.concatenate([marks, self.reference, *self.tracks, *self.believed_end])


@dataclass(frozen=True, eq=False)
class MapDrives:
    """The drives on one map, or those that have none."""

    grid: Grid | None
    drives: Sequence[Drive]

    @cached_property
    def extent(self) -> Extent:
        """The known part of the map, and any drive that leaves it."""
        points = [drive.points for drive in self.drives]
        if self.grid is None:
            return frame_of(self.drives)
        left, right, bottom, top = known_extent(self.grid, margin_m=0.2)
        corners = np.concatenate([np.array([[left, bottom], [right, top]]), *points])
        (left, bottom), (right, top) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return left, right, bottom, top


def load_drives(report: Report) -> list[Drive]:
    """Every episode, or an even sample of each run when there are over `MOST_EPISODES`."""
    stride = math.ceil(sum(len(run.episodes) for run in report.runs) / MOST_EPISODES)
    read, drives = cache(load_paths), list[Drive]()
    for index, run in enumerate(report.runs):
        rows = list(zip(run.found_in, run.episodes, run.routes, strict=True))
        for folder, episode, route in rows[::stride]:
            found = read(folder).get(episode.episode_id)
            geometry = (_tracks(found), found.reference) if found else ([], np.empty((0, 2)))
            names = group_name(episode, report.by), report.route_names[route]
            drives.append(Drive(len(drives) + 1, index, *names, episode, *geometry))
    return drives


def group_by_map(report: Report, drives: Iterable[Drive]) -> list[MapDrives]:
    """The most used maps, then the drives whose map is missing or past `MOST_MAPS`."""
    by_map: dict[str | None, list[Drive]] = defaultdict(list)
    for drive in drives:
        if len(drive.points):
            by_map[drive.episode.map_id].append(drive)
    maps, rest = list[MapDrives](), list[Drive]()
    for map_id, members in sorted(by_map.items(), key=lambda item: -len(item[1])):
        wanted = map_id and len(maps) < MOST_MAPS
        if grid := _stored_map(report, str(map_id)) if wanted else None:
            maps.append(MapDrives(grid, members))
        else:
            rest += members
    return [*maps, MapDrives(None, rest)] if rest else maps


def shared_routes(report: Report, maps: Iterable[MapDrives]) -> dict[str, list[Drive]]:
    """The drives of each route that was driven more than once, worst disagreement first."""
    worst = report.comparison.disagreements if report.comparison else ()
    routes: dict[str, list[Drive]] = {each.route: [] for each in worst}
    for drive in sorted((d for on_map in maps for d in on_map.drives), key=lambda d: d.number):
        routes.setdefault(drive.route, []).append(drive)
    return dict([item for item in routes.items() if len(item[1]) > 1][:MOST_ROUTES])


def frame_of(drives: Iterable[Drive]) -> Extent:
    """A 4:3 view of some drives, with room around them."""
    points = np.concatenate([drive.points for drive in drives])
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), (width, height) = ((low + high) / 2).tolist(), (1.1 * (high - low) + 1.5).tolist()
    half = max(width, height * 4 / 3) / 2
    return x - half, x + half, y - 0.75 * half, y + 0.75 * half


def _stored_map(report: Report, map_id: str) -> Grid | None:
    for folder in dict.fromkeys(folder for run in report.runs for folder in run.folders):
        try:
            if grid := load_stored_map(folder, map_id):
                return grid
        except NavmetricsError as error:
            _LOG.warning("A map of %s is not drawn. %s", folder, error)
    return None


def _tracks(paths: Paths) -> list[Floats]:
    """Evenly spaced points of each stretch that was driven."""
    tracks = []
    for stretch in np.split(paths.driven[:, 1:], paths.breaks):
        if len(stretch) > 1:
            along_m = np.cumsum(np.hypot(*np.diff(stretch, axis=0, prepend=stretch[:1]).T))
            step_m = max(_FINEST_STEP_M, along_m[-1] / _MOST_POINTS)
            kept = np.unique(along_m // step_m, return_index=True)[1]
            tracks.append(stretch[np.union1d(kept, [len(stretch) - 1])])
    return tracks
