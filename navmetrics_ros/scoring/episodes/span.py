"""A stretch of the history that is one episode."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from navmetrics_ros.core.episode import EndReason, Pose
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episodes.borders import Border
from navmetrics_ros.scoring.observations import Action, Goal


@dataclass(frozen=True)
class Span:
    """An episode while it runs, and until it has been measured."""

    start: Border
    labels: Mapping[str, str]
    grid: Grid | None
    keepout: Grid | None
    goals: Mapping[str, Goal] = field(default_factory=dict)
    """The goal as each source told it."""
    goal_ids: tuple[str, ...] = ()
    """Its own, then those of the preempting goals that continued it."""
    action: Action | None = None
    """None without a navigator."""
    identity: str = ""
    """What makes it this episode and no other, in any replay."""
    accepted_s: float = 0.0
    """When Nav2 accepted the goal, on a clock that may not be the odometry's."""
    joined: bool = False
    """It was listed as the data began, so it may have been running already."""
    is_outrun: bool = False
    """It was first listed once the goal after it had begun."""
    inherited_end: Pose | None = None
    """Where the plan of the goal that it preempted led."""
    flags: frozenset[Flag] = frozenset()
    end: Border | None = None
    end_reason: EndReason = "interrupted"
    nav2_status: str | None = None
    rest_s: float = 0.0
    """The final rest, which is no part of the duration."""

    @property
    def known_ids(self) -> tuple[str, ...]:
        """Its goal ids. If the log delimits it, only the trial runner can have told one."""
        told = tuple(goal.goal_id for goal in self.goals.values() if goal.goal_id)
        return self.goal_ids or (told if self.action else ())

    def flagged(self, flag: Flag) -> Span:
        """With one more flag."""
        return replace(self, flags=self.flags | {flag})

    def told(self, goal: Goal) -> Span:
        """With one more source's word on the goal."""
        return replace(self, goals={**self.goals, goal.source: goal})

    def ended(self, end: Border, reason: EndReason, nav2_status: str | None = None) -> Span:
        """With its end, which is never before its start."""
        arrival, pose = max(end.arrival, self.start.arrival), max(end.pose, self.start.pose)
        end = replace(end, arrival=arrival, pose=pose)
        return replace(self, end=end, end_reason=reason, nav2_status=nav2_status)

    def continued_by(self, successor: Span) -> Span:
        """One episode of this and the same goal again, which preempted it."""
        return replace(
            self,
            goal_ids=(*self.goal_ids, *successor.goal_ids),
            flags=self.flags | successor.flags,
            end=successor.end,
            end_reason=successor.end_reason,
            nav2_status=successor.nav2_status,
        )
