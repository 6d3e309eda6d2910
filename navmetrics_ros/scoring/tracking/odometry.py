"""Weighing the witnesses of the robot's own motion: its odometry topics, and TF."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations

import numpy as np

from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import DEFAULTS, Settings
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.contradictions import Comparison, alternates, compare
from navmetrics_ros.scoring.tracking.frames import Tree
from navmetrics_ros.scoring.tracking.track import Track
from navmetrics_ros.scoring.tracking.transforms import RobotFrames, odometry_topics
from navmetrics_ros.scoring.tracking.window import Window

TF = "tf"
_AGREEMENT = 0.02
_FAR = 0.15


@dataclass(frozen=True, eq=False)
class Source:
    """The base's track according to one topic, or to TF."""

    name: str
    frame: str
    track: Track


@dataclass(frozen=True, eq=False)
class Odometry:
    """The sources that can be believed, best first, and what is wrong with the others."""

    sources: list[Source]
    faults: dict[Flag, str]
    _tracks: dict[Source, Track] = field(default_factory=dict)

    def track(self, first: Source | None = None) -> Track | None:
        """The best source's track, or that of `first`, carried through its gaps by the others."""
        if not self.sources:
            return None
        if (first := first or self.sources[0]) not in self._tracks:
            others = (each.track for each in self.sources if each is not first)
            self._tracks[first] = reduce(Track.filled_by, others, first.track)
        return self._tracks[first]


def weigh(window: Window, tree: Tree, frames: RobotFrames, settings: Settings) -> Odometry:
    """The topic that agrees with TF is best, as it may be the finer of the two; then TF.

    A topic that the settings name is best unless it is frozen or has two publishers.
    """
    faults: dict[Flag, str] = {}
    sources = []
    for source in _sources(window, tree, frames):
        if alternates(source.track.points):
            faults[Flag.odometry_two_publishers] = (
                f"Odometry on {source.name} alternates between two tracks."
            )
        else:
            sources.append(source)
    pairs = {
        (one, other): compare(one.track, other.track, -np.inf, np.inf)
        for one, other in combinations(sources, 2)
    }
    pairs |= {(b, a): Comparison(both.other_m, both.one_m) for (a, b), both in pairs.items()}
    for one in list(sources):
        if any(pairs[one, other].is_frozen for other in sources if other is not one):
            faults[Flag.odometry_frozen] = f"{one.name} stands still while the robot moves."
            sources.remove(one)
    if len(sources) < 2 or settings.odom_topic != DEFAULTS.odom_topic:
        return Odometry(sources, faults)
    judge = next((source for source in sources if source.name == TF), sources[0])
    share = _AGREEMENT if judge.name == TF else _FAR
    differing = [one for one in sources if one is not judge and pairs[one, judge].differs_by(share)]
    if differing and judge.name != TF:
        faults[Flag.odometry_disagrees] = f"{judge.name} and {differing[0].name} differ in length."
    agreeing = [source for source in sources if source not in differing]
    # A topic on the map has the localiser's corrections in it.
    return Odometry(sorted(agreeing, key=lambda source: source.frame != frames.odom), faults)


def _sources(window: Window, tree: Tree, frames: RobotFrames) -> list[Source]:
    sources = []
    for topic, (parent, child) in odometry_topics(window):
        track = window.track(topic, *window.rows("odom", topic)[parent, child])
        if child and child != frames.base:
            offset = tree.lookup(child, frames.base, track.elapsed_s)
            track = track.moved(rigid.IDENTITY if offset is None else offset)
        sources.append(Source(topic, parent or frames.odom, track))
    edge = tree.edge_above(frames.body)
    if edge and edge.parent == frames.odom and edge.kind == "moving":
        track = edge.track
        if frames.body != frames.base:
            track = replace(track, poses=tree.lookup(frames.odom, frames.base, track.elapsed_s))  # type: ignore[arg-type]
        sources.append(Source(TF, frames.odom, track))
    return sources
