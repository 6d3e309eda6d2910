"""The scoring loop as the node runs it."""

from __future__ import annotations

from dataclasses import replace

from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.node.outputs import Outputs
from navmetrics_ros.node.worker import Worker
from navmetrics_ros.pipeline.loop import ScoringLoop
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import Command, MapUpdate, Observation, Robot

_MOST_PEEKS = 3
"""A goal that only a plan gives is known a little after the start."""


class Session(ScoringLoop):
    """Passes finished episodes on, and running ones to the planner and to viewers."""

    def __init__(
        self,
        settings: Settings,
        grid: Grid | None,
        worker: Worker,
        outputs: Outputs,
        *,
        planner_patience_s: float = 0.0,
    ) -> None:
        super().__init__(settings, grid, worker.answers, worker.record)
        self.unheard: dict[int, bool] = {}
        """By an episode's start, whether its server vanished while we were out of contact."""
        self._worker, self._outputs = worker, outputs
        self._planner_patience_s = planner_patience_s
        self._has_map = False
        self._running_since: int | None = None
        self._peeks_left = 0
        self._is_prepared = False
        """Whether the worker has seen an episode since the map or the robot last changed."""

    def feed(self, observations: list[Observation], until: int) -> None:
        """As `Evaluator.feed`."""
        super().feed(observations, until)
        if any(isinstance(each, MapUpdate | Robot) for each in observations):
            self._is_prepared = False
        since = self.evaluator.running_since
        if since != self._running_since:
            is_of_use = not self._is_prepared or self._worker.may_ask_planner
            self._running_since, self._peeks_left = since, _MOST_PEEKS if is_of_use else 0
        if since is None:
            return
        if (self._peeks_left or self._outputs.is_followed) and (trip := self.evaluator.peek()):
            if self._peeks_left:
                self._peeks_left = 0 if trip.unchecked_stops is not None else self._peeks_left - 1
                self._worker.anticipate(trip)
                self._is_prepared = trip.grid is not None
            self._outputs.progress(trip.episode)
            if self._outputs.is_watched:
                self._worker.draw(trip)

    def lose_server(self, arrival: int) -> None:
        """End the running episode. This is not published: another evaluator may hear the server."""
        self.feed([Command(arrival, "server_lost")], arrival)

    def _pass_on(self, trips: list[Trip]) -> None:
        # Only the first map is prepared ahead: SLAM sends many that no episode starts on.
        if not self._has_map and (grid := self.evaluator.grid):
            self._has_map = True
            self._worker.prepare(grid, planner_patience_s=self._planner_patience_s)
        for trip in trips:
            unheard = self.unheard.pop(trip.start_arrival, False) and not trip.episode.nav2_status
            super()._pass_on([_cut_off(trip) if unheard else trip])


def _cut_off(trip: Trip) -> Trip:
    """How the goal ended, and where the robot was then, we did not hear."""
    flags = {*trip.episode.flags, Flag.cut_off.name} - {Flag.server_lost.name}
    episode = replace(
        trip.episode,
        flags=tuple(sorted(flags)),
        end_reason="interrupted",
        timed_out=False,
        ne_estimated_m=None,
    )
    return replace(trip, episode=episode)
