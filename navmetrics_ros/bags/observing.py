"""A recording as a stream of observations."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from navmetrics_ros.bags.choosing import choose, no_odometry, other_robots
from navmetrics_ros.bags.recording import BATCH_BYTES, Recording
from navmetrics_ros.bags.types import Deserializer
from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.topics import Source, announcements, availability
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.observations import Goal, Observation, Poses, Status
from navmetrics_ros.scoring.trip import Trip
from navmetrics_ros.settings import Settings

_LOG = logging.getLogger(__name__)
_RECORD_STATUS = "`navmetrics record` or `ros2 bag record --include-hidden-topics`"


@dataclass(frozen=True)
class Step:
    """Everything that arrived after the previous step, up to `until`."""

    observations: list[Observation]
    until: int
    progress: float


class RecordedRun:
    """One robot's part of a recording."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        choice = choose(recording, settings)
        self._recording, self._sources = recording, choice.sources
        self.settings = choice.settings
        """With the namespace that the recording calls for."""
        self.roles = {source.role for source in choice.sources}
        self._seen: Counter[str] = Counter()
        self._has_poses = False

    def steps(self, *, batch_bytes: int = BATCH_BYTES) -> Iterator[Step]:
        """Read the recording once."""
        self._announce()
        decoder = Decoder(self.settings, self.settings.namespace, Deserializer())
        by_channel: dict[tuple[str, str], list[Source]] = defaultdict(list)
        for source in self._sources:
            by_channel[source.topic, source.type_name].append(source)
        found: list[Observation] = [each for s in self._sources if (each := availability(s, 0))]
        has_goals = False
        topics = {source.topic for source in self._sources}
        for batch in self._recording.batches(topics, batch_bytes=batch_bytes):
            for raw in batch.messages:
                for source in by_channel[raw.channel.topic, raw.channel.type_name]:
                    self._seen[source.role] += len(raw)
                    found += decoder.decode(source, raw)
            self._has_poses = self._has_poses or any(
                isinstance(each, Poses) and each.stream != "tf_static" for each in found
            )
            has_goals = has_goals or any(isinstance(each, Status | Goal) for each in found)
            yield Step(found, batch.until, batch.progress)
            found = []
        if not self._has_poses and not has_goals:
            raise NavmetricsError(no_odometry(self._recording, self.settings))

    def attribute(self, trip: Trip) -> Trip:
        """The trip, marked with the recording that it comes from."""
        flags = trip.episode.flags
        has_gap = Flag.odometry_gap.name in flags and self._recording.damaged
        if has_gap or self._recording.lacks(trip.start_arrival, trip.end_arrival):
            flags = (*flags, Flag.recording_damaged.name)
        episode = replace(trip.episode, source=self._recording.name, flags=flags)
        return replace(trip, episode=episode)

    def why_nothing(self, *, uses_status: bool) -> str:
        """Why the recording, having been read, gave no episode."""
        if not self._has_poses:
            return no_odometry(self._recording, self.settings)
        advice = other_robots(self._recording, self.settings)
        return f"{self._why_no_goal(uses_status=uses_status)} {advice}".rstrip()

    def _why_no_goal(self, *, uses_status: bool) -> str:
        start = f"{self._recording.path} holds no episode: "
        if self._recording.damaged:
            start += "it is damaged, and in what could be read "
        if not uses_status:
            return (
                f"{start}there is no action status, no goal on {self.settings.goal_topic}, no goal "
                f"in /rosout and no plan. Record with {_RECORD_STATUS}, name the goal topic with "
                "--goal-topic, or score the whole bag as one episode with --goal X Y."
            )
        remedy = "Start recording before the first goal, or give --goal X Y."
        if self._seen["goal"] or self._seen["plan"] or "status" not in self.roles:
            remedy = "If Nav2 did not drive the robot, give --episodes-from goals."
        return f"{start}Nav2's action status shows no goal that ran while it was recorded. {remedy}"

    def _announce(self) -> None:
        for sentence in announcements(self._sources):
            _LOG.info("%s", sentence)
        if "status" not in self.roles and "plan" in self.roles and not self.settings.goal:
            _LOG.warning(
                "%s has no action status, so episodes run from a goal to a rest. To get Nav2's "
                "verdicts, record with %s.",
                self._recording.name,
                _RECORD_STATUS,
            )
