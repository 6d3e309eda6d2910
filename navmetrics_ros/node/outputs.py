"""Everything that the node publishes. All of it is under navmetrics/."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.measures import derived_values
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages import own
from navmetrics_ros.messages.topics import resolve
from navmetrics_ros.node.markers import episode_markers
from navmetrics_ros.results.journal import to_json
from navmetrics_ros.ros import names
from navmetrics_ros.ros.qos import latched
from navmetrics_ros.scoring.observations import Command, PlannerAnswer

_KEPT_EPISODES = 100
_PROGRESS = ("duration_s", "path_length_m", "ne_m", "collisions", "takeovers", "recoveries")


class Outputs:
    """The node's publishers."""

    def __init__(self, node: Node, settings: Settings) -> None:
        def publisher(message_type: type, topic: str, qos: Any) -> Any:
            return node.create_publisher(message_type, resolve(topic, settings.namespace), qos)

        self._node, self._settings = node, settings
        self._episodes = publisher(String, names.EPISODE_TOPIC, latched(_KEPT_EPISODES))
        self._summary = publisher(String, names.SUMMARY_TOPIC, latched(1))
        self._metrics = publisher(DiagnosticArray, names.METRICS_TOPIC, latched(_KEPT_EPISODES))
        self._markers = publisher(MarkerArray, names.MARKERS_TOPIC, latched(1))
        self._answers = publisher(String, own.REFERENCE_TOPIC, 100)
        self._commands = publisher(String, own.COMMAND_TOPIC, 100)

    @property
    def is_watched(self) -> bool:
        """Whether anything shows the markers."""
        return bool(self._markers.get_subscription_count())

    @property
    def is_followed(self) -> bool:
        """Whether anything shows the markers or the metrics."""
        return self.is_watched or bool(self._metrics.get_subscription_count())

    def publishers_of(self, topics: Iterable[str]) -> set[bytes]:
        """The identities of these topics' publishers. A process that restarts has new ones."""
        found = (each for t in topics for each in self._node.get_publishers_info_by_topic(t))
        return {bytes(each.endpoint_gid) for each in found}

    def progress(self, episode: Episode) -> None:
        """The running episode so far, if anything listens. Its NE is the distance to go."""
        if self._metrics.get_subscription_count():
            figures = {name: getattr(episode, name) for name in _PROGRESS}
            self._publish_metrics(episode, self._figures("running", figures, episode.episode_id))

    def episode(self, episode: Episode, summary: Mapping[str, Any]) -> None:
        """A finished episode, and the summary that includes it."""
        record = episode.to_dict()
        self._episodes.publish(String(data=to_json(record)))
        self.summary(summary)
        self._publish_metrics(
            episode,
            self._figures(
                "episode", record | derived_values(episode) | {**episode.custom}, episode.end_reason
            ),
            self._figures("summary", summary, f"{summary['episodes']} episodes"),
        )

    def summary(self, summary: Mapping[str, Any]) -> None:
        """The summary alone."""
        self._summary.publish(String(data=to_json(summary)))

    def markers(self, episode: Episode, paths: Paths, *, frame: str, running: bool) -> None:
        """The picture of an episode."""
        radius_m = self._settings.success_radius
        self._markers.publish(
            episode_markers(episode, paths, frame=frame, radius_m=radius_m, running=running)
        )

    def answer(self, answer: PlannerAnswer) -> None:
        """The reference planner's answer, so that a recording carries it."""
        self._answers.publish(String(data=own.answer_to_json(answer)))

    def command(self, command: Command) -> None:
        """Commands reach the evaluator by topic, so that a recording carries them too."""
        self._commands.publish(String(data=own.command_to_json(command)))

    def flush(self) -> None:
        """Give subscribers a moment to get the last messages."""
        from rclpy.duration import Duration

        for publisher in (self._answers, self._episodes, self._summary):
            publisher.wait_for_all_acked(Duration(seconds=0.5))

    def _publish_metrics(self, episode: Episode, *statuses: DiagnosticStatus) -> None:
        metrics = DiagnosticArray(status=list(statuses))
        end_s = (episode.start_time or 0.0) + (episode.duration_s or 0.0)
        if 0 <= end_s < 2**31:
            metrics.header.stamp.sec, metrics.header.stamp.nanosec = divmod(int(end_s * 1e9), 10**9)
        self._metrics.publish(metrics)

    def _figures(self, name: str, figures: Mapping[str, Any], message: str) -> DiagnosticStatus:
        values = [
            KeyValue(key=key, value=str(int(value) if isinstance(value, bool) else value))
            for key, value in figures.items()
            if isinstance(value, int | float) and key != "format_version"
        ]
        return DiagnosticStatus(
            name=f"navmetrics/{name}",
            message=message,
            hardware_id=self._settings.namespace,
            values=values,
        )
