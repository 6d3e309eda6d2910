"""What is known about a running system or a recording. The checks read nothing else."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.messages.topics import Source, resolve
from navmetrics_ros.scoring.observations import Scans


@dataclass
class OdometryFacts:
    """Running totals over the odometry. A step leads from one accepted pose to the next."""

    name: str = ""
    """A topic, or "TF"."""
    frames: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many poses came for each frame and child frame."""
    zero_stamps: int = 0
    accepted: int = 0
    repeated_stamps: int = 0
    pose_jumps: int = 0
    clock_resets: int = 0
    clock_leaps: int = 0
    longest_gap_s: float = 0.0
    """Of those across which the robot moved. Some drivers fall silent at rest."""
    pauses: int = 0
    paused_s: float = 0.0
    """The silences across which it did not move, together."""
    elapsed_s: float = 0.0
    """By the stamps, without the jumps of the clock."""
    first_arrival: int = 0
    last_arrival: int = 0
    last_stamp_s: float = 0.0

    @property
    def count(self) -> int:
        """How many poses came."""
        return sum(self.frames.values())

    @property
    def rate_hz(self) -> float:
        """Poses a second, outside the pauses."""
        active_s = self.elapsed_s - self.paused_s
        return (self.accepted - 1 - self.pauses) / active_s if active_s > 1e-6 else 0.0

    @property
    def heard_s(self) -> float:
        """From the first pose to the last, on the clock of whoever listened."""
        return (self.last_arrival - self.first_arrival) / 1e9


@dataclass(frozen=True, eq=False)
class Link:
    """One edge of the TF tree, with its latest samples."""

    parent: str
    child: str
    is_static: bool
    samples: Floats
    """One row a transform: the stamp in seconds, x, y, z, then the quaternion."""


@dataclass(frozen=True)
class FrameFacts:
    """Where the evaluator would place the robot after the last message."""

    map_frame: str
    odom_frame: str
    chain: Sequence[str]
    """The robot's frame, its parent, and so on up to the root."""
    reaches_map: bool
    pose_source: str
    is_stale: bool
    base_frame: str
    has_odometry: bool
    """Whether some source of odometry is believed."""
    has_estimate: bool
    """Whether the robot's own estimate is."""
    links: Sequence[Link]
    position: tuple[float, float] | None
    """On the map, by ground truth where there is any."""
    truth_frame: str | None
    """The frame that ground truth is given in, if any came."""
    truth_is_current: bool
    truth_is_placed: bool
    truth_apart_m: float | None
    """From the robot's own estimate."""


@dataclass(frozen=True)
class Endpoint:
    """A publisher or a subscription."""

    node: str
    topic: str
    type_name: str
    is_reliable: bool
    is_latched: bool


@dataclass(frozen=True)
class GraphFacts:
    """What only a running system shows. The listener's own endpoints are left out."""

    publishers: Sequence[Endpoint] = ()
    subscriptions: Sequence[Endpoint] = ()
    unreadable: Sequence[Source] = ()
    """Published, but their message package is not installed."""
    domain: str = "0"

    def publishers_of(self, topic: str) -> list[Endpoint]:
        """The publishers of one topic."""
        return [each for each in self.publishers if each.topic == topic]


@dataclass(frozen=True)
class Heard:
    """What the messages said."""

    odometry: OdometryFacts
    """Of the source that the evaluator chose, or else of the one that keeps its time."""
    heard_odometry: Sequence[OdometryFacts]
    """Of every source that it could choose from. The first keeps its time."""
    contradictions: Mapping[Flag, str]
    """What the evaluator found wrong with its sources at any time, each as a sentence."""
    frames: FrameFacts
    grid: Grid | None
    """The map that was published, if any."""
    goals: Counter[str]
    """How many goals each source announced. Every plan counts as one."""
    episodes: Sequence[Episode]
    """Measured, but without a shortest path or scores."""
    status_offset_s: float | None
    """How far the newest goal's stamp is ahead of the odometry's, where that can be told."""
    scans: Scans | None
    """The last of the laser's."""
    laser_pose: Floats | None
    """Where the robot then believed the laser to be on the map."""


@dataclass(frozen=True)
class Facts:
    """Everything that was gathered."""

    settings: Settings
    topics: Sequence[tuple[str, str]]
    """Every topic that is published or recorded, with its type."""
    sources: Sequence[Source]
    """Those that scoring would read."""
    heard: Heard
    robots: Sequence[str] = ()
    """The namespaces that could have been meant."""
    graph: GraphFacts | None = None
    """None for a recording."""
    map_file: Grid | None = None
    tolerances_m: Mapping[str, float] = field(default_factory=dict)
    """Nav2's goal tolerances, by parameter name."""
    tf2_objection: str | None = None
    """Why tf2_ros cannot place the robot on the map: empty if it can, None if it was not asked."""
    refusals: Sequence[str] = ()
    """Errors with which scoring would stop."""
    warnings: Sequence[str] = ()
    """What the readers warned of."""

    def topics_in(self, *roles: str) -> list[str]:
        """The topics that would be read in these roles."""
        return [source.topic for source in self.sources if source.role in roles]

    def absolute(self, topic: str) -> str:
        """A topic's name in the robot's namespace."""
        return resolve(topic, self.settings.namespace)

    def contradiction(self, flag: Flag) -> str:
        """What the evaluator says of this flag, or nothing if it never applied."""
        episodes = self.heard.episodes
        count = sum(flag.name in each.flags for each in episodes)
        marked = f"In {count} of {count_of(len(episodes), 'episode')}: {flag.value}"
        return self.heard.contradictions.get(flag) or (marked if count else "")
