"""Saying what the node still lacks."""

from __future__ import annotations

from navmetrics_ros.core.settings import DEFAULTS, Settings
from navmetrics_ros.messages.poses import ODOMETRY
from navmetrics_ros.messages.topics import POSE_ROLES, resolve
from navmetrics_ros.ros.intake import Intake


def still_missing(intake: Intake, settings: Settings, *, has_map: bool) -> list[str]:
    """One sentence for each thing that scoring needs and that has not come."""

    def name(topic: str) -> str:
        return resolve(topic, intake.settings.namespace)

    if len(intake.robots) > 1:
        return [f"There are several robots: {', '.join(intake.robots)}. Set `namespace` to one."]
    missing = []
    roles = {DEFAULTS.odom_topic: POSE_ROLES, "tf": ("tf",)}.get(settings.odom_topic, ("odom",))
    if not any(map(intake.count, roles)):
        others = [topic for topic, kind in intake.topics if kind == ODOMETRY]
        others = [] if name(settings.odom_topic) in others else others
        hint = f" Set odom_topic to one of {', '.join(others)}?" if others else ""
        missing.append(f"Waiting for odometry on {name(settings.odom_topic)}.{hint}")
    if not has_map and not intake.count("map"):
        missing.append(
            f"Waiting for a map on {name(settings.map_topic)}; with no map there is no SPL. "
            "If none is published, give its file as `map`."
        )
    if settings.ground_truth_topic and not intake.count("ground_truth"):
        missing.append(f"Waiting for ground truth on {name(settings.ground_truth_topic)}.")
    heard = {source.role for source in intake.published}
    if (
        not settings.goal
        and not heard & {"status", "goal", "trial_goal"}
        and not intake.count("goal")
    ):
        missing.append(
            f"Waiting for Nav2's navigate_to_pose action, or a goal on {name(settings.goal_topic)}."
        )
    published = {source.topic for source in intake.published}
    missing += [
        f"Waiting for a publisher of {name(topic)}."
        for topic in filter(None, (*settings.collision_topics, settings.estop_topic))
        if name(topic) not in published
    ]
    return missing
