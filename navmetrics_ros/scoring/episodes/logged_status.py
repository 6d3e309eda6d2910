"""Action status as the navigator's log implies it, for recordings without hidden topics."""

from __future__ import annotations

from navmetrics_ros.scoring.observations import (
    Action,
    Command,
    Goal,
    GoalState,
    Remark,
    Status,
)
from navmetrics_ros.scoring.tracking.history import SETTLE, History

LOGGED = "logged "
"""How the made-up id of such a goal begins."""
ENDINGS = {"succeeded": 4, "canceled": 5, "failed": 6}

_EXECUTING, _ABORTED = 2, 6
_TOGETHER_S = 0.3


def is_backlog(history: History, line: Goal | Remark, later: Goal | Remark) -> bool:
    """Whether two lines came together although they were written well apart."""
    heard_s = max(
        (later.arrival - line.arrival) / 1e9, history.clock.heard_s(line.arrival, later.arrival)
    )
    return later.stamp_s - line.stamp_s > max(_TOGETHER_S, 20 * heard_s)


class LoggedStatus:
    """Turns each line into the status arrays that Nav2 published with it."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._running: tuple[Action, GoalState] | None = None
        self._previous: Remark | None = None

    def translate(self, line: Goal | Remark) -> list[Status | Command]:
        """What follows from the next line."""
        previous, self._previous = self._previous, line if isinstance(line, Remark) else None
        said = previous.what if previous and line.stamp_s - previous.stamp_s < 1 else None
        if isinstance(line, Goal):
            return self._begin(line, preempts=said == "preempting")
        if self._running is None:
            if line.what == "aborting" and said == "unplaceable":
                return [*self._start(line, "navigate_to_pose"), *self._end(line, _ABORTED)]
        elif line.what in ENDINGS:
            # A navigator that is shut down aborts its goal, and logs that as canceled.
            return self._end(line, _ABORTED if said == "aborting" else ENDINGS[line.what])
        elif line.what == "restarted":
            self._running = None
            return [Command(line.arrival, "server_lost")]
        return []

    def _begin(self, line: Goal, *, preempts: bool) -> list[Status | Command]:
        action: Action = "navigate_through_poses" if line.through_poses else "navigate_to_pose"
        coming = self._history.remarks.between(line.arrival + 1, line.arrival + SETTLE)
        if self._running and preempts:
            old = self._running[1]
            self._start(line, action)
            new, aborted = self._running[1], GoalState(old.goal_id, old.stamp_s, _ABORTED)
            # Two arrivals, so that the goals are seen to overlap.
            return [
                Status(line.arrival, action, (old, new)),
                Status(line.arrival + 1, action, (aborted, new)),
            ]
        if self._running and coming and coming[0].what == "preempting":
            return []  # From Lyrical on, a preempting goal is logged twice.
        if not self._running and self._was_over_before_the_data(line, coming):
            return []
        lost = [Command(line.arrival, "server_lost")] if self._running else []
        return [*lost, *self._start(line, action)]

    def _was_over_before_the_data(self, line: Goal, coming: list[Remark]) -> bool:
        """/rosout hands its last ten seconds to whoever joins it."""
        history = self._history
        if not history.is_beginning(line.arrival) or not any(
            r.what in ENDINGS or r.what == "preempting" for r in coming
        ):
            return False
        goals = history.goals.between(line.arrival + 1, line.arrival + SETTLE)
        lines: list[Goal | Remark] = [*coming, *goals]
        return any(is_backlog(history, line, later) for later in lines)

    def _start(self, line: Goal | Remark, action: Action) -> list[Status | Command]:
        goal = GoalState(f"{LOGGED}{line.stamp_s or line.arrival}", line.stamp_s, _EXECUTING)
        self._running = action, goal
        return [Status(line.arrival, action, (goal,))]

    def _end(self, line: Remark, code: int) -> list[Status | Command]:
        assert self._running is not None
        (action, goal), self._running = self._running, None
        return [Status(line.arrival, action, (GoalState(goal.goal_id, goal.stamp_s, code),))]
