"""The robot's plans, in little memory however long and frequent they are."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from navmetrics_ros.scoring.observations import Plan
from navmetrics_ros.scoring.tracking import polylines
from navmetrics_ros.scoring.tracking.series import SECOND, EventLog

_BRIEFLY = SECOND // 2
_SAME_END_M = 0.1
_NEAR_M = 3.0
_FAR_POINTS = 32
_FEW_POINTS = 256


class PlanLog(EventLog[Plan]):
    """Of a long plan that was in force only briefly, the part near the robot is all that counts.

    The first plan to each goal stays whole.
    """

    _is_first, _may_shorten = True, False

    def mark_new_goal(self) -> None:
        """The next plan may be an episode's first."""
        self._is_first = True

    def append(self, event: Plan) -> None:
        last = self._events[-1] if self._events else None
        replaces = (
            last is not None
            and event.arrival - last.arrival <= _BRIEFLY
            and math.dist(event.end[:2], last.end[:2]) <= _SAME_END_M
        )
        if last and replaces and self._may_shorten and len(last.points) > _FEW_POINTS:
            near = int(polylines.arc_lengths(last.points[:_FEW_POINTS]).searchsorted(_NEAR_M))
            far = np.linspace(near, len(last.points) - 1, _FAR_POINTS).astype(np.intp)
            self._events[-1] = replace(last, points=last.points[np.r_[:near, far]])
        self._may_shorten, self._is_first = replaces and not self._is_first, False
        super().append(event)
