"""Whether the laser can tell where the robot truly stands."""

from __future__ import annotations

import math
from collections.abc import Iterator

from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.findings import Finding, ok, warning
from navmetrics_ros.scoring.measuring.laser import match_newest

_BELIEF = "so NE is only what the robot believes."
_FAR_M = 0.5


def check_laser(facts: Facts) -> Iterator[Finding]:
    """A scan, a transform to its frame and a map; then the last scan is matched."""
    heard, topics = facts.heard, facts.topics_in("laser")
    grid = heard.grid or facts.map_file
    if facts.settings.scan_check == "off" or heard.frames.truth_is_placed:
        return
    if not topics:
        yield warning(
            f"There is no LaserScan, {_BELIEF}",
            f"{'Publish' if facts.graph else 'Record'} the laser, or name it with --scan-topic. "
            "For a robot without one, give --scan-check off.",
        )
    elif heard.scans is None:
        yield warning(f"No scan came on {topics[0]}, {_BELIEF}", "Start the laser's driver.")
    elif grid is None:
        yield warning(f"There is no map to match {topics[0]} to, {_BELIEF}", "Give it with --map.")
    elif heard.laser_pose is None:
        yield warning(
            f"Nothing ties {topics[0]}'s frame {heard.scans.frame!r} to the map, {_BELIEF}",
            "Localise the robot, publish the laser's transform, and record tf_static.",
        )
    else:
        match = match_newest(grid, heard.scans, heard.laser_pose)
        start = f"The last scan on {topics[0]}"
        fix = "Check the robot's localisation, and that the map is of this place as it is now."
        if match.pose:
            apart_m = math.dist(match.pose[:2], heard.laser_pose[0, :2])
            text = f"{start} pins the robot on the map, {apart_m:.2f} m from its own estimate."
            yield warning(text, fix) if apart_m > _FAR_M else ok(text)
        elif match.verdict == "contradicted":
            yield warning(f"{start} does not fit the map. Where that is so, NE is unknown.", fix)
        else:
            yield warning(
                f"{start} does not pin the position. There, NE is what the robot believes.",
                "Put goals where the laser sees mapped walls in two directions.",
            )
