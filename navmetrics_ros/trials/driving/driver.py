"""One goal, from sending it until the robot has stopped and the episode is on record."""

from __future__ import annotations

import logging
import math
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.ros.server_watch import REDISCOVERY_S
from navmetrics_ros.scoring.observations import Command
from navmetrics_ros.trials.driving.connection import Connection
from navmetrics_ros.trials.driving.evaluator import EvaluatorLink
from navmetrics_ros.trials.driving.navigator import Navigator
from navmetrics_ros.trials.driving.robot import Robot
from navmetrics_ros.trials.progress import Attempt, AttemptLog
from navmetrics_ros.trials.progress_repair import repair_record
from navmetrics_ros.trials.stored import episodes_of_goals

_LOG = logging.getLogger(__name__)
_RESEND_S = 1.0
_SCORING_S = 2.0
"""An evaluator that came late has published by then whatever it saw of a goal."""
_COMMAND_LEAD_S = 0.1
"""Keeps the timeout ahead of the cancellation on its way to the evaluator."""


@dataclass(frozen=True)
class Driver:
    """However `drive` and `follow` end, they leave no goal running."""

    connection: Connection
    navigator: Navigator
    evaluator: EvaluatorLink
    robot: Robot
    log: AttemptLog
    settings: Settings

    def drive(
        self, goal: Pose, *, timeout_s: float, labels: Mapping[str, str] | None = None
    ) -> Attempt:
        """Drive to the goal, as an episode if it has labels."""
        deadline_s = time.monotonic() + self.connection.patience_s
        while True:
            self.require_idle()
            attempt = Attempt(
                uuid.uuid4().hex,
                self.robot.frame,
                goal,
                labels or {},
                scored=labels is not None,
                timeout_s=timeout_s,
                sent_s=self.robot.clock_s,
                evaluator=self.evaluator.identity,
            )
            self.evaluator.announce(self.log.write(attempt).announcement())
            accepted = self.navigator.send(attempt.goal_id, attempt.frame, goal)
            if accepted or attempt.goal_id in self.navigator.running:
                return self.follow(replace(attempt, sent_s=self.robot.clock_s))
            if accepted is None:
                self.navigator.cancel(attempt.goal_id)
                raise NavmetricsError(
                    f"{self.navigator.name} did not answer the goal. See that the robot is "
                    "standing still, and restart Nav2."
                )
            if time.monotonic() + _RESEND_S > deadline_s:
                raise NavmetricsError(
                    f"{self.navigator.name} keeps rejecting the goal, as Nav2 does while it is "
                    "not active. Look at its log."
                )
            self.connection.pause(_RESEND_S)

    def recover(self) -> Attempt | None:
        """Bring an earlier runner's last attempt to its end, and onto the record.

        A trial that Nav2 is still driving and the evaluator is still scoring is left to run, and
        returned for `follow`.
        """
        last = self.log.last
        if last is None:
            return None
        self.navigator.look_up(last.goal_id)
        recorded = episodes_of_goals(self.log.folder, {last.goal_id})
        if last.goal_id in self.navigator.running:
            if last.scored and not recorded and last.evaluator == self.evaluator.identity:
                _LOG.info("Nav2 is still on the last run's goal, which goes on as its trial.")
                return last
            _LOG.info("Nav2 is still on the last run's goal. Cancelling it.")
            self._conclude(replace(last, accepted=True))
        else:
            verdict = self.navigator.verdict(last.goal_id)
            if verdict and not last.verdict:
                last = self.log.write(replace(last, accepted=True, verdict=verdict))
            if last.scored and last.accepted and not recorded:
                if not verdict and not self.navigator.running:
                    # Nav2 itself has answered that it does not know the goal.
                    self.evaluator.command(Command(0, "server_lost", last.goal_id))
                self._await_episode(last, urgent=False)
        repair_record(self.log, self.settings)
        return None

    def require_idle(self) -> None:
        """Refuse to send a goal that nobody would score, or that would preempt another's."""

        def are_listed() -> bool:
            self._require_alive()
            return self.navigator.server.is_listed and self.evaluator.process.is_listed

        # Bounded all the same: whoever stays away is lost.
        self.connection.wait(are_listed, math.inf)
        if not self.connection.wait(lambda: not self.navigator.running, _RESEND_S):
            raise NavmetricsError(
                "Nav2 is busy with a goal that someone else sent. Let it finish, or cancel it."
            )

    def follow(self, attempt: Attempt) -> Attempt:
        """See an accepted goal through to its end."""
        attempt = replace(attempt, accepted=True)
        try:
            if self._times_out(self.log.write(attempt)):
                attempt = replace(attempt, verdict="timeout")
                self.evaluator.command(Command(0, "timeout", attempt.goal_id))
                self.connection.pause(_COMMAND_LEAD_S, urgent=True)
        finally:
            attempt = self._conclude(attempt)
        return attempt

    def _times_out(self, attempt: Attempt) -> bool:
        """Watch until the goal or its episode ends, or its time is up on the robot's clock."""
        name, robot = attempt.goal_id, self.robot

        def has_ended() -> bool:
            return bool(self.navigator.verdict(name)) or name in self.evaluator.episodes

        def is_over() -> bool:
            if has_ended():
                return True
            self._require_alive()
            silent_s = min(robot.silent_s, self.connection.awake_s)
            if silent_s > min(REDISCOVERY_S, self.connection.patience_s):
                raise NavmetricsError(
                    "The robot's odometry has stopped. Check its battery, or let the simulator run."
                )
            return not -1.0 < robot.clock_s - attempt.sent_s < attempt.timeout_s

        # Bounded all the same: the robot's clock either reaches the timeout or stops.
        self.connection.wait(is_over, math.inf)
        if has_ended():
            return False
        if robot.clock_s < attempt.sent_s:
            raise NavmetricsError("The robot's clock jumped back. Restart Nav2 and localise it.")
        if not self.navigator.answers():
            raise NavmetricsError(f"{self.navigator.name} has stopped answering. Restart Nav2.")
        return not has_ended()

    def _require_alive(self) -> None:
        if self.navigator.is_lost:
            raise NavmetricsError(
                f"The server of {self.navigator.name} has gone, or a second has appeared. See "
                "that Nav2 is running, once."
            )
        if self.evaluator.is_lost:
            raise NavmetricsError("The evaluator has stopped. Start it again on the same folder.")

    def _conclude(self, attempt: Attempt) -> Attempt:
        """Cancel before writing, which can fail."""
        if self.evaluator.is_lost or attempt.evaluator != self.evaluator.identity:
            # An evaluator that began halfway would score the last stretch as if it were the whole.
            self.evaluator.announce(replace(attempt, scored=False).announcement())
        stopped = self.navigator.cancel(attempt.goal_id)
        verdict = attempt.verdict or self.navigator.verdict(attempt.goal_id)
        attempt = self.log.write(replace(attempt, verdict=verdict))
        if attempt.scored and self._await_episode(attempt, urgent=True):
            repair_record(self.log, self.settings)
        if not stopped and not self.navigator.is_lost:
            raise NavmetricsError(
                "Nav2 did not confirm the cancellation, so THE ROBOT MAY STILL BE MOVING. Stop it, "
                "and restart Nav2."
            )
        return attempt

    def _await_episode(self, attempt: Attempt, *, urgent: bool) -> bool:
        """Whether the episode has come, or is now certain not to."""
        name, evaluator = attempt.goal_id, self.evaluator
        if name in evaluator.episodes:
            return True
        if attempt.evaluator == evaluator.identity and not self.connection.wait(
            lambda: name in evaluator.episodes or evaluator.is_lost, urgent=urgent
        ):
            return False
        self.connection.wait(lambda: name in evaluator.episodes, _SCORING_S, urgent=urgent)
        return True
