"""TF lookups on arrays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.track import Track


@dataclass(frozen=True, eq=False)
class Edge:
    """The poses of a frame in its parent over time."""

    parent: str
    track: Track
    kind: Literal["moving", "stepwise", "static"] = "moving"

    def at(self, times_s: Floats) -> Floats:
        """One pose for each time, or a single pose if it never changes."""
        if self.kind == "static" or len(self.track) == 1:
            return self.track.poses[-1:]
        return self.track.at(times_s, stepwise=self.kind == "stepwise")


class Tree:
    """A tree of frames, given by a function from each frame to the edge above it."""

    def __init__(self, edge_above: Callable[[str], Edge | None]) -> None:
        self._edge_above = edge_above
        self._edges: dict[str, Edge | None] = {}

    def edge_above(self, frame: str) -> Edge | None:
        """The edge from a frame's parent, or None for a root."""
        if frame not in self._edges:
            self._edges[frame] = self._edge_above(frame)
        return self._edges[frame]

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        frames = [frame]
        while (edge := self.edge_above(frames[-1])) and edge.parent not in frames:
            frames.append(edge.parent)
        return frames

    def links(self, target: str, source: str) -> bool:
        """Whether a lookup between the two frames has an answer."""
        return not set(self.ancestry(target)).isdisjoint(self.ancestry(source))

    def lookup(self, target: str, source: str, times_s: Floats) -> Floats | None:
        """The pose of `source` in `target` at each time, or None if nothing links them."""
        up, down = self.ancestry(source), self.ancestry(target)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            return None
        poses = self._climb(up[: up.index(common)], times_s)
        if common != target:
            back = rigid.invert(self._climb(down[: down.index(common)], times_s))
            poses = rigid.compose(back, poses)
        return poses if len(poses) == len(times_s) else np.broadcast_to(poses, (len(times_s), 7))

    def _climb(self, frames: list[str], times_s: Floats) -> Floats:
        poses = rigid.IDENTITY
        for frame in frames:
            edge = self._edges[frame]
            assert edge is not None
            step = edge.at(times_s)
            poses = step if poses is rigid.IDENTITY else rigid.compose(step, poses)
        return poses
