"""What the names of frames and of odometry topics say about them."""

from __future__ import annotations

from navmetrics_ros.core.settings import DEFAULTS, Settings
from navmetrics_ros.scoring.observations import Poses

_BASES = ("base_link", "base_footprint")


def own_names(name: str, settings: Settings) -> tuple[str, ...]:
    """A frame's name with the robot's namespace before it, as on a shared /tf, and without."""
    return (f"{settings.namespace[1:]}/{name}", name) if settings.namespace else (name,)


def is_base(frame: str) -> bool:
    """Whether this is base_link or base_footprint, with any prefix."""
    return frame.endswith(_BASES)


def base_names(settings: Settings) -> list[str]:
    """What our robot's base is likely to be called, the likeliest first."""
    usual = [each for name in (*_BASES, "base", "body") for each in own_names(name, settings)]
    return [settings.base_frame, *usual] if settings.base_frame else usual


def topic_rank(topic: str) -> tuple[bool, bool, str]:
    """Of odometry topics that nothing else tells apart, a filter's comes first, then `odom`."""
    return "filtered" not in topic, not topic.endswith(f"/{DEFAULTS.odom_topic}"), topic


def clock_rank(poses: Poses, settings: Settings) -> tuple[object, ...] | None:
    """The order in which streams keep time, or None for one that does not.

    TF's odometry leads, since a navigator cannot work unless that is on its own clock.
    """
    if poses.stream == "odom":
        return 1, *topic_rank(poses.topic)
    if poses.stream == "ground_truth" or (
        poses.stream == "tf" and poses.child == settings.ground_truth_frame
    ):
        return (3,)
    if poses.stream == "tf" and poses.child in (names := base_names(settings)):
        is_odometry = poses.frame in own_names(settings.odom_frame, settings)
        if is_odometry or poses.frame not in names:
            return 0 if is_odometry else 2, names.index(poses.child), poses.frame
    return None
