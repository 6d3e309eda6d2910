"""A recording as a stream of observations."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.topics import Source, announcements, availability
from navmetrics_ros.scoring.measuring.trip import Trip
from navmetrics_ros.scoring.observations import Goal, Observation, Poses, Status
from navmetrics_ros.scoring.tracking.series import SECOND
from navmetrics_ros.sources.bags.choosing import (
    choose,
    no_odometry,
    odometry_topics,
    other_robots,
    possible_goal_topics,
)
from navmetrics_ros.sources.bags.recording import Recording
from navmetrics_ros.sources.bags.storage import BATCH_BYTES
from navmetrics_ros.sources.bags.types import Deserializer

ANSWER_WAIT = 60 * SECOND
"""How long after an episode a recorded answer of the reference planner may come."""

_LOG = logging.getLogger(__name__)
_RECORD_STATUS = "`navmetrics record` or `ros2 bag record --include-hidden-topics`"


@dataclass(frozen=True)
class Step:
    """Everything that arrived after the previous step, up to `until`."""

    observations: list[Observation]
    until: int
    progress: float
    messages: list[RawMessages]


def decode(
    recording: Recording,
    sources: Sequence[Source],
    settings: Settings,
    *,
    batch_bytes: int,
    also: Iterable[str] = (),
) -> Iterator[Step]:
    """Read a recording's sources once. The topics in `also` are read, but not decoded."""
    decoder = Decoder(settings, settings.namespace, Deserializer(), recording.warn)
    found: list[Observation] = [each for source in sources if (each := availability(source, 0))]
    topics = {*also, *(source.topic for source in sources)}
    for batch in recording.batches(topics, batch_bytes=batch_bytes):
        for raw in batch.messages:
            for source in sources:
                if (source.topic, source.type_name) == (raw.channel.topic, raw.channel.type_name):
                    found += decoder.decode(source, raw)
        yield Step(found, batch.until, batch.progress, batch.messages)
        found = []


class RecordedRun:
    """One robot's part of a recording."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self._recording, self._path = recording, str(recording.path.resolve())
        self.settings, self._sources = choose(recording, settings)
        self.roles = {source.role for source in self._sources}
        self._seen: set[str] = set()
        """The roles that have had a message."""
        self._has_poses = False
        self._told: set[str] = set()
        """What has spoken of goals: "status", and the sources of Goal."""

    def steps(self, *, batch_bytes: int = BATCH_BYTES) -> Iterator[Step]:
        """Read the recording once."""
        for sentence in announcements(self._sources):
            _LOG.info("%s", sentence)
        for step in decode(self._recording, self._sources, self.settings, batch_bytes=batch_bytes):
            self._notice(step)
            yield step
        if not self._has_poses:
            # Verdicts are worth having without poses, unless a setting would bring those too.
            problem = no_odometry(self._recording, self.settings)
            if not self._told or odometry_topics(self._recording):
                raise NavmetricsError(problem)
            self._recording.warn(problem)
        if (
            "plan" in self._seen
            and not self._told & {"status", "rosout"}
            and not self.settings.goal
        ):
            self._recording.warn(
                f"{self._recording.name} has neither action status nor the navigator's lines on "
                "/rosout, so episodes run from a goal to a rest. To get Nav2's verdicts, record "
                f"with {_RECORD_STATUS}."
            )

    def attribute(self, trip: Trip) -> Trip:
        """The trip, marked with the recording that it comes from."""
        flags = trip.episode.flags
        has_gap = Flag.odometry_gap.name in flags and self._recording.damaged
        if has_gap or self._recording.lacks(trip.start_arrival, trip.end_arrival):
            flags = (*flags, Flag.recording_damaged.name)
        episode = trip.episode.changed(
            source=self._recording.name,
            recording=self._path,
            recording_offset_s=self._recording.offset_s(trip.start_arrival),
            flags=flags,
        )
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
        whole = "score the whole bag as one episode with --goal X Y."
        has_goals = self._seen & {"goal", "trial_goal", "plan"}
        if not uses_status and has_goals:
            return f"{start}no goal in it began an episode. To measure the drive anyway, {whole}"
        if not uses_status:
            named = " or ".join(possible_goal_topics(self._recording, self._sources))
            named = named and f"name the goal topic with --goal-topic ({named}), "
            return (
                f"{start}there is no action status, no goal on {self.settings.goal_topic}, no goal "
                f"in /rosout and no plan. Record with {_RECORD_STATUS}, {named}or {whole}"
            )
        remedy = f"Start recording before the first goal, or {whole}"
        if has_goals:
            remedy = "If Nav2 did not drive the robot, give --episodes-from goals."
        return f"{start}the navigator shows no goal that ran while it was recorded. {remedy}"

    def _notice(self, step: Step) -> None:
        heard = {(raw.channel.topic, raw.channel.type_name) for raw in step.messages}
        self._seen |= {each.role for each in self._sources if (each.topic, each.type_name) in heard}
        for each in step.observations:
            if isinstance(each, Poses):
                self._has_poses |= each.stream != "tf_static"
            elif isinstance(each, Status | Goal):
                self._told.add(each.source if isinstance(each, Goal) else "status")
