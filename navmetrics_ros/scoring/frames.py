"""TF lookups on arrays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.arrays import Floats
from navmetrics_ros.scoring import rigid
from navmetrics_ros.scoring.travel import is_jump


@dataclass(frozen=True, eq=False)
class Edge:
    """The poses of a frame in its parent over time. Beyond either end, the nearest one holds."""

    parent: str
    stamps_s: Floats
    """Ascending."""
    poses: Floats
    stepwise: bool = False
    """Each pose holds until the next, with nothing in between."""
    max_speed: float | None = None
    """If given, nothing is interpolated across a jump."""

    def at(self, stamps_s: Floats) -> Floats:
        """One pose for each stamp, or a single pose if it never changes."""
        if len(self.poses) == 1:
            return rigid.normalised(self.poses)
        before = np.maximum(self.stamps_s.searchsorted(stamps_s, "right") - 1, 0)
        earlier, late_s = rigid.normalised(self.poses[before]), stamps_s - self.stamps_s[before]
        if self.stepwise or not late_s.any():
            return earlier
        after = np.minimum(before + 1, len(self.poses) - 1)
        later = rigid.normalised(self.poses[after])
        gaps_s = self.stamps_s[after] - self.stamps_s[before]
        shares = np.clip(late_s / np.where(gaps_s > 0, gaps_s, np.inf), 0.0, 1.0)
        if self.max_speed is not None:
            steps_m = np.hypot(*(later[:, :2] - earlier[:, :2]).T)
            shares[is_jump(steps_m, gaps_s, self.max_speed)] = 0.0
        return rigid.blend(earlier, later, shares)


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

    def lookup(self, target: str, source: str, stamps_s: Floats) -> Floats | None:
        """The pose of `source` in `target` at each stamp, or None if nothing links them."""
        up, down = self.ancestry(source), self.ancestry(target)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            return None
        poses = self._climb(up[: up.index(common)], stamps_s)
        if common != target:
            back = rigid.invert(self._climb(down[: down.index(common)], stamps_s))
            poses = rigid.compose(back, poses)
        return np.broadcast_to(poses, (len(stamps_s), 7))

    def _climb(self, frames: list[str], stamps_s: Floats) -> Floats:
        poses = rigid.IDENTITY
        for frame in frames:
            edge = self._edges[frame]
            assert edge is not None
            step = edge.at(stamps_s)
            poses = step if poses is rigid.IDENTITY else rigid.compose(step, poses)
        return poses
