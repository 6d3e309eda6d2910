"""The NavigateToPose action, by goal id.

rclpy's ActionClient knows only the goals that it sent, and decodes feedback at 100 Hz. A resumed
run must follow and cancel its predecessor's goal, so this uses the action's services and status.
"""

from __future__ import annotations

import uuid
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from nav2_msgs.action import NavigateToPose
from unique_identifier_msgs.msg import UUID

from navmetrics_ros.core.episode import Pose
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.ros.qos import latched
from navmetrics_ros.trials.driving.connection import Connection
from navmetrics_ros.trials.driving.peer import Peer
from navmetrics_ros.trials.driving.poses import pose_message

_VERDICTS = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_CANCELED: "canceled",
    GoalStatus.STATUS_ABORTED: "aborted",
}
_PROMPT_S = 5.0
_TRIES = 3


class Navigator:
    """Goal ids are 32 hex digits."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self.name = connection, connection.name("navigate_to_pose")
        self.status_topic = f"{self.name}/_action/status"
        node, types = connection.node, NavigateToPose.Impl
        self._send = node.create_client(types.SendGoalService, f"{self.name}/_action/send_goal")
        self._result = node.create_client(types.GetResultService, f"{self.name}/_action/get_result")
        self._cancel = node.create_client(CancelGoal, f"{self.name}/_action/cancel_goal")
        node.create_subscription(GoalStatusArray, self.status_topic, self._on_status, latched(20))
        self.server = Peer(connection, self.status_topic)
        self._verdicts: dict[str, str] = {}
        self.running: set[str] = set()
        """The goals that Nav2 is working on, whoever sent them."""

    def connect(self) -> None:
        """Wait for the action server."""
        connection, clients = self._connection, (self._send, self._result, self._cancel)
        is_served = connection.meet(
            lambda: all(client.service_is_ready() for client in clients), self.status_topic
        )
        self.server = Peer(connection, self.status_topic)
        if len(self.server.identities) > 1:
            raise NavmetricsError(
                f"Several servers offer {self.name}, and a goal would go to them all. Stop all "
                "but one, or give each robot its own namespace or ROS_DOMAIN_ID."
            )
        if not is_served:
            raise NavmetricsError(
                f"Nothing serves the action {self.name}. Start Nav2, or check --namespace."
            )

    @property
    def is_lost(self) -> bool:
        """Whether the server has gone, or another has appeared, which knows none of its goals."""
        return self.server.is_lost

    def answers(self) -> bool:
        """Whether the server is alive. DDS lists a killed process for another 20 s."""
        return self._connection.wait(self._ask_result(uuid.uuid4().hex).done, self._prompt_s)

    def look_up(self, goal_id: str) -> None:
        """Bring `running` and `verdict` up to date on a goal that was sent before we joined.

        The kept status can take seconds to come, and may not exist. A request for the result is
        answered at once, unless the goal is running.
        """
        asked: list[Any] = []

        def is_known() -> bool:
            return goal_id in self.running or any(each.done() for each in asked)

        for _ in range(_TRIES):
            asked.append(self._ask_result(goal_id))
            if self._connection.wait(is_known, self._connection.meeting_s / _TRIES):
                break
        else:
            raise NavmetricsError(f"{self.name} does not answer. Restart Nav2.")
        for status in (each.result().status for each in asked if each.done()):
            if status in _VERDICTS:
                self._verdicts[goal_id] = _VERDICTS[status]

    def verdict(self, goal_id: str) -> str | None:
        """succeeded, canceled or aborted, once the goal has ended."""
        return self._verdicts.get(goal_id)

    def send(self, goal_id: str, frame: str, pose: Pose) -> bool | None:
        """Whether the goal was accepted; None if there was no answer."""
        request = NavigateToPose.Impl.SendGoalService.Request(goal_id=_uuid(goal_id))
        # The stamp stays at zero, which means "now" on whichever clock Nav2 runs.
        request.goal.pose.header.frame_id = frame
        request.goal.pose.pose = pose_message(pose)
        # A goal cannot be cancelled before it is accepted, so Ctrl-C waits for the answer.
        response = self._connection.call(self._send, request, urgent=True)
        return None if response is None else bool(response.accepted)

    def cancel(self, goal_id: str) -> bool:
        """Stop a goal, and say whether it has ended."""
        request = CancelGoal.Request()
        request.goal_info.goal_id = _uuid(goal_id)
        for _ in range(_TRIES):
            if not self.verdict(goal_id):
                self._cancel.call_async(request)
            if self._connection.wait(
                lambda: self.verdict(goal_id) or self.is_lost, self._prompt_s, urgent=True
            ):
                break
        return self.verdict(goal_id) is not None

    def _ask_result(self, goal_id: str) -> Any:
        request = NavigateToPose.Impl.GetResultService.Request(goal_id=_uuid(goal_id))
        return self._result.call_async(request)

    @property
    def _prompt_s(self) -> float:
        return min(_PROMPT_S, self._connection.patience_s)

    def _on_status(self, message: Any) -> None:
        codes = {
            bytes(each.goal_info.goal_id.uuid).hex(): each.status for each in message.status_list
        }
        self._verdicts |= {
            name: _VERDICTS[code] for name, code in codes.items() if code in _VERDICTS
        }
        self.running = {name for name, code in codes.items() if code and code not in _VERDICTS}


def _uuid(goal_id: str) -> UUID:
    return UUID(uuid=list(bytes.fromhex(goal_id)))
