"""The geometry that a report draws: each episode's lines and marks, and where trouble began."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.causes import first_fault
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.report.content import Report
from navmetrics_ros.report.grounds import Grounds
from navmetrics_ros.report.listing import Listing
from navmetrics_ros.report.timeline import Timeline, timeline_of
from navmetrics_ros.results.reading import load_paths
from navmetrics_ros.summary.trouble import PLACELESS, place_of_cause

_FINEST_STEP_M = 0.04
_POINTS_IN_ALL = 120_000
_MOST_POINTS = 400

Extent = tuple[float, float, float, float]
"""Least x, greatest x, least y and greatest y."""


class Spot(NamedTuple):
    """A place on one of the grounds."""

    ground: int
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Drive:
    """One episode as it is drawn."""

    row: int
    run: int
    episode: Episode
    lines: Sequence[tuple[str, int, Floats]]
    """Kind, ground and points. The driven path is cut at each jump and each change of floor."""
    marks: Sequence[tuple[str, Spot]]
    event_spots: Sequence[Spot | None]
    timeline: Timeline | None

    @cached_property
    def grounds(self) -> list[int]:
        """Those that it has something on."""
        return sorted({line[1] for line in self.lines} | {spot.ground for _, spot in self.marks})

    @cached_property
    def extent(self) -> Extent:
        """Of everything that a picture of it must hold. It must have a ground."""
        spots = np.reshape([spot[1:] for _, spot in self.marks], (-1, 2))
        return _extent(np.concatenate([spots, *(line[2] for line in self.lines)]))


class Drawing:
    """A report's listed episodes as drives, on their grounds."""

    def __init__(self, report: Report) -> None:
        self.listing = Listing(report)
        self.grounds = Grounds(self.listing)
        self._read = cache(load_paths)
        rows = self.listing.listed
        self.drives = list(map(self._drive, rows, self.listing.episodes.take(rows)))

    def on_ground(self, ground: int) -> list[Drive]:
        """The drives that have something on it."""
        return [drive for drive in self.drives if ground in drive.grounds]

    def extent_of(self, ground: int, points: Floats | None = None) -> Extent | None:
        """The known part of its map, its drives and these points. None if it has neither."""
        extents = [drive.extent for drive in self.on_ground(ground)]
        extents += [_extent(points)] if points is not None and len(points) else []
        if extents and (own := self.grounds.all[ground].extent):
            return _around([*extents, own], 0.2)
        return _around(extents, 1.0) if extents else None

    def trouble(self) -> Iterator[tuple[int, Spot]]:
        """Where the cause showed, as `navmetrics explain` finds it, for unlisted rows too."""
        rows = [row for row, x in enumerate(self.listing.causes) if x and x not in PLACELESS]
        spots = self.listing.episodes.take(rows).map(self._trouble_spot, rows)
        return ((row, spot) for row, spot in zip(rows, spots, strict=True) if spot)

    def _trouble_spot(self, episode: Episode, row: int) -> Spot | None:
        hits = episode.collision_events if self.listing.causes[row] == "collision" else ()
        if event := first_fault(episode) or next(iter(hits), None):
            return self._event_spot(row, episode, event)
        place = place_of_cause(episode)
        return place and Spot(self.grounds.at(episode.map_id, episode.final_height_m), *place)

    def _paths(self, row: int, episode: Episode) -> Paths | None:
        return self._read(self.listing.found_in[row]).get(episode.episode_id)

    def _drive(self, row: int, episode: Episode) -> Drive:
        paths = self._paths(row, episode)
        marks = list(self._ends(episode))
        hits = (self._event_spot(row, episode, event) for event in episode.collision_events)
        marks += [("collision", spot) for spot in hits if spot]
        lines = list(self._tracks(episode, paths)) if paths else []
        grounds = {line[1] for line in lines} | {spot.ground for _, spot in marks}
        # The shortest path has no heights, so it cannot be shared out among floors.
        if paths and len(paths.reference) and len(grounds) < 2:
            ground = min(grounds, default=self.grounds.at(episode.map_id, None))
            lines.insert(0, ("reference", ground, paths.reference))
        if ends := [spot for kind, spot in marks if kind in ("measured", "believed")]:
            lines.append(("error", ends[0].ground, np.array([spot[1:] for spot in ends])))
        events = [self._event_spot(row, episode, event) for event in episode.events]
        timeline = timeline_of(episode, paths) if paths else None
        return Drive(row, int(self.listing.runs[row]), episode, lines, marks, events, timeline)

    def _ends(self, episode: Episode) -> Iterator[tuple[str, Spot]]:
        final, believed, end_m = episode.final, episode.final_estimated, episode.final_height_m
        for kind, pose, height_m in (
            ("goal", episode.goal, episode.goal_height_m),
            ("start", episode.start, episode.start_height_m),
            ("believed", final and believed, end_m),
            ("failed", final if episode.success is False else None, end_m),
            ("measured", believed and final, end_m),
        ):
            if pose:
                yield kind, Spot(self.grounds.at(episode.map_id, height_m), *pose[:2])

    def _event_spot(self, row: int, episode: Episode, event: Mapping[str, Any]) -> Spot | None:
        if event.get("x") is None or event.get("y") is None:
            return None
        height_m, time_s = episode.start_height_m, seconds_into(episode, event)
        paths = self._paths(row, episode) if self.grounds.has_floors(episode.map_id) else None
        if paths and paths.heights_m is not None and time_s is not None:
            height_m = float(np.interp(time_s, paths.driven[:, 0], paths.heights_m))
        return Spot(self.grounds.at(episode.map_id, height_m), event["x"], event["y"])

    def _tracks(self, episode: Episode, paths: Paths) -> Iterator[tuple[str, int, Floats]]:
        """Evenly spaced points of each stretch that was driven."""
        points, heights_m = paths.driven[:, 1:], paths.heights_m
        if heights_m is None:
            heights_m = np.full(len(points), episode.start_height_m or 0.0)
        grounds = self.grounds.under(episode.map_id, heights_m)
        cuts = sorted({0, *paths.breaks, *(np.flatnonzero(np.diff(grounds)) + 1).tolist()})
        most = min(_MOST_POINTS, _POINTS_IN_ALL // len(self.listing.listed))
        for first, end in zip(cuts, [*cuts[1:], len(points)], strict=True):
            stretch = points[first : end + (end not in paths.breaks)]
            if len(stretch) > 1:
                along_m = np.cumsum(np.hypot(*(stretch[1:] - stretch[:-1]).T))
                steps = along_m // max(_FINEST_STEP_M, along_m[-1] / most)
                kept = np.concatenate([[True], steps[1:] != steps[:-1], [True]])
                yield "driven", int(grounds[first]), stretch[kept]


def seconds_into(episode: Episode, event: Mapping[str, Any], key: str = "time") -> float | None:
    """When an event happened, from the episode's start."""
    time_s, start_s = event.get(key), episode.start_time
    return None if time_s is None or start_s is None else max(0.0, float(time_s) - start_s)


def frame_of(drives: Iterable[Drive]) -> Extent:
    """A 4:3 view of some drives, with room around them."""
    left, right, bottom, top = _around([drive.extent for drive in drives], 0.75)
    x, y, half = (
        (left + right) / 2,
        (bottom + top) / 2,
        max(right - left, (top - bottom) / 0.75) / 2,
    )
    return x - half, x + half, y - 0.75 * half, y + 0.75 * half


def _extent(points: Floats) -> Extent:
    (left, bottom), (right, top) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, right, bottom, top


def _around(extents: Sequence[Extent], margin_m: float) -> Extent:
    lefts, rights, bottoms, tops = zip(*extents, strict=True)
    return (
        min(lefts) - margin_m,
        max(rights) + margin_m,
        min(bottoms) - margin_m,
        max(tops) + margin_m,
    )
