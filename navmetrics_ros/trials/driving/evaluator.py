"""The runner's line to the evaluator, which is another process."""

from __future__ import annotations

import json
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from std_msgs.msg import String

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import SPECS, Settings
from navmetrics_ros.core.settings_input import make_settings
from navmetrics_ros.messages import own
from navmetrics_ros.results.reading import parse_episode
from navmetrics_ros.ros.names import EPISODE_TOPIC, SUMMARY_TOPIC
from navmetrics_ros.ros.qos import latched
from navmetrics_ros.scoring.observations import Command, Goal
from navmetrics_ros.trials.driving.connection import Connection
from navmetrics_ros.trials.driving.peer import Peer

_ASK_TRIES = 3


class EvaluatorLink:
    """Tells it goals and commands, and hears its episodes."""

    def __init__(self, connection: Connection) -> None:
        node = connection.node
        self._connection, self._topic = connection, connection.name(EPISODE_TOPIC)
        self._goals = node.create_publisher(String, connection.name(own.TRIAL_GOAL_TOPIC), 10)
        self._commands = node.create_publisher(String, connection.name(own.COMMAND_TOPIC), 10)
        node.create_subscription(String, self._topic, self._on_episode, latched(100))
        node.create_subscription(
            String, connection.name(SUMMARY_TOPIC), self._on_summary, latched(1)
        )
        self._node_name = ""
        self.process = Peer(connection, self._topic)
        self.episodes: dict[str | None, Episode] = {}
        """What it has published, by goal id."""
        self.stored = 0
        """How many episodes it says that its folder holds."""

    def connect(self) -> Settings:
        """Wait until one evaluator is listening, and ask it for its settings."""
        connection = self._connection
        if not connection.meet(self._is_listening, self._topic):
            raise NavmetricsError(self._why_unheard())
        self.process = Peer(connection, self._topic)
        client = connection.node.create_client(GetParameters, f"{self._node_name}/get_parameters")
        connection.wait(client.service_is_ready, connection.meeting_s)
        request = GetParameters.Request(names=list(SPECS))
        # DDS can lose the first answer to a client that it has only just met.
        for _ in range(_ASK_TRIES):
            response = connection.call(client, request, connection.meeting_s / _ASK_TRIES)
            if response and len(response.values) == len(SPECS):
                values = map(parameter_value_to_python, response.values)
                return make_settings(dict(zip(SPECS, values, strict=True)))
        raise NavmetricsError(
            f"The evaluator {self._node_name} does not give its settings. Check that it is "
            "running, and is of the same release as this command."
        )

    def require_watching(self, status_topic: str) -> None:
        """Wait until the evaluator follows Nav2's goals."""
        connection, name = self._connection, self._node_name
        if not connection.wait(
            lambda: name in self._subscribers(status_topic), connection.meeting_s
        ):
            raise NavmetricsError(f"The evaluator does not follow {status_topic}. Restart it.")

    @property
    def identity(self) -> str:
        """Differs for each start of the evaluator."""
        return " ".join(self.process.identities)

    @property
    def is_lost(self) -> bool:
        """Whether the evaluator has gone, or another has appeared."""
        return self.process.is_lost

    def announce(self, goal: Goal) -> None:
        """Give an action goal its exact pose and its labels."""
        self._goals.publish(String(data=own.goal_to_json(goal)))

    def command(self, command: Command) -> None:
        """Say something about the running episode."""
        self._commands.publish(String(data=own.command_to_json(command)))

    def _is_listening(self) -> bool:
        found = self._connection.node.get_publishers_info_by_topic(self._topic)
        if len(found) != 1 or "UNKNOWN" in found[0].node_name:
            return False
        self._node_name = _full_name(found[0])
        # A recorder subscribes too, so a count alone proves nothing.
        return all(
            self._node_name in self._subscribers(publisher.topic_name)
            and publisher.get_subscription_count()
            for publisher in (self._goals, self._commands)
        )

    def _subscribers(self, topic: str) -> list[str]:
        return list(map(_full_name, self._connection.node.get_subscriptions_info_by_topic(topic)))

    def _why_unheard(self) -> str:
        connection = self._connection
        evaluators = connection.publishers(self._topic)
        if len(evaluators) > 1:
            return f"Several evaluators publish {self._topic}. Stop all but one."
        if evaluators:
            return (
                f"An evaluator publishes {self._topic}, but DDS does not connect us to it. Try "
                "again, then restart it."
            )
        elsewhere = [
            name.removesuffix(f"/{EPISODE_TOPIC}") or "/"
            for name, _ in connection.node.get_topic_names_and_types()
            if name.endswith(f"/{EPISODE_TOPIC}")
            and name != self._topic
            and connection.publishers(name)
        ]
        return (
            f"No evaluator is listening on {self._goals.topic_name}, so nothing would be scored. "
            + (
                f"There is one with --namespace {' and one with '.join(elsewhere)}."
                if elsewhere
                else "Start one: ros2 launch navmetrics_ros eval.launch.py out:=DIR"
            )
        )

    def _on_episode(self, message: String) -> None:
        episode = parse_episode(json.loads(message.data))
        self.episodes[episode.goal_id] = episode

    def _on_summary(self, message: String) -> None:
        summary = json.loads(message.data)
        self.stored = summary["episodes"] + len(summary["excluded"])


def _full_name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"
