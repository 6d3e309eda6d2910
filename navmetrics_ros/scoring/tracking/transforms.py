"""TF as it was published, and which of its frames are the robot's."""

from __future__ import annotations

from dataclasses import dataclass

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.tracking.frame_names import base_names, is_base, own_names, topic_rank
from navmetrics_ros.scoring.tracking.frames import Edge, Tree
from navmetrics_ros.scoring.tracking.track import Track
from navmetrics_ros.scoring.tracking.window import Frames, Window


@dataclass(frozen=True)
class RobotFrames:
    """The frames on the way from the robot to the map."""

    base: str
    body: str
    """The frame that is moved in `odom`, or by the localiser itself. It carries the base."""
    odom: str


def odometry_topics(window: Window) -> list[tuple[str, Frames]]:
    """Each odometry topic with each pair of frames that it named, in order of preference."""
    topics = sorted(window.names("odom"), key=topic_rank)
    return [(topic, frames) for topic in topics for frames in window.rows("odom", topic)]


def published_tree(window: Window, settings: Settings, map_frame: str) -> Tree:
    """The transforms on tf and tf_static. Of a frame's two parents, the map is preferred."""
    corrected = {frames[0] for _, frames in odometry_topics(window)}
    corrected.update(own_names(settings.odom_frame, settings))

    def edge_above(child: str) -> Edge | None:
        if moving := window.rows("tf", child):
            frames = (map_frame, child) if (map_frame, child) in moving else next(iter(moving))
            corrects = child in corrected
            track = window.track(" -> ".join(frames), *moving[frames], corrects=corrects)
            return Edge(frames[0], track, "stepwise" if corrects else "moving")
        for (parent, _), (arrivals, rows) in window.rows("tf_static", child).items():
            return Edge(parent, Track(arrivals, rows[:, 0], rows[:, 0], rows[:, 1:]), "static")
        return None

    return Tree(edge_above)


def robot_frames(window: Window, tree: Tree, settings: Settings, map_frame: str) -> RobotFrames:
    """The settings' word comes first, then that of odometry, then the conventional names."""
    named = [frames for _, frames in odometry_topics(window)]
    base = settings.base_frame or _base(tree, [child for _, child in named if child], settings)
    line = tree.ancestry(base)
    parents = [parent for parent, _ in named if parent]
    local = [
        each for each in (*parents, *own_names(settings.odom_frame, settings)) if each != map_frame
    ]
    below_map = line[: line.index(map_frame)] if map_frame in line else line[:-1]
    moved = [frame for frame in below_map if (e := tree.edge_above(frame)) and e.kind != "static"]
    odom = next((frame for frame in local if frame in line[1:]), None)
    if odom is None and len(moved) > 1 and map_frame in line and not is_base(moved[-1]):
        odom = moved[-1]
    if odom is not None:
        return RobotFrames(base, line[line.index(odom) - 1], odom)
    if moved and map_frame not in line:
        return RobotFrames(base, moved[-1], line[line.index(moved[-1]) + 1])
    odom = next(iter(sorted(parents, key=lambda each: each != map_frame)), settings.odom_frame)
    return RobotFrames(base, moved[-1] if moved else line[-1], odom)


def _base(tree: Tree, children: list[str], settings: Settings) -> str:
    """Odometry may follow a sensor, but Nav2 brings the base to the goal."""
    usual = [name for name in base_names(settings) if tree.edge_above(name)]
    for child in children:
        if is_base(child) and (tree.edge_above(child) or not usual):
            return child
    for child in children:
        prefix = child.rpartition("/")[0]
        for name in (*usual, f"{prefix}/base_link", f"{prefix}/base_footprint"):
            if tree.links(name, child):
                return name
    return next(iter([*usual, *children]), "base_link")
